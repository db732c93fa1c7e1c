# Shared by the tests of sign-files and verify-files.

# The key alice, and a tree of four files.
files_setup() {
  common_setup
  make_key alice
  mkdir -p tree/docs/old
  echo one >tree/a
  echo two >tree/b
  echo three >tree/docs/c
  : >tree/docs/old/d
}

sign_tree() {
  gpusign sign-files -k alice -C tree --quiet "$@"
}

# paths_of LIST: on one line.
paths_of() {
  jq -rs 'map(.path // empty) | join(" ")' "$1"
}

# gives STATUS VERDICTS ARGUMENT...: verify-files exits so, and says "PATH:REASON ...". A verdict on
# the list has no path.
# shellcheck disable=SC2154 # `run` sets output and stderr.
gives() {
  local expected=$2 found
  run "-$1" --separate-stderr gpusign verify-files -k alice -C tree "${@:3}"
  found=$(jq -rs 'map("\(.path // ""):\(.reason // .verdict)") | join(" ")' <<<"$output")
  echo "found: $found; stderr: $stderr"
  [[ $found == "$expected" ]]
}

# unprivileged COMMAND...: with file modes binding, even for root.
unprivileged() {
  if ((EUID == 0)); then
    setpriv --inh-caps=-all --bounding-set=-dac_override,-dac_read_search "$@"
  else
    "$@"
  fi
}

require_modes() {
  install -m 0 /dev/null .closed
  unprivileged bash -c '! cat .closed' 2>/dev/null || skip "file modes do not bind this user"
}

hex_of() {
  od -An -v -tx1 | tr -d ' \n'
}

from_hex() {
  printf '%b' "$(sed 's/../\\x&/g')"
}

# The statements of gpusign-fileset(5), in hex, built from that page alone.
number() { printf %016x "$1"; }
bytes() { printf %s "$(number $((${#1} / 2)))$1"; }
text() { bytes "$(printf %s "$1" | hex_of)"; }
opening() { printf %s "$(text gpusign-fileset)$(number 1)$(text "$1")"; }

# entry_statement TYPE PATH SIZE HASH DIGEST
entry_statement() {
  printf %s "$(opening entry)$(text "$1")$(text "$2")$(number "$3")$(text "$4")$(bytes "$5")"
}

# seal_statement MODE COUNT HASH DIGEST ROOT...
seal_statement() {
  local root roots=
  for root in "${@:5}"; do roots+=$(text "$root"); done
  printf %s "$(opening seal)$(text "$1")$(number $(($# - 4)))$roots$(number "$2")"
  printf %s "$(text "$3")$(bytes "$4")"
}
