# A keyring that bats throws away, and keys and records that are the same in every run.

# use_temporary_keyring: from setup(), one for each test; from setup_file(), one that they share.
use_temporary_keyring() {
  export GPUSIGN_KEYRING=${BATS_TEST_TMPDIR:-${BATS_FILE_TMPDIR:-$BATS_SUITE_TMPDIR}}/.keyring
}

# seed_of TEXT: 32 bytes in hex.
seed_of() {
  printf %s "$1" | sha256sum | cut -c1-64
}

# make_key NAME [ALG]: the same name always gives the same key. Prints nothing.
make_key() {
  # Anyone can make this key, so a real keyring must never come to trust it.
  if [[ ${GPUSIGN_KEYRING:-} != "${BATS_RUN_TMPDIR:?}"/* ]]; then
    echo "make_key: the keyring is not a temporary one; call use_temporary_keyring first" >&2
    return 1
  fi
  gpusign keygen "$1" -a "${2:-falcon-512}" --seed "$(seed_of "$1")" --allow-research --quiet >/dev/null
}

# fingerprint_of KEY
fingerprint_of() {
  gpusign keys show "$1" --json | jq -ner 'input.fingerprint'
}

# manifest COUNT: unsigned records, with ids from 1.
manifest() {
  seq "$1" | sed 's/.*/{"id":&,"msg":"message &"}/'
}
