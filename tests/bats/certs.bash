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

der_of() {
  sed '/-----/d' "$1" | base64 -d
}
