#!/usr/bin/env bats
# One manifest with every algorithm, many keys, and damage of every kind.

load helpers

setup() {
  common_setup
}

mixed() {
  python3 "$BATS_TEST_DIRNAME/../support/mixed_manifest.py" "$@"
}

# check_mix KEYS RECORDS SIGNER VERIFIER...: at least KEYS keys, shared among the algorithms.
check_mix() {
  local algorithms alg backend
  # The taller XMSS key and the longer RSA keys take seconds to make.
  mapfile -t algorithms < <(gpusign algorithms --json | jq -r .alg | grep -v -e xmss-sha2_16 -e 'rsa[34]')
  for alg in "${algorithms[@]}"; do
    gpusign keygen "$alg" -a "$alg" -n $((($1 - 1) / ${#algorithms[@]} + 1)) --allow-research --quiet
  done >keys
  (($(cut -c1-64 keys | sort -u | wc -l) >= $1))

  # SLH-DSA is slow, so each other key is listed many times and gets that many more records.
  awk '{ for (i = /slh-dsa/ ? 1 : 60; i > 0; i--) print }' keys >weighted
  mixed write "$2" <weighted | gpusign sign --backend "$3" -o signed.jsonl
  mixed damage expected <signed.jsonl >damaged.jsonl
  for backend in "${@:4}"; do
    run -2 gpusign verify --inline-keys --backend "$backend" damaged.jsonl -o "$backend.jsonl"
    jq -r '"\(.id) \(.n) \(.reason // "ok")"' "$backend.jsonl" | diff - expected
    cmp "$backend.jsonl" "$4.jsonl"
  done
  (($(wc -l <expected) == $2))
}

@test "a mix of every algorithm keeps its order and gets the right verdicts on the CPU" {
  check_mix 40 3000 cpu cpu
}

@test "a mix of every algorithm and 1000 keys gets the same verdicts on both back ends" {
  require_gpu
  check_mix 1000 40000 gpu cpu gpu
}
