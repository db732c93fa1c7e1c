# Shared by the tests of XMSS: `load xmss`, after `load helpers` and `load records`.

# Each test gets a copy of one unused key, root, which is just what a user must never do.
xmss_setup_file() {
  BATS_TEST_TMPDIR=$BATS_FILE_TMPDIR common_setup
  gpusign keygen root -a xmss-sha2_10_256 --quiet
}

# shellcheck disable=SC2034 # The tests use it.
xmss_setup() {
  common_setup
  cp -a "$BATS_FILE_TMPDIR/.keyring" "$GPUSIGN_KEYRING"
  state=$(echo "$GPUSIGN_KEYRING"/*.state)
  tree=${state%.state}.tree
  messages 1 >one.jsonl
}

left() {
  gpusign keys show "${1:-root}" --json | jq .signatures_left
}

# The index of each signed record of the input, on one line.
indices() {
  local head
  for head in $(jq -r '.sig_b64 // empty | .[:8]'); do
    echo $((16#$(base64 -d <<<"$head" | head -c4 | to_hex)))
  done | xargs
}

# poke FILE OFFSET HEX
poke() {
  from_hex <<<"$3" | dd of="$1" bs=1 seek="$2" conv=notrunc status=none
}

# Gives a state or a tree the checksum that gpusign-xmss(5) describes.
reseal() {
  poke "$1" $(($(stat -c %s "$1") - 32)) "$(head -c -32 "$1" | sha256sum | cut -c1-64)"
}

# leave COUNT: as if root had signed all but so many.
leave() {
  local next=$((1024 - $1))
  poke "$state" 44 "$(printf %02x%02x $((next % 256)) $((next / 256)))"
  reseal "$state"
}
