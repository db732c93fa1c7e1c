# Shared by every test file: `load helpers`, then call common_setup from setup().

# The library that we ship has the keyring, the keys and the assertions on verdicts.
BATS_LIB_PATH=${BASH_SOURCE[0]%/*}/../../samples/bats bats_load_library gpusign

# Gives the test an empty directory and keyring of its own, and the binary under test as `gpusign`.
common_setup() {
  GPUSIGN=$(realpath "${GPUSIGN:-$BATS_TEST_DIRNAME/../../build/gpusign}")
  mkdir -p "$BATS_TEST_TMPDIR/.bin"
  ln -sf "$GPUSIGN" "$BATS_TEST_TMPDIR/.bin/gpusign"
  export GPUSIGN
  export PATH="$BATS_TEST_TMPDIR/.bin:$PATH"
  use_temporary_keyring
  cd "$BATS_TEST_TMPDIR" || return
}

# refuses TEXT COMMAND...: the command exits 2, with no output and one line of error holding TEXT.
# shellcheck disable=SC2154 # `run` sets stderr and stderr_lines.
refuses() {
  local text=$1
  shift
  run -2 --separate-stderr "$@"
  echo "stderr: $stderr"
  [[ -z $output && ${#stderr_lines[@]} -eq 1 && $stderr == "gpusign: "*"$text"* ]]
}

to_hex() {
  basenc --base16 -w0 "$@" | tr A-F a-f
}

from_hex() {
  tr a-f A-F | basenc --base16 -d
}

pem_to_der() {
  sed /^-----/d "$@" | base64 -d
}

has_gpu() {
  gpusign devices --json | jq -e '.gpus | length > 0' >/dev/null
}

require_gpu() {
  has_gpu || skip "no GPU"
}

# lacking REASON: skips the test, but fails it in CI, which must have every tool.
lacking() {
  [[ ${CI:-} == true ]] || skip "$1"
  echo "CI=true, and $1" >&2
  return 1
}

require_strace() {
  strace -o /dev/null true || lacking "strace is missing or cannot trace here"
}

require_openssl() {
  [[ -x ${GPUSIGN_OPENSSL:-} ]] || skip "GPUSIGN_OPENSSL names no OpenSSL 3.5 or later"
}

require_vectors() {
  [[ -d ${GPUSIGN_VECTORS:-} ]] || skip "GPUSIGN_VECTORS names no directory"
}
