#!/usr/bin/env bats
# --shard and merge, on manifests. tests/fuzz/shards.cpp tries the borders on odd input.
# shellcheck disable=SC2154,SC2034,SC2016 # Variables go to and from run_shards; sed has its own $.

load helpers
load shards

setup() {
  common_setup
  make_key alice ml-dsa-44
  sign=(sign -k alice --deterministic)
  manifest 12 >in.jsonl
}

# Some records are broken, and some span lines.
messy() {
  manifest 4
  printf '%s\n' '{"id":5,"msg":"cut' '' '{' '  "id": {"n": 6, "detail": 1},' '  "msg": "six"' '}' \
    'junk' '{"id":7}' '{}' '{"id":8,"msg":"x","gpusign_shard":1}'
  manifest 3
  printf '{"id":9,"ms'
}

@test "merged shards of sign are the whole job, with its line numbers and exit status" {
  messy >messy.jsonl
  merges_alike "1 2 5 30" "${sign[@]}" messy.jsonl
  grep -q '"messy.jsonl:18: ' merged
}

@test "merged verdicts count from the start of the whole job" {
  gpusign "${sign[@]}" in.jsonl | sed '3s/message/massage/; 9s/"msg"/"m"/; 11s/.$//' >signed.jsonl
  merges_alike "3 7" verify -k alice signed.jsonl
  merges_alike 4 verify -k alice signed.jsonl --failures-only
  [[ $(jq .n merged | xargs) == "3 9 11" ]]
}

@test "several inputs of every kind are divided as one" {
  messy >messy.jsonl
  : >empty.jsonl
  zstd -q messy.jsonl
  jq -s . in.jsonl >array.json
  iconv -t utf-16 messy.jsonl >wide.jsonl
  gpusign convert in.jsonl -o in.gsa
  merges_alike "2 9 23" convert messy.jsonl
  merges_alike "2 23" "${sign[@]}" messy.jsonl empty.jsonl messy.jsonl.zst array.json in.gsa \
    wide.jsonl messy.jsonl --allow-empty
}

@test "a pipe is divided as its file would be" {
  messy >messy.jsonl
  feed=messy.jsonl merges_alike 3 "${sign[@]}"
  gpusign "${sign[@]}" --shard 2/3 -o parts/2 <messy.jsonl || true
  run -2 gpusign merge parts/{1,2} <(cat parts/3) -o again
  cmp whole again
}

@test "shards and their merger may be archives or zstd" {
  manifest 3000 >long.jsonl
  local suffix
  for suffix in .gsa .jsonl.zst .gsa.zst; do
    merges_alike 2 convert long.jsonl
    merges_alike 14 convert in.jsonl
  done
  gpusign convert parts/14.gsa.zst -o parts/14.jsonl
  rm parts/14.gsa.zst
  gpusign merge parts/* -o merged.gsa.zst
  [[ $(gpusign inspect merged.gsa.zst --json | jq -r '.format + .compression') == archivezstd ]]
  gpusign convert merged.gsa.zst | cmp - in.jsonl
}

@test "damage to an archive is reported once, as it is without shards" {
  manifest 20000 | gpusign convert -o long.gsa
  head -c -1 long.gsa >cut.gsa
  head -c 200000 long.gsa >half.gsa
  cp long.gsa flipped.gsa
  printf X | dd of=flipped.gsa bs=1 seek=300000 conv=notrunc status=none
  local name
  for name in cut half flipped; do
    merges_alike 5 convert "$name.gsa"
    [[ $highest == 2 && $(grep -c '"error"' merged) == 1 ]]
  done
}

@test "a shard reads only its own part of JSONL and of an archive" {
  manifest 150000 >long.jsonl
  jq . long.jsonl >pretty.json
  gpusign convert long.jsonl -o long.gsa
  cat long.gsa long.gsa long.gsa >longer.gsa
  local name
  for name in long.jsonl pretty.json longer.gsa; do reads_a_quarter "$name" convert "$name"; done
}

@test "a shard has one line for each record, and is input for verify" {
  run_shards 3 "${sign[@]}" in.jsonl
  [[ $(jq .id parts/{1,2,3} | xargs) == "$(seq 12 | xargs)" ]]
  [[ $(tail -n 1 parts/2 | jq -c '.gpusign_shard | [.shard, .of]') == "[2,3]" ]]
  gpusign verify -k alice parts/2
  run_shards 20 "${sign[@]}" in.jsonl
  [[ $(cat parts/* | gpusign verify -k alice | grep -c '"valid"') == 12 ]]
}

@test "an empty shard is no error, but an empty job is one at merge" {
  echo >blank.jsonl
  run_shards 2 "${sign[@]}" blank.jsonl
  [[ $highest == 0 ]]
  refuses "no records in any shard" gpusign merge parts/* -o out
  [[ ! -e out ]]
  gpusign merge parts/* -o out --allow-empty
  [[ -f out && ! -s out ]]
}

@test "shards from other paths and times merge" {
  mkdir elsewhere
  cp in.jsonl elsewhere/copy.jsonl
  touch -d 2001-01-01 elsewhere/copy.jsonl
  gpusign keys export alice --private >elsewhere/key.pem
  chmod 600 elsewhere/key.pem
  gpusign "${sign[@]}" in.jsonl --shard 1/2 >first
  gpusign sign -k elsewhere/key.pem --deterministic elsewhere/copy.jsonl --shard 2/2 >second
  gpusign merge second first | cmp - <(gpusign "${sign[@]}" in.jsonl)
}

@test "merge names a missing or repeated shard, and leaves its output alone" {
  run_shards 4 "${sign[@]}" in.jsonl
  echo old >out
  refuses "shard 3/4 is missing; run the job with --shard 3/4" gpusign merge parts/{1,2,4} -o out
  refuses "shards 1/4, 4/4 are missing" gpusign merge parts/{3,2} -o out
  cp parts/2 copy
  refuses "shard 2/4 is repeated, in copy and parts/2" gpusign merge copy parts/* -o out
  refuses "it is also the input" gpusign merge parts/* -o parts/1
  refuses "leave out -k" gpusign merge parts/* -k alice -o out
  [[ $(<out) == old ]]
}

@test "merge names a shard that was cut or changed" {
  run_shards 3 "${sign[@]}" in.jsonl
  damaged() { refuses "$1" gpusign merge parts/1 - parts/3 < <("${@:2}" parts/2); }
  damaged "does not end with a shard's note" head -n -1
  damaged "does not end with a shard's note" head -n 0
  damaged "cut short; copy that shard again" head -c -3
  damaged "(shard 2/3) fails its checksum" sed 1d
  damaged "fails its checksum" sed 1p
  damaged "fails its checksum" sed '1{h;d};2G'
  damaged "fails its checksum" sed '$s/message/massage/'
  damaged "fails its checksum" sed 's/"valid":/&1/'
  damaged "fails its checksum" cat parts/1
  damaged 'has a damaged note: "origin" is missing' sed 's/"origin"/"o"/'
  damaged "version 3, and this gpusign reads versions 1 to 2" sed 's/{"v":1/{"v":3/'
}

@test "merge names a shard of another job, and how it differs" {
  make_key bob ml-dsa-44
  sed 's/message 1"/message X"/' in.jsonl >other.jsonl
  run_shards 3 "${sign[@]}" in.jsonl
  foreign() {
    gpusign "${@:2}" -o odd || true
    refuses "$1" gpusign merge odd parts/{1,2}
    [[ $stderr == "gpusign: odd (shard 3/"*"is from another job than parts/1"* ]]
  }
  foreign "it had other input" "${sign[@]}" other.jsonl --shard 3/3
  foreign "it is one of 4, not of 3" "${sign[@]}" in.jsonl --shard 3/4
  foreign "it is from convert, not sign" convert in.jsonl --shard 3/3
  foreign "it had other keys" sign -k bob --deterministic in.jsonl --shard 3/3
  foreign "its options are none, not --deterministic" sign -k alice in.jsonl --shard 3/3
}

@test "shards that read different pipes differ, wherever the change lies" {
  manifest 20000 | gpusign convert --shard 1/2 >first
  manifest 20000 | sed 's/message 200"/massage 200"/' | gpusign convert --shard 2/2 >second
  refuses "it had other input" gpusign merge first second
}

@test "merge needs few descriptors for many shards" {
  run_shards 40 convert in.jsonl
  (ulimit -n 16 && gpusign merge --threads 2 parts/* -o out)
  cmp out in.jsonl
}

@test "merged secret keys stay private" {
  echo '{"msg":"m","alg":"ml-dsa-44","sk_hex":"00"}' >>in.jsonl
  run_shards 2 convert in.jsonl
  gpusign merge parts/* -o out
  [[ $(stat -c %a out) == 600 ]]
}

@test "an XMSS key refuses sharded signing, and spends nothing" {
  rm -r "$GPUSIGN_KEYRING"
  gpusign keygen root -a xmss-sha2_10_256 --quiet
  mkdir tree
  echo a >tree/a
  refuses "sign without --shard" gpusign sign -k root in.jsonl --shard 1/1
  refuses "sign without --shard" gpusign sign-files -k root -C tree --shard 1/2
  refuses "sign without --shard" gpusign sign-files -k root -C tree --detached --shard 2/2
  run -2 --separate-stderr gpusign sign --shard 1/2 < <(jq -c '.key = "root"' in.jsonl)
  [[ $(jq -r .reason <<<"$output" | uniq) == unsupported && $stderr == *"sign without --shard"* ]]
  [[ $(gpusign keys show root --json | jq .signatures_left) == 1024 ]]

  head -n 2 in.jsonl | gpusign sign -k root -o signed.jsonl
  merges_alike 2 verify -k root signed.jsonl
}

@test "an input with no records fails its shard, wherever the borders fall in it" {
  gpusign keygen dsa -a ml-dsa-44
  echo '{"msg":"a"}' >one.jsonl
  yes '' | head -100 >blank.jsonl
  run_shards 3 convert one.jsonl
  run_shards 3 sign -k dsa one.jsonl blank.jsonl
  [[ $highest == 2 && $(<shards.log) == *"no records in blank.jsonl"* ]]
  refuses "shard 1/3 is missing" gpusign merge parts/*
  cat one.jsonl >>blank.jsonl
  merges_alike 3 sign -k dsa --deterministic one.jsonl blank.jsonl
}

@test "merge refuses shards that went on where the whole job would have stopped" {
  { echo '{"msg":"a"}' && head -c 68000000 /dev/zero && echo && yes '{"msg":"b"}' | head -9; } >big
  run_shards 2 convert big
  refuses "the reading of big stopped" gpusign merge parts/*
}

@test "merge stops copying a stream that cannot be a shard" {
  ulimit -f 200000
  refuses "64 MiB" gpusign merge /dev/zero
  refuses "not JSON" gpusign merge <(echo title && yes '{"msg":"a"}')
}
