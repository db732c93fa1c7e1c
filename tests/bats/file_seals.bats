#!/usr/bin/env bats
# Several signers, and lists that are made from sums or from other lists.
# shellcheck disable=SC2154 # `run` sets stderr.

load helpers
load files

readonly ALL="a:valid b:valid docs/c:valid docs/old/d:valid"

setup() {
  files_setup
  make_key bob ml-dsa-65
}

# approve LIST OPTION...
approve() {
  gpusign sign-files -k bob -C tree --quiet --add-seal "$@"
}

@test "a second scheme seals a list of either version, and each seal counts alone" {
  local option
  for option in --digest=sha256 --serial=3 --seal-only; do
    sign_tree "$option" -o sigs
    cp sigs before
    approve sigs 2>/dev/null
    head -n -1 sigs | cmp - before
    gives 0 "$ALL" sigs -k bob --threshold 2 --report report
    [[ $(jq -r '.signers[].name' report | xargs) == "alice bob" && $stderr == *"by alice ("*"), bob ("* ]]
    gives 0 "$ALL" sigs
    gives 1 ":too_few_signers" sigs --threshold 2
    gives 1 ":too_few_signers" before -k bob --threshold 2
    gpusign verify-files -k bob -C tree sigs
    refuses "already has a seal of this key" approve sigs
  done
}

@test "one key is not counted twice" {
  sign_tree --serial 1 -o sigs
  gpusign keys export alice >copy.pem
  { cat sigs && tail -n 1 sigs | jq -c '., (.key |= ascii_upcase)' && sign_tree --serial 1 | tail -n 1; } >doubled
  gives 1 ":too_few_signers" doubled -k copy.pem -k bob --threshold 2
  { cat sigs && for _ in {1..64}; do tail -n 1 sigs; done; } >many
  gives 2 ":too_large :bad_seal" many
}

@test "a seal that is moved from another list, or damaged, fails the whole list" {
  sign_tree --serial 1 -o old
  approve old 2>/dev/null
  sign_tree --serial 2 -o sigs
  { cat sigs && tail -n 1 old; } >moved
  gives 1 ":bad_seal" moved -k bob --threshold 2
  gives 1 ":bad_seal" moved
  { cat sigs && tail -n 1 old | jq -c '.serial = 2'; } >moved
  gives 1 ":bad_seal" moved -k bob
  echo changed >tree/a
  { sign_tree --serial 1 && tail -n 1 old; } >moved
  gives 1 ":bad_seal" moved -k bob --threshold 2
}

@test "no seal is added to a tree that differs, or to a list that is unsound or stale" {
  sign_tree --digest sha512 -o sigs
  cp sigs before
  echo changed >tree/a
  touch tree/new
  run -1 approve sigs
  [[ $output == *'"a": modified'*'"new": added'*"no seal is added"* ]]
  cmp sigs before
  sign_tree --digest sha512 | sed 2d >short
  run -1 approve short
  make_key carol
  sign_tree --digest sha512 -o sigs
  run -1 approve sigs --old-key carol
  [[ $output == *"not given with --old-key"* ]]
  sign_tree --expires 2020-01-01 -o stale 2>/dev/null
  run -1 approve stale
  refuses "cannot be used with --modes" approve sigs --modes
  run -1 approve sigs --serial 2
  run -1 approve sigs --label tool
  echo mine >tree/notes
  refuses "also an input" approve sigs -o tree/notes
  rm tree/notes
  sign_tree --digest sha512 docs -o part
  run -1 approve part .
  run -0 approve part
  [[ $output == *"some paths only"* ]]

  # The approver need not know the first signer, nor rewrite the list in place.
  gpusign keys remove alice
  run -0 approve - -o both.zst <sigs
  [[ $output == *"nothing vouches for its terms"* ]]
  gpusign verify-files -k bob -C tree both.zst
}

@test "sums are signed without their files, in every form that sha256sum writes" {
  echo odd >tree/$'odd\n\\name'
  local form
  for form in sha256sum "sha512sum --binary" "sha256sum --tag" "sha256sum -z"; do
    # shellcheck disable=SC2086 # It has several words.
    (cd tree && find . -type f -exec $form {} + && $form a) >sums
    mv tree away
    gpusign sign-files -k alice --from-sums sums "$([[ $form == *-z ]] && echo -0 || echo -q)" -o sigs
    mv away tree
    gives 0 "" sigs . --failures-only
    [[ $stderr == *"5 valid"* ]]
  done
  (cd tree && sha256sum a b) | sed 's/$/\r/' | gpusign sign-files -k alice --from-sums - --exclude b -o sigs
  echo changed >tree/a
  gives 1 "a:modified" sigs
}

@test "a bad line among the sums stops the signing" {
  local sum
  sum=$(sha256sum <tree/a | cut -c1-64)
  while IFS=: read -r text line; do
    printf '%s  a\n%s\n' "$sum" "$line" >sums
    refuses "$text" gpusign sign-files -k alice --from-sums sums
  done <<EOF
sum 2 is not a line:${sum:0:32}  b
sum 2 is not a line:$sum
a final space:$sum  b$(printf " ")
another hash:$sum$sum  b
beneath the root:$sum  ../b
standard input:$sum  -
two different sums:${sum//[0-7]/8}  ./a
EOF
  echo "$sum  a" >sums
  refuses "leave out --digest" gpusign sign-files -k alice --from-sums sums --digest sha512
}

@test "an update reads only its paths, and keeps the terms" {
  sign_tree --label tool --serial 1 --exclude '*.log' --modes --digest fsverity-sha256 -o sigs
  echo changed | tee tree/{a,b,docs/new,docs/run.log}
  rm -r tree/docs/old
  sign_tree --from-list sigs a docs/old docs/new --serial 2 -o sigs
  gives 1 "a:valid b:modified docs:valid docs/c:valid docs/new:valid" sigs --label tool --min-serial 2
  run -0 sign_tree --from-list sigs b -o sigs
  [[ $output == *"serial is no higher"* ]]
  diff <(jq -c 'del(.sig_b64)' sigs) <(sign_tree --label tool --serial 2 --exclude '*.log' --modes \
    --digest fsverity-sha256 | jq -c 'del(.sig_b64)')
  refuses "neither in the tree nor in the list" sign_tree --from-list sigs typo
  refuses "that was signed with -C" gpusign sign-files -k alice --from-list sigs docs -o sigs
  mkdir -p tree/new/deep
  touch tree/new/deep/file
  sign_tree --from-list sigs new/deep/file --serial 3 -o sigs
  gives 0 "" sigs --failures-only
  sign_tree docs new -o some
  run -0 sign_tree --from-list some --exclude /new -o some
  [[ $output == *"leaves out: 1" ]]
  gives 0 "" some --failures-only
  refuses "give the PATH ." sign_tree --from-list sigs a --digest sha512
  sign_tree --from-list sigs . --digest sha512 --serial 3 -o sigs
  gives 0 "" sigs --failures-only
}

@test "an update of many files equals a new list" {
  (cd tree/docs && seq 9000 | split -l 1 -a 4)
  sign_tree --seal-only -o sigs
  mkdir tree/docs/middle
  (cd tree/docs/middle && seq 3000 | split -l 1 -a 4)
  echo changed >tree/docs/xagaa
  diff <(sign_tree --from-list sigs docs/middle docs/xagaa | jq -c 'del(.sig_b64)') \
    <(sign_tree --seal-only | jq -c 'del(.sig_b64)')
}

@test "a new key takes over a list, but only a sound one of a trusted key" {
  sign_tree -o sigs
  mv tree away
  run -1 gpusign sign-files -k bob --from-list sigs -o new
  [[ $output == *--old-key* && ! -e new ]]
  run -1 gpusign sign-files -k bob --from-list <(sed 1d sigs) --old-key alice -o new
  gpusign sign-files -k bob --from-list sigs --old-key alice -o new
  mv away tree
  gpusign verify-files -k bob -C tree new | assert_all_valid 4 -
  gives 1 ":untrusted_key" new
}

@test "a partial download is checked, but an empty one fails" {
  sign_tree --modes -o sigs
  rm tree/b tree/docs/old/d
  gives 0 "a:valid docs/c:valid" sigs --ignore-missing
  echo changed >tree/a
  gives 1 "a:modified docs/c:valid" sigs --ignore-missing
  gives 1 "typo:missing" sigs typo --ignore-missing
  mv tree/docs other
  ln -s ../other tree/docs
  gives 1 "docs/c:missing" sigs docs/c --ignore-missing
  rm tree/{a,docs}
  mv other tree/docs
  rm tree/docs/c
  gives 2 "" sigs --ignore-missing
}

@test "a forgotten -C, or a signature in the place of a list, gets a hint" {
  sign_tree -o tree/SIGS
  run -1 --separate-stderr gpusign verify-files -k alice tree/SIGS
  [[ $stderr == *'with -C, such as "tree"'* ]]
  rm tree/a
  gives 1 "a:missing" tree/SIGS --failures-only
  [[ $stderr != *hint* ]]
  sign_tree --detached b
  for list in tree/b.sig tree/b; do
    run -2 --separate-stderr gpusign verify-files -k alice "$list"
    [[ $stderr == *"give --detached"* ]]
  done
}

# in_shards ARGUMENT...: runs three shards of sign-files, and merges them.
in_shards() {
  local k
  for k in 1 2 3; do gpusign sign-files -C tree --quiet "$@" --shard "$k/3" -o "part-$k"; done
  gpusign merge --quiet part-{1,2,3}
}

@test "shards write what the whole job does, with terms, sums, an old list and a second seal" {
  (cd tree/docs && seq 30 | split -l 1 && ln -s ../a link)
  (cd tree && find . -type f -exec sha512sum {} +) >sums
  local terms=(--digest fsverity-sha512 --exclude 'xa[a-c]' --modes --follow-links --label tool --serial 4)
  sign_tree "${terms[@]}" -o sigs
  local job
  for job in "alice ${terms[*]}" "alice --from-sums sums" "bob --add-seal sigs --follow-links" \
    "bob --from-list sigs --old-key alice docs/old --serial 5 --follow-links"; do
    read -ra job <<<"$job"
    in_shards -k "${job[@]}" >merged
    diff <(jq -c 'del(.sig_b64)' merged) <(gpusign sign-files -C tree -k "${job[@]}" -o - | jq -c 'del(.sig_b64)')
    gives 0 "" merged -k bob --follow-links --failures-only
  done

  sign_tree --serial 1 --shard 1/2 -o one
  sign_tree --serial 2 --shard 2/2 -o two
  refuses "other terms" gpusign merge one two

  approve sigs --follow-links
  rm tree/b tree/docs/xaz
  local verify=(gpusign verify-files -C tree sigs --threshold 2 --label tool --follow-links --ignore-missing)
  for k in 1 2 3; do "${verify[@]}" --shard "$k/3" -o "part-$k"; done
  diff <(gpusign merge part-{1,2,3}) <("${verify[@]}")
}
