#!/usr/bin/env bats
# The bats library that we ship. An assertion is worth having only if it can fail.
# shellcheck disable=SC2154 # `run` sets stderr.

load helpers

setup() {
  common_setup
  make_key alice
  manifest 3 | gpusign sign -k alice -q -o good.jsonl
  sed 's/message 2/altered/' good.jsonl >bad.jsonl
}

# fails TEXT COMMAND...: the assertion fails, and says TEXT. It sees the last `run`.
fails() {
  local said
  said=$("${@:2}" 2>&1) && return 1
  echo "$said"
  [[ $said == *"$1"* ]]
}

@test "assertions read a run with or without its standard error, a file or a pipe" {
  run gpusign verify good.jsonl
  assert_all_valid 3
  run --separate-stderr gpusign verify bad.jsonl
  assert_verdicts "valid bad_signature
    valid"
  assert_verdict 2 bad_signature
  gpusign verify good.jsonl -o verdicts.jsonl
  assert_all_valid 3 verdicts.jsonl
  gpusign verify bad.jsonl | assert_verdict 3 valid -
  run gpusign verify good.jsonl --failures-only
  assert_verdicts ""
}

@test "assert_verdicts fails on a wrong, missing or extra verdict, and shows it" {
  run gpusign verify bad.jsonl
  fails 'verdict 2: expected valid, got {"id":2,"n":2,"verdict":"invalid"' assert_verdicts "valid valid valid"
  fails "gpusign: 3 records" assert_verdicts "bad_signature valid valid"
  fails "verdict 4: expected valid, got nothing" assert_verdicts "valid bad_signature valid valid"
  fails "expected 2 verdicts, got 3" assert_verdicts "valid bad_signature"
  fails "verdict 1: expected nothing" assert_verdicts ""
}

@test "assert_verdict fails on a wrong outcome, an unknown name, or a name with two outcomes" {
  run gpusign verify bad.jsonl good.jsonl
  assert_verdict 1 valid
  fails '"id":1,"n":1' assert_verdict 1 bad_signature
  fails "no verdict has this id" assert_verdict 4 valid
  fails "no verdict has this id" assert_verdict null valid
  fails '"id":2,"n":2' assert_verdict 2 valid
  fails '"id":2,"n":5' assert_verdict 2 bad_signature
}

@test "assert_verdict takes any path, and a certificate's subject, as text" {
  local name=$'a "b" \\(c) $d\n*' pki=$BATS_TEST_DIRNAME/../../samples/certificates
  mkdir tree
  touch "tree/$name"
  gpusign sign-files -k alice -C tree -o sigs
  run gpusign verify-files -C tree sigs
  assert_verdict "$name" valid
  fails "no verdict has this id" assert_verdict '*' valid
  run --separate-stderr gpusign verify-certs --signature-only "$pki/root.pem"
  assert_verdict "$(jq -r .subject <<<"$output")" valid
}

@test "assert_all_valid fails on a bad record or a wrong count, and shows ten at most" {
  run gpusign verify bad.jsonl
  fails '"id":2' assert_all_valid 3
  run gpusign verify good.jsonl
  fails "expected 4 verdicts, got 3" assert_all_valid 4
  run gpusign verify <(manifest 25)
  fails "and 15 more" assert_all_valid 25
}

@test "an outcome may be a verdict" {
  echo broken >>bad.jsonl
  run gpusign verify bad.jsonl
  assert_verdicts "valid invalid valid error"
  assert_verdict 2 invalid
  fails '"id":2' assert_verdict 2 error
  fails '"id":1' assert_verdict 1 invalid
}

@test "assert_all_valid without a count needs at least one verdict" {
  run gpusign verify good.jsonl
  assert_all_valid
  fails "expected  verdicts" assert_all_valid ""
  gpusign verify good.jsonl | assert_all_valid -
  run gpusign verify good.jsonl --failures-only
  fails "expected some verdicts, got 0" assert_all_valid
  fails "expected some verdicts, got 0" assert_all_valid good.jsonl
  fails '"id":2' assert_all_valid <(gpusign verify -q bad.jsonl)
}

@test "a script's other output is passed over, unless it runs into a verdict" {
  run bash -c 'echo checking; jq -n "{a: 1}"; gpusign verify good.jsonl; echo "{\"done\":true}"'
  assert_all_valid 3
  run bash -c 'printf "checking: "; gpusign verify good.jsonl'
  fails "not a verdict: checking: {" assert_all_valid
}

@test "assert_changes wants exactly the files that failed" {
  local odd=$'a:b\nc'
  mkdir tree
  touch tree/{kept,edited,lost}
  gpusign sign-files -k alice -C tree -o sigs
  run gpusign verify-files -C tree sigs
  assert_changes
  fails "expected modified for edited" assert_changes modified:edited
  echo new | tee tree/edited "tree/$odd"
  rm tree/lost
  run gpusign verify-files -C tree sigs
  assert_changes missing:lost "added:$odd" invalid:edited
  fails '"path":"lost"' assert_changes "added:$odd" modified:edited
  fails "expected added for lost" assert_changes added:lost "added:$odd" modified:edited
  run echo nothing
  fails "expected some verdicts" assert_changes
}

@test "assert_certificate compares the fields of one certificate" {
  local pki=$BATS_TEST_DIRNAME/../../samples/certificates
  run gpusign verify-certs --ca "$pki/root.pem" --details "$pki/bundle.pem"
  assert_certificate CN=web.example "issuer=CN=Sample issuing CA" post_quantum=true verdict=valid
  fails "expected revocation=good, got unchecked" assert_certificate CN=web.example revocation=good
  fails "expected colour=red, got null" assert_certificate CN=web.example colour=red
  fails "no verdict has this id or subject" assert_certificate CN=nobody verdict=valid
}

@test "no assertion passes on what is not verdicts" {
  fails "nothing has been run" assert_verdicts ""
  fails "No such file" assert_verdicts "" absent.jsonl
  fails "expected 3 verdicts, got 0" assert_all_valid 3 good.jsonl
  fails "not a verdict: {" assert_verdict 1 valid <(gpusign verify -q good.jsonl | head -c -3)
  run gpusign verify -k nobody good.jsonl --failures-only
  fails "the exit status was 2" assert_verdicts ""
  run gpusign verify good.jsonl --report /dev/full
  fails "the exit status was 3" assert_all_valid 3
  run gpusign verify good.jsonl
  PATH=/nonexistent fails "jq failed" assert_all_valid 3
}

@test "make_key gives a name one key, and only in a temporary keyring" {
  local first
  first=$(fingerprint_of alice)
  gpusign keys remove alice
  run ! fingerprint_of alice
  make_key alice
  make_key bob
  [[ $(fingerprint_of alice) == "$first" && $(fingerprint_of bob) != "$first" ]]
  GPUSIGN_KEYRING='' XDG_DATA_HOME=$PWD/real fails "call use_temporary_keyring" make_key carol
  [[ ! -e real ]]
}
