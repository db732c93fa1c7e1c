#!/usr/bin/env bats
# Against a verifier of file sets that was written from gpusign-fileset(5) alone.

load helpers

setup() {
  common_setup
  [[ -x ${GPUSIGN_PEER_PYTHON:-} ]] || skip "GPUSIGN_PEER_PYTHON names no interpreter"
  raw_key a ml-dsa-44
  raw_key b ml-dsa-65
  mkdir -p tree/{a,empty,cache,docs/x/y}
  echo text | tee tree/{B,a/z,a/cache,a.txt,main.o,cache/c,docs/x/y/t.tmp} >tree/$'odd\xe2\x82\xff'
  : >tree/zero
  head -c 4096 /dev/urandom >tree/block
  head -c 600000 /dev/urandom >tree/large
  ln -s a.txt tree/link
  ln -s docs tree/dirlink
}

raw_key() {
  make_key "$1" "$2"
  gpusign keys export "$1" --raw >"$1.raw"
}

sign() {
  gpusign sign-files -k a -C tree -o list "$@"
}

stranger() {
  "$GPUSIGN_PEER_PYTHON" "$BATS_TEST_DIRNAME/../peer/fileset_verifier.py" list tree "$@"
}

# agree WANTED [OPTION]...: with key a, both name just these failures, given as "PATH REASON,...".
agree() {
  local wanted=$1
  shift
  run stranger a.raw "$@"
  [[ $status == 1 && $(paste -sd, <<<"$output") == "$wanted" ]]
  run gpusign verify-files -k a -C tree list --failures-only -o verdicts "$@"
  [[ $status == 1 ]]
  [[ $(jq -r '"\(.path) \(.reason)"' verdicts | LC_ALL=C sort | paste -sd,) == "$wanted" ]]
}

# both_reject [OPTION]...: with key a, both refuse the list as a whole.
both_reject() {
  run stranger a.raw "$@"
  [[ $status == 1 && $output == "list rejected: "* ]]
  run gpusign verify-files -k a -C tree list -o verdicts "$@"
  [[ $status != 0 ]]
  jq -se 'any(has("path") | not) and all(.verdict != "valid")' verdicts
}

@test "a stranger accepts version 1 under each hash" {
  local key
  raw_key c ml-dsa-87
  for key in a b c; do
    gpusign sign-files -k "$key" -C tree -o list
    jq -se 'all(.v == 1) and any(.path_hex)' list
    stranger "$key.raw"
  done
  sign --seal-only
  stranger a.raw
}

@test "a stranger accepts each digest and term" {
  local digest
  for digest in {,fsverity-}sha{256,512}; do
    sign --digest "$digest"
    stranger a.raw
  done
  sign --modes --seal-only --label 'tōol' --serial 0 --expires 2999-01-31
  stranger a.raw --label 'tōol' --min-serial 0
  sign --follow-links --modes
  stranger a.raw --follow-links
  mkdir tree/$'dir\xff'
  sign --modes docs/x $'dir\xff' B
  stranger a.raw
  (cd tree && sha256sum B a/z link) >sums
  sign --from-sums sums --follow-links
  stranger a.raw --follow-links
}

@test "a stranger excludes the same paths" {
  local glob
  for glob in '*.o' /cache cache/ 'docs/**/*.tmp' 'docs/**' dirlink/ '[[:upper:]]' 'a\.txt' \
    'odd???' $'*\xff'; do
    sign --modes --exclude "$glob"
    stranger a.raw
  done
}

@test "a stranger counts a second seal on either version" {
  local option
  for option in "" --seal-only --modes; do
    sign ${option:+"$option"}
    gpusign sign-files -k b -C tree --add-seal list
    stranger a.raw b.raw --threshold 2
    stranger b.raw
    both_reject --threshold 2
  done
}

@test "a stranger names the same changes to a tree" {
  sign
  echo next >tree/B
  ln -sfn B tree/link
  rm tree/zero tree/block
  mkdir tree/block tree/new
  touch tree/block/in
  mv tree/cache tree/moved
  ln -s moved tree/cache
  local wanted="B modified,block modified,block/in added,cache added,cache/c missing"
  agree "$wanted,link modified,moved/c added,zero missing"
}

@test "a stranger names the same changes under terms" {
  sign --modes --follow-links --digest fsverity-sha256 --exclude '*.o' --exclude cache/
  chmod +t tree/a
  echo more >>tree/a.txt
  rmdir tree/empty
  mkdir tree/new
  touch tree/{new.o,cache/new,docs/cache}
  local wanted="a modified,a.txt modified,dirlink/cache added,docs/cache added,empty missing"
  agree "$wanted,link modified,new added" --follow-links
}

@test "a stranger finds the same faults in a list" {
  local edit
  sign --follow-links
  both_reject
  sign --expires 2001-01-31
  both_reject
  sign --label tool --serial 7
  both_reject --label other
  both_reject --min-serial 8
  mv list good
  for edit in '.[1:]' '.[:-1]' '[.[1], .[0]] + .[2:]' '. + .[:1]' '.[0].size += 1' \
    '.[0].extra = 1' '.[-1].serial = 8' '.[-1].exclude = [{glob: "B"}]'; do
    jq -sc "$edit | .[]" good >list
    both_reject
  done
  jq -sc '.[0].sig_b64 = .[1].sig_b64 | del(.[1].key, .[1].sig_b64) | .[]' good >list
  agree "B bad_signature,a/cache bad_signature"
}
