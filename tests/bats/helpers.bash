# Shared by every test file: `load helpers`, then call common_setup from setup().

bats_require_minimum_version 1.5.0

# Gives the test an empty directory and keyring of its own, and the binary under test as `gpusign`.
common_setup() {
  GPUSIGN=$(realpath "${GPUSIGN:-$BATS_TEST_DIRNAME/../../build/gpusign}")
  mkdir -p "$BATS_TEST_TMPDIR/.bin"
  ln -sf "$GPUSIGN" "$BATS_TEST_TMPDIR/.bin/gpusign"
  export GPUSIGN
  export PATH="$BATS_TEST_TMPDIR/.bin:$PATH"
  export GPUSIGN_KEYRING="$BATS_TEST_TMPDIR/.keyring"
  cd "$BATS_TEST_TMPDIR" || return
}

# seed_of TEXT: 32 bytes in hex.
seed_of() {
  printf %s "$1" | sha256sum | cut -c1-64
}

# make_key NAME [ALG]: the same name always gives the same key. Prints nothing.
make_key() {
  gpusign keygen "$1" -a "${2:-falcon-512}" --seed "$(seed_of "$1")" --allow-research --quiet >/dev/null
}

# manifest COUNT
manifest() {
  seq "$1" | sed 's/.*/{"id":&,"msg":"message &"}/'
}

fingerprint_of() {
  gpusign keys show "$1" --json | jq -r .fingerprint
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

require_openssl() {
  [[ -x ${GPUSIGN_OPENSSL:-} ]] || skip "GPUSIGN_OPENSSL names no OpenSSL 3.5 or later"
}

require_vectors() {
  [[ -d ${GPUSIGN_VECTORS:-} ]] || skip "GPUSIGN_VECTORS names no directory"
}
