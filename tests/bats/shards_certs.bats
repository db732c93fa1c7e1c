#!/usr/bin/env bats
# --shard and merge, on certificates.
# shellcheck disable=SC2154 # `run` sets stderr.

load helpers
load certs
load shards

setup_file() {
  shared_pki bulk 60
}

setup() {
  common_setup
  cp "$BATS_FILE_TMPDIR"/{root.pem,ca.pem,ca.crl,leaves.pem} .
  verify=(verify-certs --at 2030-01-01 --ca root.pem)
  first_block leaves.pem >leaf.pem
}

@test "an issuer may lie in another shard's part, before or after" {
  cat ca.pem leaves.pem >first.pem
  merges_alike 4 "${verify[@]}" --crl ca.crl first.pem
  grep -q '"valid"' parts/4
  merges_alike "3 70" "${verify[@]}" --crl ca.crl leaves.pem leaves.pem ca.pem --failures-only
  run -1 grep no_issuer merged
}

@test "details, demands and the report's tables are those of the whole job" {
  merges_alike "2 7" "${verify[@]}" --crl ca.crl --details --purpose server leaves.pem ca.pem
  [[ $(jq -c '[.issuers, .revocation.revoked]' merged.json) == '[{"CN=ca":60,"CN=root":1},1]' ]]
  merges_alike 3 "${verify[@]}" --crl ca.crl --require-crl --expires-within 9 ca.pem leaves.pem
  gpusign "${verify[@]}" --untrusted ca.pem leaf.pem --shard 1/2 -o 1
  gpusign "${verify[@]}" --untrusted ca.pem leaf.pem --shard 2/2 -o 2 --policy 2.999
  refuses "--policy 2.999" gpusign merge 1 2
}

@test "bundles of every kind, directories and pipes are divided as one" {
  mkdir directory
  { echo junk && sed '200d; 900s/$/!/' leaves.pem && printf -- ----; } >messy.pem
  zstd -qc messy.pem | head -c -9 >directory/cut.zst
  iconv -t utf-16 messy.pem >directory/wide.pem
  for _ in {1..20}; do der_of leaf.pem; done >directory/many.der
  echo trailing >>directory/many.der
  yes text | head -c 100000 >directory/none.pem
  : >directory/empty.pem
  merges_alike "2 13" "${verify[@]}" messy.pem directory ca.pem
  feed=messy.pem merges_alike 3 "${verify[@]}" --untrusted ca.pem
}

@test "a CRL that cannot be used gets its verdict only if no shard has another failure" {
  merges_alike 2 "${verify[@]}" --crl ca.crl root.pem root.pem
  [[ $(tail -n 1 merged) == *'"n":3'*'"bad_crl"'* ]]
  merges_alike 3 "${verify[@]}" --crl ca.crl ca.pem root.pem root.pem
  run -1 grep bad_crl merged
  merges_alike 3 "${verify[@]}" --crl ca.crl leaf.pem root.pem root.pem
  run -1 grep '"kind"' merged
}

@test "a shard whose verdicts are settled reads only its own part" {
  for _ in {1..10}; do cat leaf.pem leaf.pem; done >some.pem
  for _ in {1..30}; do cat some.pem; done >many.pem
  reads_a_quarter many.pem "${verify[@]}" --untrusted ca.pem many.pem
}

@test "shards with other trust or another time are foreign" {
  gpusign "${verify[@]}" --untrusted ca.pem leaf.pem --shard 1/2 -o 1
  gpusign "${verify[@]}" --ca ca.pem leaf.pem --shard 2/2 -o 2
  refuses "other --ca, --untrusted or --crl" gpusign merge 1 2
  gpusign verify-certs --at 2030-01-02 --ca root.pem --untrusted ca.pem leaf.pem --shard 2/2 -o 2
  refuses "its options are --at" gpusign merge 1 2
}
