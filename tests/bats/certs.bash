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

# reasons ARGUMENT...: each verdict's reason, or "valid", on one line; then the exit status.
reasons() {
  local status=0
  check "$@" >.verdicts || status=$?
  jq -rs --arg status $status 'map(.reason // .verdict) + [$status] | join(" ")' .verdicts
}

# gives EXPECTED ARGUMENT...
gives() {
  local got
  got=$(reasons "${@:2}")
  [[ $got == "$1" ]] && return
  echo "${*:2}: expected '$1', got '$got'"
  head -n 5 .verdicts
  return 1
}

der_of() {
  sed '/-----/d' "$1" | base64 -d
}
