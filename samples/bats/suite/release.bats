#!/usr/bin/env bats
# A suite to copy into your own project; run it with `bats release.bats`. Replace `publish` with
# whatever signs your releases. See gpusign-bats(7).

# Bats looks in /usr/lib/bats. This also finds the library of a gpusign under any other prefix.
BATS_LIB_PATH+=:$(dirname "$(realpath "$(command -v gpusign)")")/../lib/bats
bats_load_library gpusign

setup() {
  use_temporary_keyring
  make_key release ml-dsa-65
  cd "$BATS_TEST_TMPDIR" || return
}

# The code under test.
publish() {
  mkdir -p dist/bin
  echo "Version 1" >dist/NOTES
  echo "echo hello" >dist/bin/tool
  gpusign sign-files -k release -C dist -o SIGS.jsonl
}

@test "a release verifies with the public key alone" {
  publish
  gpusign keys export release >release.pem
  gpusign keys remove release

  run gpusign verify-files -k release.pem -C dist SIGS.jsonl .
  assert_all_valid 2
}

@test "a file that was changed, removed or added is named" {
  publish
  echo "echo goodbye" >dist/bin/tool
  rm dist/NOTES
  touch dist/extra

  run -1 gpusign verify-files -k release -C dist SIGS.jsonl .
  assert_verdict bin/tool modified
  assert_verdict NOTES missing
  assert_verdict extra added
}

@test "an altered record fails, and costs no other" {
  manifest 3 | gpusign sign -k release | sed 's/message 2/message X/' >signed.jsonl

  run -1 gpusign verify -k release signed.jsonl
  assert_verdicts "valid bad_signature valid"
}

@test "a stranger's signature is not trusted" {
  make_key stranger
  manifest 1 | gpusign sign -k stranger -o signed.jsonl

  run -1 gpusign verify -k release signed.jsonl
  assert_verdicts untrusted_key
}

@test "the key is the same in every run, so a fixture may hold its fingerprint" {
  [[ $(fingerprint_of release) == 5697abfc85dbac70ebe093a2fddf23ffbe4e3dcd4648eaf8626c5601ade06a7f ]]
}
