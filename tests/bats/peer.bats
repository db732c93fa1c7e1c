#!/usr/bin/env bats
# Against PQClean's Falcon and ML-DSA, through pqcrypto. GPUSIGN_PEER_RECORDS sets how many
# signatures of each algorithm it checks.

load helpers

setup() {
  common_setup
  [[ -x ${GPUSIGN_PEER_PYTHON:-} ]] || skip "GPUSIGN_PEER_PYTHON names no interpreter"
  algorithms=(falcon-512 falcon-1024 falcon-padded-512 falcon-padded-1024 ml-dsa-{44,65,87})
}

peer() {
  "$GPUSIGN_PEER_PYTHON" "$BATS_TEST_DIRNAME/../peer/pqcrypto_peer.py" "$@"
}

@test "pqcrypto accepts our keys and signatures" {
  local alg count
  for alg in "${algorithms[@]}"; do
    count=${GPUSIGN_PEER_RECORDS:-$([[ $alg == falcon* ]] && echo 10000 || echo 600)}
    jq -nc "range($count) | {msg_hex: (\"c3\" * (. % 300) // \"\")}" >in.jsonl
    make_key "$alg" "$alg"
    gpusign keys export "$alg" --raw >public
    gpusign sign -k "$alg" in.jsonl -o signed.jsonl
    [[ $(peer verify public <signed.jsonl) == "$count" ]]
    [[ $(head -n 5 signed.jsonl | jq -c '.msg_hex += "00"' | peer verify public) == 0 ]]
  done
}

@test "we accept pqcrypto's signatures, and sign with its keys" {
  local alg
  for alg in "${algorithms[@]}"; do
    peer sign "$alg" 200 >theirs.jsonl
    [[ $(jq -c 'del(.sk_hex)' theirs.jsonl | gpusign verify --inline-keys | grep -c '"valid"') == 200 ]]

    # Signing also checks that each secret key gives the record's public key.
    gpusign sign theirs.jsonl -o ours.jsonl
    head -n 1 theirs.jsonl | jq -r .pk_hex | from_hex >public
    [[ $(peer verify public <ours.jsonl) == 40 ]]
  done
}
