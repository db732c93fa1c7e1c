#!/usr/bin/env bats
# The README, the manual and --help say what is so. tests/support/manual.py has the rules.

load helpers

setup() {
  common_setup
  source_tree=$(realpath "$BATS_TEST_DIRNAME/../..")
}

check_manual() {
  python3 -B "$source_tree/tests/support/manual.py" "$1"
}

names_in() {
  grep -oE '[A-Za-z0-9]+(_[A-Za-z0-9]+)+' "$1"
}

# What a reader of the examples is taken to have.
make_inputs() {
  mkdir -p inputs/dist/bin && cd inputs || return
  cp -r "$source_tree/samples" .
  for file in dist/bin/tool dist/app.tar image.bin app.log old.txt new.txt; do echo "$file" >"$file"; done
  git init --quiet checkout
  cp dist/bin/tool checkout
  manifest 5 >manifest.jsonl
  make_key vendor
  gpusign keys export vendor >vendor.pem
}

# An example of --help stands alone, so it also has what the others make.
make_results() {
  export GPUSIGN_KEYRING=$PWD/keyring
  make_key release
  gpusign keys export release >release.pem
  gpusign sign -qk release manifest.jsonl -o signed.jsonl
  gpusign convert -q signed.jsonl -o signed.gsa
  gpusign sign-files -qk release -C dist -o dist/SIGS.jsonl
  for k in 1 2; do gpusign sign -qk release manifest.jsonl --shard "$k/2" -o "part-$k.jsonl"; done
}

# Made afresh, since the example judges them as of now.
make_certificates() {
  local new=(openssl req -x509 -newkey ed25519 -noenc)
  "${new[@]}" -subj /CN=root -keyout root.key -out root.pem
  "${new[@]}" -subj /CN=leaf -keyout leaf.key -out leaves.pem -CA root.pem -CAkey root.key
  openssl ca -gencrl -crldays 1 -cert root.pem -keyfile root.key -out ca.crl -name ca \
    -config <(printf '%s\n' '[ca]' database=/dev/null default_md=default)
}

@test "the examples of the README and the manual run" {
  require_openssl
  ln -s "$GPUSIGN_OPENSSL" .bin/openssl
  make_inputs
  check_manual examples
}

@test "every command's help has an example, which runs" {
  make_inputs
  make_results
  make_certificates
  check_manual help-examples
}

@test "the manual has every command and option, and no others" {
  check_manual options
}

@test "every page fits 80 columns in man, without a warning, and is referred to" {
  command -v lowdown >/dev/null && command -v man >/dev/null || skip "no lowdown or man"
  for source in "$source_tree"/man/*.[1-8].md; do
    page=$(basename "$source" .md)
    echo "$page"
    env -u MANOPT LC_ALL=C.UTF-8 MANWIDTH=80 man --warnings=w -l \
      "${GPUSIGN%/*}/man/man${page##*.}/$page" >text 2>warnings
    diff /dev/null warnings
    grep -q '^SEE ALSO' text
    # Only a line that is shown as written, such as a record, may be wider.
    LC_ALL=C.UTF-8 sed -n '/.\{81\}/s/^ *//p' text >wide
    run -1 grep -vFxf <(sed 's/^ *//' "$source") wide
    # Markdown can take the underscores of a name for emphasis.
    run -1 grep -vFxf <(names_in text) <(names_in "$source")
    [[ $page == gpusign.1 ]] || grep -qF "${page%.*}(${page##*.})" "$source_tree/man/gpusign.1.md"
  done
}
