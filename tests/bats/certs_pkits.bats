#!/usr/bin/env bats
# verify-certs on NIST's Public Key Interoperability Test Suite (PKITS).

load helpers
load certs

setup() {
  common_setup
  require_vectors
  cd "$GPUSIGN_VECTORS/pkits" || return
}

# The reasons that are right for a section of the suite, when a test of it is to fail.
reasons_of() {
  case $1 in
    4.1) echo bad_signature ;;
    4.2) echo "expired|not_yet_valid" ;;
    4.3) echo no_issuer ;;
    4.4 | 4.14 | 4.15) echo "revoked|no_crl" ;;
    4.5) echo "revoked|not_a_ca" ;;
    4.6) echo "not_a_ca|path_too_long" ;;
    4.7) echo "bad_key_usage|no_crl" ;;
    4.13) echo name_constraint ;;
    4.16) echo bad_extension ;;
    *) echo bad_policy ;;
  esac
}

# passes_pkits BACKEND
passes_pkits() {
  local id section expect leaf options wanted status verdict count=0 wrong=0
  while read -r id section expect leaf options; do
    [[ $id != *DSA* ]] || continue
    [[ $expect == valid ]] && wanted=0:valid || wanted="1:($(reasons_of "$section"))"
    status=0
    # shellcheck disable=SC2086 # It has several words.
    verdict=$(gpusign verify-certs --quiet --backend "$1" --at 2020-01-01 --require-crl \
      --ca certs/TrustAnchorRootCertificate.crt $options "$leaf" 2>/dev/null) || status=$?
    [[ $verdict =~ \"reason\":\"([a-z_]+)\" || $verdict =~ \"verdict\":\"(valid)\" ]]
    [[ $status:${BASH_REMATCH[1]} =~ ^$wanted$ ]] || { echo "$id: $status, $verdict" && wrong=1; }
    count=$((count + 1))
  done < <(jq -r '[.id, (.section | split(" ")[0]), .expect, .leaf,
    (.untrusted[] | "--untrusted=" + .), (.crls[] | "--crl=" + .)] | join(" ")' index.jsonl)
  ((wrong == 0 && count == 221))
}

@test "every test that does not use DSA gets NIST's answer, for a reason of its section" {
  passes_pkits cpu
}

@test "the GPU gives the same answers" {
  require_gpu
  passes_pkits gpu
}

@test "the answers are the same with all the suite's certificates and CRLs in one job" {
  local wanted status=0
  wanted=$(jq -r 'select(.id | test("DSA") | not) | .leaf + " " + .expect' index.jsonl | sort -u)
  gpusign verify-certs --quiet --at 2020-01-01 --require-crl --crl crls certs \
    --ca certs/TrustAnchorRootCertificate.crt -o "$BATS_TEST_TMPDIR/out" 2>/dev/null || status=$?
  ((status == 2)) # For those with DSA.
  comm -13 <(jq -r '.file + " " + .verdict' "$BATS_TEST_TMPDIR/out" | sort) - <<<"$wanted" | (! grep -m 9 .)
}
