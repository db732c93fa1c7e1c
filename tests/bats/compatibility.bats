#!/usr/bin/env bats
# What earlier releases stored. The files in tests/data never change; a new version adds its own.
# file_format.bats opens the file set of version 1, and xmss_keys.bats the XMSS state.
# shellcheck disable=SC2154 # `run` sets stderr.

load helpers
load records

setup() {
  common_setup
  archive=$BATS_TEST_DIRNAME/../data/archive-v1.gsa
  cp -r "$BATS_TEST_DIRNAME/../data/keyring-v1" "$GPUSIGN_KEYRING"
  chmod 600 "$GPUSIGN_KEYRING"/*
}

@test "an archive of version 1 gives back every record, and verifies" {
  echo content >file.txt
  local input
  for input in "$archive" "$archive.zst"; do
    gpusign convert "$input" | cmp - "${archive%.gsa}.jsonl"
    run -2 --separate-stderr gpusign verify "$input"
    assert_verdicts "valid valid valid valid valid valid malformed"
  done
}

@test "every key of a version-1 keyring opens, and signs for its public half" {
  local file name
  echo fixture >passphrase
  [[ $(gpusign keys list | wc -l) == 8 ]]
  for file in "$GPUSIGN_KEYRING"/*.key; do
    name=$(basename "$file" .key)
    messages 1 | gpusign sign -k "$name" --passphrase-file passphrase -o signed.jsonl
    gpusign verify -k "${file%.key}.pub" signed.jsonl
  done
}

@test "an archive or a key of a newer version is refused" {
  { head -c 8 "$archive" && printf '\2' && tail -c +10 "$archive"; } >newer.gsa
  local command
  for command in verify "sign -k falcon-512" convert inspect; do
    # shellcheck disable=SC2086 # It is split on purpose.
    run -2 --separate-stderr gpusign $command newer.gsa
    [[ $stderr == *"format version 2, which needs a newer gpusign"* ]]
  done
  pem_to_der "$GPUSIGN_KEYRING/falcon-512.key" >key.der
  { head -c 6 key.der && printf '\2' && tail -c +8 key.der; } >newer.der
  refuses "version that this gpusign does not know" gpusign keys import new newer.der
}

@test "a file list of version 2 verifies, with both its seals and all its terms" {
  local list=$BATS_TEST_DIRNAME/../data/file-set-v2.jsonl
  mkdir -p tree/{bin,empty,.git}
  chmod 755 tree/{bin,empty}
  head -c 300000 /dev/zero | install -m 755 /dev/stdin tree/bin/tool
  install -m 644 /dev/null tree/$'odd\xff'
  ln -s bin/tool tree/link
  run -0 gpusign verify-files -C tree "$list" --threshold 2 --label fixture --min-serial 7 --at 2099-01-01
  assert_all_valid 5
  run -1 gpusign verify-files -C tree "$list" --at 2100-01-02
  assert_verdicts stale
}

@test "shards of version 1 merge" {
  local shards=$BATS_TEST_DIRNAME/../data/shards-v1
  run -2 --separate-stderr gpusign merge "$shards"/verify-*
  [[ $output == "$(<"$shards/verdicts.jsonl")" ]]
  gpusign merge "$shards"/sign-files-* -o SIGS
  mkdir tree
  echo one >tree/a
  echo two >tree/b
  gpusign verify-files -k falcon-512 -C tree SIGS
}
