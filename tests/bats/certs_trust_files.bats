#!/usr/bin/env bats
# verify-certs: which faults in the files of its options are left out, and which end the run.
# shellcheck disable=SC2154 # `run` sets stderr and stderr_lines.

load helpers
load certs

setup_file() {
  shared_pki bulk 3
}

setup() {
  common_setup
  cp "$BATS_FILE_TMPDIR"/{root,ca}.pem .
  openssl crl -inform der -in "$BATS_FILE_TMPDIR/ca.crl" -out ca.crl
  first_block "$BATS_FILE_TMPDIR/leaves.pem" >leaf.pem
  mkdir roots bad
  ln -s ../root.pem roots/root
}

# leaves_out FILE: beside the root in a directory, it gets one notice.
leaves_out() {
  cp "$1" roots/odd
  run -0 --separate-stderr check --ca roots --untrusted ca.pem leaf.pem
  [[ ${#stderr_lines[@]} == 1 && $stderr == "gpusign: roots/odd"*"; it is left out" ]]
  cp ca.crl roots/crl
  refuses roots/odd check --ca root.pem --crl roots leaf.pem
  rm roots/crl
}

@test "a certificate that cannot be read is left out, with a notice" {
  sed 5d ca.pem >bad/short
  sed '5s/./!/' ca.pem >bad/base64
  sed '$d' ca.pem >bad/endless
  der_of ca.pem | head -c -1 >bad/der
  { echo "-----BEGIN TRUSTED CERTIFICATE-----" && { der_of ca.pem && printf '0\0'; } | base64 &&
    echo "-----END TRUSTED CERTIFICATE-----"; } >bad/settings
  local file
  for file in bad/*; do leaves_out "$file"; done
  gives "valid 0" --ca root.pem --untrusted <(cat bad/endless ca.pem) leaf.pem
  gives "no_issuer 1" --ca root.pem --untrusted <(cat bad/short root.pem) leaf.pem
  run -2 --separate-stderr check --ca bad leaf.pem
  [[ -z $output && ${stderr_lines[-1]} == "gpusign: bad holds no certificate" ]]
}

@test "a file that is no bundle is left out of a directory, and refused if it is named" {
  echo "The roots are here." >bad/README
  echo '{"version":1}' >bad/index.json
  : >bad/empty
  { from_hex <<<feedfeed00000002 && der_of root.pem; } >bad/java
  openssl genpkey -algorithm ed25519 -out bad/key
  openssl req -x509 -key bad/key -subj /CN=r | openssl pkcs12 -export -nokeys -passout pass: -out bad/store
  local file
  for file in bad/*; do
    leaves_out "$file"
    refuses "$file" check --ca root.pem --untrusted "$file" leaf.pem
  done
}

@test "whatever may be a CRL ends the run" {
  sed 5d ca.crl >bad/short
  sed '5s/./!/' ca.crl >bad/base64
  sed '1s/-----$//' ca.crl >bad/label
  sed '/-----/d' ca.crl >bad/bare
  sed 's/X509 CRL/CRL/' ca.crl >bad/other-label
  sed 's/X509 CRL/CERTIFICATE/' bad/short >bad/mislabelled
  sed 's/X509 CRL/CERTIFICATE/' bad/base64 | sed '$d' >bad/mislabelled-endless
  { sed '$d' ca.pem && sed 1d ca.crl; } >bad/swallowed
  der_of ca.crl | head -c -1 >bad/der
  der_of ca.crl | tail -c +2 >bad/headless
  { der_of ca.pem | head -c 100 && der_of ca.crl | head -c 300; } >bad/swallowed-der
  openssl crl2pkcs7 -in ca.crl -certfile ca.pem | sed 's/PKCS7/CERTIFICATE/; 9,$d' >bad/pkcs7
  iconv -t UTF-16LE ca.crl >bad/utf-16
  gzip <ca.crl >bad/gzip
  jq -Rs '{crl: .}' ca.crl >bad/json
  ln -s absent bad/link
  local file
  for file in bad/*; do
    mv "$file" roots/odd
    refuses roots/odd check --ca roots --untrusted ca.pem leaf.pem
  done
}

@test "a CRL behind a broken certificate, or a file named as one, is never left out" {
  local fleet=$BATS_TEST_DIRNAME/../../samples/fleet lines_kept
  mkdir dir
  cp "$fleet/roots.pem" dir
  first_block "$fleet/crls.pem" >crl.pem
  sed '/^-----END/Q' "$fleet/roots.pem" >open.pem
  for lines_kept in 3 99; do
    { head -n $lines_kept open.pem && der_of crl.pem; } >dir/z
    refuses "dir/z" check --ca dir "$fleet/scan.jsonl"
    { head -n $lines_kept open.pem && echo A && sed /-----/d crl.pem; } >dir/z
    refuses "dir/z" check --ca dir "$fleet/scan.jsonl"
  done
  rm dir/z
  : >dir/z.crl
  refuses "z.crl: it is empty" check --ca dir "$fleet/scan.jsonl"
}
