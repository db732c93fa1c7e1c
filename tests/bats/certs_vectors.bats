#!/usr/bin/env bats
# verify-certs on other implementations' certificates and CRLs.

load helpers
load certs

setup() {
  common_setup
  require_vectors
  vectors=$GPUSIGN_VECTORS/x509
  algorithms=$(gpusign algorithms --json)
}

# outcome FILE ISSUER [BACKEND]: the reason, or "valid".
outcome() {
  local line
  line=$(check --backend "${3:-cpu}" --signature-only --ca "$vectors/$2" "$vectors/$1" 2>/dev/null) || true
  [[ $line =~ \"reason\":\"([a-z_]+)\" || $line =~ \"verdict\":\"(valid)\" ]]
  echo "${BASH_REMATCH[1]}"
}

has_algorithm() {
  [[ $algorithms == *"\"${1#hash-}\""* ]]
}

# expect_index PATTERN BACKEND: the rows whose algorithm matches. Counts in checked and hash_based.
expect_index() {
  local file issuer alg expect note got wrong=0
  checked=0 hash_based=0
  while read -r file issuer alg expect note; do
    if [[ $alg =~ ^(ecdsa-sha256|rsa-sha256|ed25519|composite-.*)$ ]]; then
      expect=valid # The index is for a verifier with no classical algorithms.
    elif ! has_algorithm "$alg"; then
      expect=unsupported
    elif [[ $expect == invalid ]]; then
      [[ $note == "wrong issuer" ]] && expect=no_issuer || expect=bad_signature
    fi
    got=$(outcome "$file" "$issuer" "$2")
    [[ $got == "$expect" ]] || { echo "$file: expected $expect, got $got" && wrong=1; }
    [[ $expect == unsupported ]] || checked=$((checked + 1))
    [[ $expect == unsupported || ! $alg =~ slh-dsa|xmss ]] || hash_based=$((hash_based + 1))
  done < <(jq -r --arg pattern "$1" \
    'select(.alg | test($pattern)) | [.file, .issuer_file, .alg, .expect, .note] | @tsv' "$vectors/index.jsonl")
  ((wrong == 0))
}

@test "every signature in the index gets its verdict, or is unsupported if we lack its scheme" {
  expect_index '' cpu
  ((checked > 200 && hash_based > 50))
}

@test "the hash-based signatures in the index get their verdicts on the GPU" {
  require_gpu
  expect_index 'slh-dsa|xmss' gpu
  ((hash_based > 50))
}

@test "each quirk gets the answer that the manual gives" {
  local file issuer alg note expect rows=0
  while read -r file issuer alg note; do
    case $note in
      "pre-hash signature OID"*) [[ $alg == *slh-dsa* ]] && expect=bad_signature || expect=valid ;;
      "NULL parameters"* | *"TRUSTED CERTIFICATE"*) expect=valid ;;
      *"zero-padded"*) expect=bad_signature ;;
      *"private OID") expect=unsupported ;;
      *"wrapped in a SEQUENCE") expect=bad_key ;;
      *) expect="a decision" ;;
    esac
    has_algorithm "$alg" || expect=unsupported
    echo "$file: $expect"
    [[ $(outcome "$file" "$issuer") == "$expect" ]]
    rows=$((rows + 1))
  done < <(jq -r '[.file, .issuer_file, .alg, .note] | @tsv' "$vectors/quirks.jsonl")
  ((rows >= 12))
}

@test "OpenSSL's own chains pass, with their CRLs" {
  local alg
  for alg in ml-dsa-{44,65,87} slh-dsa-sha2-128s mixed; do
    ln -sfn "$vectors/openssl-4.0/$alg" pki
    run -1 gpusign verify-certs --quiet --at 2026-12-26 --ca pki/root.pem \
      --crl pki/root.crl.pem --crl pki/ca.crl.pem pki/{leaf,revoked,ca}.pem
    [[ $(jq -r '.reason // .verdict' <<<"$output" | xargs) == "valid revoked valid" ]]
  done
}

@test "a HashML-DSA signature carries no trust" {
  local file=$vectors/bouncycastle/hash-ml-dsa-44.der
  gives "unsupported 2" --ca "$file" "$vectors/digicert/hash-ml-dsa-44.der"
  grep -q "RFC 9881" .verdicts
}
