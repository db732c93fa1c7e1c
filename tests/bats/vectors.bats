#!/usr/bin/env bats
# The outside vectors of ML-DSA, Dilithium, SLH-DSA and Mitaka, through the command.

load helpers

setup() {
  common_setup
  require_vectors
}

check_verdicts() {
  local file
  for file in ml-dsa/{,prehash-,mu-}verify {dilithium,slh-dsa}/verify mitaka/wire-verify; do
    file=$GPUSIGN_VECTORS/$file.jsonl
    run -1 gpusign verify --inline-keys --backend "$1" "$file" -o verdicts.jsonl
    diff <(jq -c '[.id, .verdict]' verdicts.jsonl) <(jq -c '[.id, .expect]' "$file")
  done
}

check_signatures() {
  cat "$GPUSIGN_VECTORS"/{ml-dsa/{,prehash-,mu-}sign,dilithium/sign,slh-dsa/{,prehash-}sign}.jsonl >all.jsonl
  jq -c 'select(.deterministic)' all.jsonl >in.jsonl
  gpusign sign --deterministic --backend "$1" in.jsonl -o signed.jsonl
  cmp <(jq -r .sig_b64 signed.jsonl | base64 -d) <(jq -r .sig_hex in.jsonl | from_hex)

  # The command takes no randomness from outside, so hedged rows can only be checked, and redone.
  gpusign sign --backend "$1" all.jsonl -o hedged.jsonl
  gpusign verify --inline-keys --backend cpu hedged.jsonl >/dev/null
  jq -sc --slurpfile ours hedged.jsonl '[., $ours] | transpose[] |
    (first | del(.sk_hex, .pk_hex)) + (last | {pk_b64})' all.jsonl | gpusign verify --inline-keys --backend "$1" >/dev/null
}

check_mitaka_keys() {
  # Signing checks that each secret key gives the row's public key.
  jq -c '.msg = .id' "$GPUSIGN_VECTORS/mitaka/wire-keys.jsonl" | gpusign sign --backend "$1" -o signed.jsonl
  gpusign verify --inline-keys --backend cpu signed.jsonl
}

@test "keygen --seed gives the vectors' keys" {
  local alg seed public secret count=0
  while read -r alg seed public secret; do
    gpusign keygen "key-$((++count))" -a "$alg" --seed "$seed" --quiet
    [[ $(gpusign keys export "key-$count" --raw | to_hex) == "$public" ]]
    [[ $(gpusign keys export "key-$count" --raw --private | to_hex) == "$secret" ]]
  done < <(jq -r '[.alg, .seed_hex, .pk_hex, .sk_hex] | @tsv' "$GPUSIGN_VECTORS"/{ml-dsa,dilithium}/keygen.jsonl)
  ((count > 30))
}

# Their seeds are not those of --seed, but an import works out the root from the same three.
@test "the vectors' SLH-DSA private keys give their public keys" {
  local alg public secret count=0
  while read -r alg public secret; do
    gpusign keys import "key-$((++count))" <(from_hex <<<"$secret") -a "$alg"
    [[ $(gpusign keys export "key-$count" --raw | to_hex) == "$public" ]]
  done < <(jq -r '[.alg, .pk_hex, .sk_hex] | @tsv' "$GPUSIGN_VECTORS/slh-dsa/keygen.jsonl")
  ((count > 40))
}

@test "the vectors get their verdicts on the CPU" {
  check_verdicts cpu
}

@test "the vectors get their verdicts on the GPU" {
  require_gpu
  check_verdicts gpu
}

@test "deterministic signatures are the vectors' bytes on the CPU" {
  check_signatures cpu
}

@test "deterministic signatures are the vectors' bytes on the GPU" {
  require_gpu
  check_signatures gpu
}

@test "the vectors' Mitaka keys sign on the CPU" {
  check_mitaka_keys cpu
}

@test "the vectors' Mitaka keys sign on the GPU" {
  require_gpu
  check_mitaka_keys gpu
}
