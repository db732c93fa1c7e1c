# Shared by the tests of verify-certs: `load certs`, after `load helpers`.

# make_pki KIND [ARGUMENT]: see tests/support/make_pki.py.
make_pki() {
  python3 -B "$BATS_TEST_DIRNAME/../support/make_pki.py" "$GPUSIGN" "$@"
}

# shared_pki KIND [ARGUMENT]: for setup_file().
shared_pki() (
  BATS_TEST_TMPDIR=$BATS_FILE_TMPDIR common_setup
  make_pki "$@"
)

# The generated certificates expire and begin around this moment.
check() {
  gpusign verify-certs --quiet --at 2030-01-01 "$@"
}

# gives "OUTCOME... STATUS" ARGUMENT...
gives() {
  local status=0
  check "${@:2}" >.verdicts || status=$?
  echo "${*:2}: exit status $status"
  assert_verdicts "${1%?}" .verdicts && [[ $status == "${1: -1}" ]]
}

# The dashes matter: base64 can spell END.
first_block() {
  sed '/^-----END/q' "$1"
}

der_of() {
  sed '/-----/d' "$1" | base64 -d
}

# issue NAME ISSUER [OPTION]...: a CA certificate by OpenSSL, for NAME.key.
issue() {
  local signer=(-CA "$2.pem" -CAkey "$2.key")
  [[ $1 != "$2" ]] || signer=()
  "$GPUSIGN_OPENSSL" req -config /dev/null -x509 -key "$1.key" -subj "/CN=$1" -days 36500 \
    -not_before 20200101000000Z -addext basicConstraints=critical,CA:TRUE \
    "${signer[@]}" "${@:3}" -out "$1.pem"
}
