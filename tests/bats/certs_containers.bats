#!/usr/bin/env bats
# verify-certs: PKCS#7 bundles and PKCS#12 stores.

load helpers
load certs
load shards

setup_file() {
  shared_pki bulk 60
}

setup() {
  common_setup
  cp "$BATS_FILE_TMPDIR"/{root.pem,ca.pem,ca.crl,leaves.pem} .
  csplit -sz -n 1 -f leaf leaves.pem '/^-----BEGIN/' '{*}'
  trust=(--ca root.pem --untrusted ca.pem)
}

# bundle CERTIFICATES [CRL]: in DER, as OpenSSL writes it.
bundle() {
  local crl=(-nocrl)
  [[ -z ${2:-} ]] || crl=(-inform der -in "$2")
  openssl crl2pkcs7 -certfile "$1" "${crl[@]}" -outform der
}

# ber_bundle: the bytes of standard input as its certificates, with every length indefinite.
ber_bundle() {
  from_hex <<<308006092a864886f70d010702a08030800201013100308006092a864886f70d0107010000a080
  cat
  from_hex <<<00003100000000000000
}

# block LABEL: standard input in PEM.
block() {
  echo "-----BEGIN $1-----" && base64 && echo "-----END $1-----"
}

@test "each certificate of a bundle gets the verdict that it would alone" {
  check "${trust[@]}" <leaves.pem | jq -c 'del(.detail)' >expected
  [[ $(wc -l <expected) == 60 ]]
  bundle leaves.pem >der
  local file
  for file in leaf{0..59}; do der_of "$file"; done | ber_bundle >ber
  for file in PKCS7 CMS CERTIFICATE; do block $file <der >$file.pem; done
  zstd -q ber
  for file in der ber ber.zst {PKCS7,CMS,CERTIFICATE}.pem; do
    check "${trust[@]}" <"$file" | jq -c 'del(.detail)' | cmp - expected
  done
  { der_of leaf0 && cat ber der && der_of leaf0; } >mixed
  [[ $(check "${trust[@]}" mixed | wc -l) == 122 ]]
  cat leaf0 PKCS7.pem CMS.pem >mixed.pem
  merges_alike "2 5" verify-certs --at 2030-01-01 "${trust[@]}" mixed mixed.pem
}

@test "the options take bundles, and a CRL in one is enforced" {
  bundle root.pem >root.p7b
  bundle ca.pem ca.crl | block PKCS7 >ca.p7b
  check "${trust[@]}" --crl ca.p7b leaves.pem >expected || grep -q revoked expected
  check --ca root.p7b --untrusted ca.p7b leaves.pem | cmp - expected
  gives "valid unsupported 2" --ca root.pem ca.p7b
  refuses "root.p7b holds no CRL" check "${trust[@]}" --crl root.p7b leaf0
}

@test "a bad member costs no other, and is not mended" {
  { der_of leaf0 && from_hex <<<3003020101a2020500 && der_of leaf0; } | ber_bundle >bad
  gives "valid malformed unsupported valid 2" "${trust[@]}" bad
  # The same certificate, with a length that is BER and not DER.
  { from_hex <<<308300 && der_of leaf0 | tail -c +3; } | ber_bundle >long
  gives "malformed 2" "${trust[@]}" long
}

@test "a bundle that is empty, damaged or too large is an error that names it" {
  openssl crl2pkcs7 -nocrl -outform der >empty
  bundle leaf0 | head -c -1 >short
  der_of leaf0 | ber_bundle | head -c -2 >endless
  block PKCS7 <short >short.pem
  sed s/CERTIFICATE/PKCS7/ leaf0 >mislabelled
  local file
  for file in empty short endless short.pem mislabelled; do
    gives "malformed valid 2" "${trust[@]}" $file leaf0 --allow-empty
    grep -q "PKCS#7" .verdicts
  done
  refuses "PKCS#7" check "${trust[@]}" --untrusted <(cat ca.pem && block CERTIFICATE <short) leaf0

  der_of leaf0 >one
  local count=$((4190000 / $(stat -c %s one)))
  yes one | head -n $count | xargs cat >many
  ber_bundle <many | block PKCS7 >large.pem
  [[ $(check "${trust[@]}" large.pem | grep -c '"valid"') == "$count" ]]
  cat many one one one one | ber_bundle >huge
  gives "too_large 2" "${trust[@]}" huge
  gives "too_large valid 2" "${trust[@]}" <(block PKCS7 <huge && cat leaf0)
  grep -q "PKCS#7 bundle is larger than the limit of 4 MiB" .verdicts
}

@test "a signed message does not pass for checked" {
  openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -subj /CN=r -out ec.pem
  echo text | openssl cms -sign -signer ec.pem -inkey key -stream -outform der -out message
  gives "valid unsupported 2" --signature-only message
  refuses "is a message" check --ca message ec.pem
}

@test "PKCS#12 is named, with a command that works" {
  openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -subj /CN=r -out ec.pem
  openssl pkcs12 -export -in ec.pem -inkey key -passout pass: -out store
  block PKCS12 <store >store.pem
  local file
  for file in store store.pem; do
    gives "unsupported 2" --signature-only $file
    grep -q "PKCS#12.*openssl pkcs12 -nokeys" .verdicts
    refuses "PKCS#12" check --ca $file ec.pem
    refuses "openssl pkcs12 -nocerts" gpusign keys import k $file
    refuses "PKCS#12" gpusign verify -k ./$file /dev/null
  done
  gives "valid 0" --signature-only <(openssl pkcs12 -nokeys -in store -passin pass:)
}
