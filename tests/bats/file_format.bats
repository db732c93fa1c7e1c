#!/usr/bin/env bats
# The signed list: its bytes, and what becomes of one that was changed.
# shellcheck disable=SC2154 # `run` sets stderr.

load helpers
load files

setup() {
  files_setup
  sign_tree -o sigs
}

shake() {
  openssl dgst -shake256 -xoflen 64 -binary
}

# foreign_list PATH...: a seal-only list of empty files, written without sign-files, for ML-DSA-44.
foreign_list() {
  local path all='' digest
  digest=$(sha256sum </dev/null | cut -c1-64)
  for path; do
    jq -nc --arg p "$path" --arg d "$digest" '{v: 1, path: $p, type: "file", size: 0, sha256: $d}'
    all+=$(entry_statement file "$path" 0 sha256 "$digest")
  done
  digest=$(from_hex <<<"$all" | sha256sum | cut -c1-64)
  # `sign` refuses a statement itself, but cannot see into its external mu.
  { gpusign keys export alice --raw | shake && printf '\0\0' &&
    seal_statement seal-only $# sha256 "$digest" | from_hex; } | shake | hex_of |
    jq -Rc '{mu_hex: .}' |
    gpusign sign -k alice --quiet | jq -c --arg d "$digest" --argjson n $# \
    '{v: 1, seal: "seal-only", roots: [], count: $n, sha256: $d, alg, key, sig_b64}'
}

@test "the statements of the manual are the bytes that are signed, under either hash" {
  make_key strong falcon-1024
  ln -s ../elsewhere tree/docs/link
  local pair key hash entry link all
  for pair in alice:sha256 strong:sha512; do
    key=${pair%:*} hash=${pair#*:}
    gpusign sign-files -k "$key" -C tree docs/link docs/old a -o sigs
    entry=$(entry_statement file a 4 "$hash" "$("${hash}sum" <tree/a | cut -d' ' -f1)")
    link=$(entry_statement link docs/link 12 "$hash" \
      "$(printf ../elsewhere | "${hash}sum" | cut -d' ' -f1)")
    all=("$entry" "$link"
      "$(entry_statement file docs/old/d 0 "$hash" "$("${hash}sum" </dev/null | cut -d' ' -f1)")")
    all+=("$(seal_statement per-file 3 "$hash" \
      "$(printf %s "${all[@]}" | from_hex | "${hash}sum" | cut -d' ' -f1)" docs/old)")
    jq -sc '[., $ARGS.positional] | transpose[] | {msg_hex: .[1], sig_b64: .[0].sig_b64}' sigs \
      --args "${all[@]}" >records
    run -0 --separate-stderr gpusign verify -k "$key" records
    [[ ${#lines[@]} == 4 ]]
  done
}

@test "a list of version 1 still verifies, and is still what is written" {
  local known=$BATS_TEST_DIRNAME/../data/file-set-v1.jsonl
  ln -s docs/c tree/link
  echo odd >tree/$'odd\n\xff'
  run -0 --separate-stderr gpusign verify-files -k alice -C tree "$known"
  [[ ${#lines[@]} == 6 ]]
  diff <(sign_tree | sed 's/"sig_b64":.*//') <(sed 's/"sig_b64":.*//' "$known")
}

@test "a list from another writer verifies, unless it repeats a path or leaves the root" {
  gpusign keys remove alice
  make_key alice ml-dsa-44
  foreign_list docs/old/d >list
  gives 0 "docs/old/d:valid" list
  foreign_list docs/old/d docs/old/d >list
  gives 1 ":bad_seal" list
  : >outside
  local path
  for path in ../outside "$PWD/outside" docs/../../outside ./docs/old/d docs//old/d; do
    foreign_list "$path" >list
    gives 2 ":malformed :bad_seal" list
    [[ $stderr == *'list:1: "path" is not a plain relative path'* ]]
  done
}

@test "a swapped, dropped, repeated, appended or spliced entry breaks the seal, for a subset too" {
  echo new >tree/z
  echo changed >tree/b
  sign_tree -o later
  local mode edit
  for mode in '' --seal-only; do
    echo two >tree/b
    rm -f tree/z
    sign_tree $mode -o sigs
    # shellcheck disable=SC2016 # These are sed's addresses.
    for edit in '1{h;d};2G' 2d 1d 4d 2p '$d' '$p' '1h;$G' '4{h;d};$G' '3,$d' '1,4d'; do
      sed "$edit" sigs >changed
      gives 1 ":bad_seal" changed
    done
    { sed 4q sigs && sed -n 5p later && sed -n 5p sigs; } >changed
    gives 1 ":bad_seal" changed a
    { sed 1q sigs && sed -n 2p later && sed 1,2d sigs; } >changed
    gives 1 ":bad_seal" changed a --allow-added --allow-empty
    cat sigs sigs >changed
    gives 1 ":bad_seal" changed
  done
}

@test "every signed field of an entry and of the seal is bound" {
  local edit
  for edit in '.path = "aa"' '.size = 5' '.type = "link"' '.sha256 |= "0" * 64'; do
    jq -c "if .path == \"a\" then $edit else . end" sigs >changed
    gives 1 "$(jq -r .path changed | head -1):bad_signature :bad_seal" changed
  done
  for edit in '.roots = []' '.roots = [{dir: "docs"}]' '.count = 3' '.sha256 |= "0" * 64' \
    '.seal = "seal-only"' '.alg = "falcon-1024"' 'del(.sig_b64)' '.key = "alice"'; do
    jq -c "if .seal then $edit else . end" sigs >changed
    gives 1 ":bad_seal" changed
  done
}

@test "a stripped or exchanged signature fails its own file" {
  jq -c 'if .path == "b" then del(.sig_b64, .key) else . end' sigs >changed
  gives 1 "a:valid b:bad_signature docs/c:valid docs/old/d:valid" changed
  jq -sc '.[0].sig_b64 = .[1].sig_b64 | .[]' sigs >changed
  gives 1 "a:bad_signature" changed --failures-only
  make_key bob
  { gpusign sign-files -k bob -C tree a | sed 1q && sed 1d sigs; } >changed
  gives 1 "a:untrusted_key" changed --failures-only
  gives 1 "a:bad_signature" changed --failures-only -k bob
}

@test "a list that is cut anywhere gives no valid verdict" {
  local size cut
  size=$(stat -c %s sigs)
  for cut in $(seq 0 263 $((size - 2))) $((size - 2)); do
    run gpusign verify-files -k alice -C tree --allow-empty - < <(head -c "$cut" sigs)
    [[ $status == [12] && $output != *'"valid"'* ]]
  done
  sign_tree -o sigs.zst
  truncate -s -1 sigs.zst
  gives 2 ":malformed :bad_seal" sigs.zst
}

@test "a newer version, a manifest, an extra field and a false readable path are refused" {
  jq -c '.v = 3' sigs >changed
  gives 2 ":unsupported :bad_seal" changed
  [[ $stderr == *"has version 3, and this gpusign reads versions 1 to 2"* ]]
  echo '{"msg":"x"}' >changed
  gives 2 ":malformed :bad_seal" changed
  [[ $stderr == *"not a list that sign-files wrote"* ]]
  sed '2s/{/{"approved":true,/' sigs >changed
  gives 2 ":malformed :bad_seal" changed
  [[ $stderr == *"changed:2: "* ]]
  sed '1s/"path":"a"/"path":"other","path_hex":"61"/' sigs >changed
  gives 2 ":malformed :bad_seal" changed
}

@test "ordinary rewritings of a list verify" {
  local filter
  for filter in 'jq -S .' 'jq -s .' 'sed s/$/\r/;G' 'iconv -t UTF-16' 'head -c -1' 'zstd -q' \
    'jq -c .sha256|=ascii_upcase'; do
    $filter <sigs >rewritten
    gives 0 "a:valid b:valid docs/c:valid docs/old/d:valid" - <rewritten
  done
}

@test "only a trusted key's list counts" {
  make_key bob
  gpusign sign-files -k bob -C tree -o bobs
  gives 1 ":untrusted_key" bobs
  gives 0 "" bobs -k bob --failures-only
  gpusign verify-files -C tree bobs
  gpusign keys remove bob
  run -2 gpusign verify-files -C tree bobs
  [[ $output == *'"unknown_key"'* && $output != *'"valid"'* ]]
}
