# Reads ctest's LastTest.log. Prints each suite's output, and then the counts of single tests.
# Variables: ctest_status is ctest's exit status, and failed counts the failures before ctest.

in_output && sub(/<end of output>$/, "") { in_output = 0 }

in_output {
  print
  # Only a test's own line has a time; GoogleTest repeats some without it at the end.
  if (is_bats ? /^ok .* # skip( |$)/ : /\[ +SKIPPED \] .* ms\)$/) skips++
  else if (is_bats ? /^ok / : /\[ +OK \] .* ms\)$/) passes++
  else if (is_bats ? /^not ok / : /\[ +FAILED +\] .* ms\)$/) failures++
  next
}

/^[0-9]+\/[0-9]+ Test: / {
  finish_suite()
  suite = $3
  is_bats = suite ~ /\.bats$/
  print "# " suite
}

/^Output:$/ {
  getline  # A line of dashes.
  in_output = 1
}

/^Test Passed\.$/ { exited_well = 1 }

# A suite that crashed, or ran nothing, has failed even though no test says so.
function finish_suite() {
  if (suite != "" && !failures && (!exited_well || passes + skips == 0)) {
    print "# " suite " crashed or ran no test"
    failures = 1
  }
  passed += passes
  failed += failures
  skipped += skips
  passes = failures = skips = exited_well = 0
}

END {
  finish_suite()
  if (!failed && (ctest_status || passed + skipped == 0)) failed = 1
  printf "%d passed, %d failed, %d skipped\n", passed, failed, skipped
  exit failed > 0
}
