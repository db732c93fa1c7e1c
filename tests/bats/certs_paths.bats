#!/usr/bin/env bats
# verify-certs: paths, constraints and revocation.

load helpers
load certs

setup_file() {
  shared_pki cases
}

setup() {
  common_setup
  cases=$BATS_FILE_TMPDIR/cases
}

exit_of() {
  case $1 in
    valid) echo 0 ;;
    unsupported | bad_key | malformed) echo 2 ;;
    *) echo 1 ;;
  esac
}

require_openssl() {
  [[ -x ${GPUSIGN_OPENSSL:-} ]] || skip "GPUSIGN_OPENSSL names no program"
}

# openssl_reason OPTIONS: for the current directory's case. OPTIONS are gpusign's.
openssl_reason() {
  python3 -B "$BATS_TEST_DIRNAME/../support/openssl_verify.py" "$GPUSIGN_OPENSSL" "$@"
}

@test "each case has its verdict, wherever its intermediates are" {
  local title reason options flags wrong=0
  while read -r title reason _ options; do
    cd "$cases/$title"
    read -ra flags <<<"--ca ca.pem $options"
    [[ ! -f crl.pem ]] || flags+=(--crl crl.pem)
    if [[ -f untrusted.pem ]]; then
      [[ $(check "${flags[@]}" leaf.pem untrusted.pem | head -n 1) == *"\"$reason\""* &&
        $(cat untrusted.pem leaf.pem | check "${flags[@]}" | tail -n 1) == *"\"$reason\""* ]] ||
        { echo "$title: wrong with its intermediates in the input" && wrong=1; }
      flags+=(--untrusted untrusted.pem)
    fi
    gives "$reason $(exit_of "$reason")" "${flags[@]}" leaf.pem || { echo "$title" && wrong=1; }
  done <"$BATS_FILE_TMPDIR/cases.tsv"
  ((wrong == 0 && $(wc -l <"$BATS_FILE_TMPDIR/cases.tsv") > 150))
}

@test "openssl verify gives the same reasons, but for the listed differences" {
  require_openssl
  local title reason peer options theirs wrong=0 version
  version=$("$GPUSIGN_OPENSSL" version)
  while read -r title reason peer options; do
    # The list is for OpenSSL 4, which changed its answer to these two.
    [[ $version != "OpenSSL 3."* || ! $title =~ ^(last-second|rollover-is-free)$ ]] || continue
    theirs=$(cd "$cases/$title" && openssl_reason "$options")
    case $peer in
      same) [[ $theirs == "$reason" ]] ;;
      accepts) [[ $theirs == valid ]] ;;
      refuses) [[ $theirs != valid ]] ;;
    esac || { echo "$title: ours is $reason, theirs $theirs" && wrong=1; }
  done <"$BATS_FILE_TMPDIR/cases.tsv"
  ((wrong == 0))
}

@test "openssl verify agrees on seeded PKIs with constraints, policies, purposes and CRL scopes" {
  require_openssl
  python3 -B "$BATS_TEST_DIRNAME/../support/random_pki.py" "$GPUSIGN" "$GPUSIGN_OPENSSL" 1 400
}

new_key() {
  "$GPUSIGN_OPENSSL" genpkey -quiet -algorithm "$2" ${3:+-pkeyopt "$3"} -out "$1.key"
}

@test "a chain that OpenSSL made of RSA, ECDSA, EdDSA and ML-DSA links holds, and each link counts" {
  require_openssl
  new_key rsa RSA rsa_keygen_bits:2048
  new_key pss RSA-PSS rsa_keygen_bits:2048
  new_key p384 EC ec_paramgen_curve:P-384
  local name
  for name in ed25519 ed448 ml-dsa-87 ml-dsa-65; do new_key $name $name; done
  issue rsa rsa
  issue pss rsa -sha384
  issue ml-dsa-87 pss -sha512 -sigopt rsa_pss_saltlen:17 -sigopt rsa_mgf1_md:sha256
  issue p384 ml-dsa-87
  issue ed25519 p384 -sha384
  issue ed448 ed25519
  issue ml-dsa-65 ed448
  local chain=(ml-dsa-65.pem ed448.pem ed25519.pem p384.pem ml-dsa-87.pem pss.pem)
  cat "${chain[@]}" >chain.pem
  "$GPUSIGN_OPENSSL" verify -CAfile rsa.pem -untrusted chain.pem ml-dsa-65.pem
  gives "valid valid valid valid valid valid 0" --ca rsa.pem chain.pem

  for name in "${chain[@]}"; do
    der_of "$name" >link.der
    printf XYZ | dd of=link.der bs=1 seek=$(($(wc -c <link.der) - 9)) conv=notrunc status=none
    gives "bad_signature 1" --ca rsa.pem --untrusted chain.pem link.der
  done
  issue ed448 rsa -sigopt rsa_padding_mode:pss
  gives "valid 0" --ca rsa.pem ed448.pem
}

@test "an RSA-PSS key's limits bind, and an EC key may be compressed" {
  require_openssl
  "$GPUSIGN_OPENSSL" genpkey -quiet -algorithm RSA-PSS -out pss.key -pkeyopt rsa_pss_keygen_md:sha256 \
    -pkeyopt rsa_pss_keygen_mgf1_md:sha256 -pkeyopt rsa_pss_keygen_saltlen:32
  new_key leaf ed25519
  issue pss pss
  # The same name and numbers, with no limits.
  "$GPUSIGN_OPENSSL" rsa -in pss.key -traditional -outform DER -out free.der
  "$GPUSIGN_OPENSSL" pkey -inform DER -in free.der -out free.key
  issue free free -subj /CN=pss
  local outcome options
  while IFS=: read -r outcome options; do
    # shellcheck disable=SC2086 # It has several words.
    issue leaf free -sigopt rsa_padding_mode:pss $options
    gives "valid 0" --ca free.pem leaf.pem
    gives "$outcome" --ca pss.pem leaf.pem
  done <<EOF
valid 0:-sha256 -sigopt rsa_pss_saltlen:32
valid 0:-sha256 -sigopt rsa_pss_saltlen:40
bad_signature 1:-sha256 -sigopt rsa_pss_saltlen:20
bad_signature 1:-sha384 -sigopt rsa_pss_saltlen:32
EOF

  new_key whole EC ec_paramgen_curve:P-256
  "$GPUSIGN_OPENSSL" pkey -in whole.key -ec_conv_form compressed -out ec.key
  issue ec ec
  issue leaf ec
  gives "valid 0" --ca ec.pem leaf.pem
}

@test "weak hashes and weak keys are unsupported" {
  require_openssl
  new_key rsa RSA rsa_keygen_bits:2048
  new_key short RSA rsa_keygen_bits:1024
  new_key p192 EC ec_paramgen_curve:P-192
  new_key leaf ed25519
  local name
  for name in rsa short p192; do issue $name $name; done
  for name in short p192; do
    issue leaf $name
    gives "unsupported 2" --ca $name.pem leaf.pem
  done
  issue leaf rsa -sha1
  gives "unsupported 2" --ca rsa.pem leaf.pem
  issue leaf rsa -sha1 -sigopt rsa_padding_mode:pss
  gives "unsupported 2" --ca rsa.pem --signature-only leaf.pem
}

@test "a failure higher up names its certificate" {
  cd "$cases/expired-ca"
  run -1 check --ca ca.pem --untrusted untrusted.pem leaf.pem
  [[ $(jq -r .detail <<<"$output") == \
    "leaf.pem:1: on its path, 'CN=ca' expired at 2029-12-31T23:59:59Z" ]]
}

@test "a CRL is never passed over" {
  cp "$cases"/revoked/*.pem .
  cat ca.pem crl.pem >ca-and-crl.pem
  gives "revoked 1" --ca ca-and-crl.pem --untrusted untrusted.pem leaf.pem
  gives "valid unsupported unsupported 2" --ca ca.pem --untrusted untrusted.pem leaf.pem crl.pem
  gives "revoked valid 1" --ca ca.pem --crl crl.pem leaf.pem crl.pem untrusted.pem
  refuses "would not enforce" check --ca ca.pem --crl crl.pem --signature-only leaf.pem
  refuses "leaf.pem holds no CRL" check --ca ca.pem --crl leaf.pem leaf.pem
  head -n 9 crl.pem >cut.pem
  refuses "cut.pem:1: a PEM block is broken" check --ca ca.pem --crl cut.pem leaf.pem

  # With no intermediate, one of the two CRLs has no issuer, though it covers no input.
  run -1 --separate-stderr check --ca ca.pem --crl crl.pem ca.pem
  [[ $(jq -c '[.n, .kind, .issuer, .reason]' <<<"${lines[1]}") == '[2,"crl","CN=ca","bad_crl"]' ]]
  # shellcheck disable=SC2154 # `run` sets it.
  [[ $stderr == "gpusign: crl.pem: the CRL has no trusted issuer"* ]]
}

@test "--signature-only checks one signature, a self-signed one too, and says so" {
  cp "$cases"/expired/*.pem .
  run -0 check --signature-only --ca untrusted.pem leaf.pem
  [[ $(jq -c '[.verdict, .signature_only]' <<<"$output") == '["valid",true]' ]]
  gives "valid valid valid 0" --signature-only --ca ca.pem leaf.pem untrusted.pem ca.pem
  gives "no_issuer 1" --signature-only --ca leaf.pem leaf.pem
  gives "no_issuer 1" --signature-only --ca ca.pem "$cases/self-signed/leaf.pem"
  gives "valid bad_signature 1" --signature-only --ca ca.pem --untrusted untrusted.pem \
    "$cases/altered-crl/crl.pem"
  gives "valid 0" --signature-only --ca "$cases"/research/{untrusted,leaf}.pem
  der_of ca.pem | LC_ALL=C sed 's/21200101/21210101/' >altered.der
  gives "bad_signature 1" --signature-only --ca altered.der altered.der
}

@test "--signature-only with no --ca finds the issuers in the input" {
  cp "$cases"/expired/*.pem .
  gives "valid 0" --signature-only ca.pem
  gives "valid 0" --signature-only "$cases/self-signed/leaf.pem"
  gives "valid no_issuer 1" --signature-only leaf.pem untrusted.pem
  gives "bad_signature valid valid 1" --signature-only "$cases/altered/leaf.pem" untrusted.pem ca.pem
  der_of ca.pem | LC_ALL=C sed 's/21200101/21210101/' >altered.der
  gives "bad_signature 1" --signature-only altered.der
  gives "no_issuer 1" --signature-only --untrusted untrusted.pem ca.pem
  refuses "--ca is required" check --untrusted ca.pem ca.pem
}

@test "--at takes dates, offsets and Unix time, and refuses what is ambiguous" {
  cp "$cases"/expired/*.pem .
  local at verify=(gpusign verify-certs --ca untrusted.pem leaf.pem)
  for at in 2029-12-31 2029-12-31T23:59:59Z "2030-01-01 00:59+01:00" 1893455999 @1893455999; do
    run -0 "${verify[@]}" --at "$at"
  done
  for at in 2030-01-01 2029-12-31T19:00:00.5-05:00 20300101000000Z 1893456000; do
    run -1 "${verify[@]}" --at "$at"
  done
  for at in 20291231 01/02/2029 2029-02-29 2029-12-31T24:00 tomorrow; do
    refuses "is not a time" "${verify[@]}" --at "$at"
  done
}

@test "a maze of cross-signing is solved, or refused at a named limit" {
  make_pki mazes
  maze() {
    gives "$2" --ca "mazes/$1/ca.pem" --untrusted "mazes/$1/untrusted.pem" "mazes/$1/leaf.pem"
    grep -q "${3:-}" .verdicts
  }
  maze closed "no_issuer 1"
  maze open "valid 0"
  maze one-name-with-ids "valid 0"
  maze one-name "too_large 2" "limit of failed signatures"
  maze many-keys "too_large 2" "more possible issuers than the limit of 32"
  maze deepest "valid 0"
  maze too-deep "too_large 2" "limit of 32 CAs"
  maze policy-tree "valid 0"
  maze many-constraints "valid 0"
  local title
  for title in constraint-forks policy-forks many-names; do
    maze "$title" "too_large 2" "limit of 32 paths to a CA, or of work"
  done

  check --signature-only mazes/namesakes.pem

  cd mazes/deepest
  run -2 check --backend cpu --threads 1 --ca ca.pem leaf.pem ../crowd.pem untrusted.pem -o out
  [[ $(head -n 1 out) == *'"too_large"'*"limit of 16384 CA certificates"* ]]
}
