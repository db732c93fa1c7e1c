#!/usr/bin/env bats
# sign-files and verify-files on trees.
# shellcheck disable=SC2154 # `run` sets stderr and stderr_lines.

load helpers
load files

ALL_VALID="a:valid b:valid docs/c:valid docs/old/d:valid"

setup() {
  files_setup
}

teardown() {
  [[ -z ${writer:-} ]] || kill "$writer" 2>/dev/null || true
}

# many_files COUNT: in tree/many, a hundred to a directory.
many_files() {
  local i
  for ((i = 0; i < $1 / 100; ++i)); do
    mkdir -p "tree/many/$i"
    seq $((100 * i)) $((100 * i + 99)) | split -l 1 - "tree/many/$i/"
  done
}

@test "a tree signs and verifies, with its summary and report" {
  run -0 --separate-stderr env -C tree gpusign sign-files -k alice -o ../sigs --report ../report
  [[ -z $output && $stderr == "gpusign: 4 files: 4 signed, 0 errors; cpu, "*" files/s" ]]
  jq -e '.command == "sign-files" and .records == 4 and .exit_status == 0' report
  [[ $(jq -r 'select(.path == "docs/c").sha256' sigs) == $(sha256sum <tree/docs/c | cut -c1-64) ]]
  gives 0 "$ALL_VALID" sigs --quiet
  [[ ${lines[2]} == '{"path":"docs/c","n":3,"verdict":"valid"}' && -z $stderr ]]
}

@test "each modified, missing and added file is named, with or without its own signature" {
  sign_tree -o sigs
  sign_tree --seal-only -o sealed
  [[ $(grep -c sig_b64 sigs) == 5 && $(grep -c sig_b64 sealed) == 1 ]]
  echo ONE >tree/a
  rm -r tree/b tree/docs/old
  mkdir -p tree/b tree/docs/empty
  touch tree/b/inner tree/.hidden tree/docs/z
  local list
  for list in sigs sealed; do
    gives 1 ".hidden:added a:modified b:modified b/inner:added docs/c:valid docs/old/d:missing \
docs/z:added" $list --report report
    jq -e '.reasons == {modified: 2, missing: 1, added: 3} and .exit_status == 1' report
    gives 1 "a:modified b:modified docs/old/d:missing" $list --allow-added --failures-only
  done
}

@test "a subset is checked alone, and a PATH that was not signed does not pass" {
  sign_tree -o sigs
  echo changed >tree/a
  touch tree/new
  gives 0 "b:valid docs/c:valid docs/old/d:valid" sigs ./docs/ b docs/old "$PWD/tree/b"
  touch tree/docs/new
  gives 1 "docs/new:added" sigs docs --failures-only
  gives 0 "" sigs docs --failures-only --allow-added
  gives 1 "b:valid doc:missing new:added" sigs b new doc --allow-added
  gives 1 "docs/new:added docs/typo:missing" sigs docs docs/typo --failures-only
}

@test "paths come in one order, once each, and only directories are roots" {
  touch tree/docs.txt tree/docs-2 tree/B
  sign_tree docs.txt ./docs//old/ docs-2 docs docs/c B a a -o sigs
  [[ $(paths_of sigs) == "B a docs/c docs/old/d docs-2 docs.txt" ]]
  tail -1 sigs | jq -e '.roots == [{dir: "docs"}] and .count == 6'
  touch tree/docs/new tree/new
  gives 1 "docs/new:added" sigs --failures-only
}

@test "--files-from takes what find prints, and a list as people save it" {
  sign_tree --seal-only | sed 's/"sig_b64.*//' >whole
  (cd tree && find . -print0) | sign_tree --seal-only --files-from - -0 | sed 's/"sig_b64.*//' |
    cmp - whole
  printf './b\n\ndocs/old\na\nb' >names
  local filter
  for filter in cat 'sed s/$/\r/' 'sed 1s/^/\xef\xbb\xbf/' 'iconv -t UTF-16' 'zstd -q'; do
    $filter <names >list
    sign_tree --files-from list -o sigs
    gives 0 "a:valid b:valid docs/old/d:valid" sigs
  done
  refuses "use -0" sign_tree --files-from <(printf 'a\0b\0')
  refuses "leave out -0" sign_tree --files-from <(printf 'a\nb\n') -0
  refuses "gzip" sign_tree --files-from <(gzip <names)
  refuses "limit of 64 KiB" sign_tree --files-from <(tr '\0' x </dev/zero)
  refuses "--files-from" sign_tree -0
}

@test "odd names survive exactly, and forge nothing" {
  rm -r tree/*
  local name names=($'new\nline' 'back\slash' -dash $'\xff\xfe' $'\xff\xfd' $'\e[31m' $'cr\r' ' '
    $'c1\xc2\x9b' $'bidi\xe2\x80\xae' $'del\x7f' $'x"}\n{"path":"forged"}' '[a,b]' é)
  for name in "${names[@]}"; do
    mkdir "tree/$name"
    echo x >"tree/$name/$name"
  done
  sign_tree -o sigs -- "${names[@]}"
  printf '%s\0' "${names[@]}" | sign_tree --files-from - -0 -o listed
  cmp <(sed 's/"sig_b64.*//' sigs) <(sed 's/"sig_b64.*//' listed)
  gpusign verify-files -k alice -C tree sigs -o verdicts
  [[ $(wc -l <verdicts) == "${#names[@]}" ]]
  {
    jq -j 'select(.path_hex | not) | .path, "\u0000"' verdicts
    jq -j '.path_hex // empty | . + "00"' verdicts | from_hex
  } | LC_ALL=C sort -z | cmp - <(find tree -type f -printf '%P\0' | LC_ALL=C sort -z)
  gives 0 "-dash/-dash:valid" sigs -- -dash

  echo y >tree/$'\xff\xfd/\xff\xfd'
  run -1 --separate-stderr gpusign verify-files -k alice -C tree sigs --failures-only --quiet
  [[ $(jq -r .path_hex <<<"$output") == fffd2ffffd ]]
  for name in "${names[@]}"; do mkfifo "tree/$name/fifo"; done
  sign_tree 2>errors >/dev/null || true
  [[ $(wc -l <errors) == "${#names[@]}" ]]
  run -1 env LC_ALL=C grep -aP '[\x00-\x09\x0b-\x1f\x7f\xff]|\xc2\x9b|\xe2\x80\xae' sigs verdicts errors
}

@test "a link is signed as its target text, and never followed" {
  mkdir outside
  echo secret >outside/file
  ln -s ../outside tree/to-dir
  ln -s nowhere tree/dangling
  ln -s ../outside/file tree/to-file
  sign_tree -o sigs
  [[ $(paths_of sigs) == "a b dangling docs/c docs/old/d to-dir to-file" ]]
  echo changed >outside/file
  gives 0 "" sigs --failures-only

  ln -sfn ../outside/ tree/to-dir
  rm tree/dangling
  printf nowhere >tree/dangling
  mv tree/a tree/docs outside
  ln -s ../outside/a ../outside/docs tree
  gives 1 "a:modified b:valid dangling:modified docs:added docs/c:missing docs/old/d:missing \
to-dir:modified to-file:valid" sigs
  gives 1 "docs/c:missing" sigs docs/c --allow-added
}

@test "no path reaches outside the root" {
  mkdir outside tree-2
  touch outside/file tree-2/file
  ln -s ../outside tree/link
  ln -s tree alias
  sign_tree -o sigs "$PWD/tree/a" "$PWD/alias/b"
  [[ $(paths_of sigs) == "a b" ]]
  local path
  for path in ../outside/file "$PWD/outside/file" "$PWD/tree-2/file" "$PWD/tree/../outside"; do
    refuses "beneath the root" sign_tree "$path"
    refuses "beneath the root" gpusign verify-files -k alice -C tree sigs "$path"
  done
  refuses "links are not followed" sign_tree link/file
  run -2 sign_tree --files-from <(printf '%s\n' ../outside/file link/file docs docs/typo) -o sigs \
    --force
  [[ ${#lines[@]} == 3 && $(paths_of sigs) == "docs/c docs/old/d" ]]
}

@test "FIFOs and devices are each reported, and never opened" {
  sign_tree -o before
  rm tree/b
  mkfifo tree/b tree/fifo{10..39}
  { : >tree/b && touch opened; } 3>&- &
  writer=$!
  run -2 sign_tree -o sigs
  [[ ${#lines[@]} == 31 && ${lines[0]} == *'"b": it is a FIFO'* ]]
  rm tree/fifo*
  gives 1 "b:added" sigs --failures-only
  gives 1 "b:modified" before --failures-only --allow-added
  run -2 sign_tree --detached b
  [[ ! -e opened ]]
  run -2 gpusign sign-files -k alice -C /dev null
  [[ $output == *"a device"* ]]
}

@test "an unreadable file or directory is an error for itself alone" {
  require_modes
  sign_tree -o sigs
  chmod 0 tree/a tree/docs/old
  run -2 unprivileged gpusign sign-files -k alice -C tree -o partial
  [[ ${lines[0]} == *'"a": Permission denied' && ${lines[1]} == *'"docs/old": Permission denied' ]]
  run -2 unprivileged gpusign verify-files -k alice -C tree sigs -o verdicts
  chmod 755 tree/a tree/docs/old
  [[ $(jq -rs 'map(.reason // .path) | join(" ")' verdicts) == \
    "unreadable b docs/c unreadable unreadable" ]]
  gives 1 "a:added b:valid docs/c:valid docs/old/d:added" partial
}

@test "a file that changes while it is read is an error for itself alone" {
  truncate -s 400M tree/big
  sign_tree -o before
  # The content and size stay the same, so only the change itself can be noticed.
  bash -c 'while :; do printf "\0" 1<>tree/big; : >begun; done' 3>&- &
  writer=$!
  until [[ -e begun ]]; do sleep 0.01; done
  run -2 sign_tree -o sigs
  [[ $output == *'"big": it changed while it was read' ]]
  gives 0 "$ALL_VALID" sigs --allow-added
  gives 2 "big:unreadable" before --failures-only
}

@test "the list, the verdicts and the report may lie inside the tree" {
  for _ in first again; do
    sign_tree -o tree/docs/SIGS.zst --report tree/report
    gives 0 "$ALL_VALID" tree/docs/SIGS.zst --report tree/report
  done
  zstd -tq tree/docs/SIGS.zst
  rm tree/docs/SIGS.zst tree/report
  sign_tree >tree/SIGS
  gives 0 "$ALL_VALID" - <tree/SIGS
  (cd tree && find . -type f | gpusign sign-files -k alice --files-from - -o SIGS)
  gives 0 "$ALL_VALID" tree/SIGS .
  sign_tree -o tree/SIGS
  gpusign verify-files -k alice -C tree tree/SIGS --failures-only -o tree/verdicts.zst
  [[ $(zstd -dc tree/verdicts.zst && echo end) == end ]]
  ln tree/SIGS tree/twin
  gives 1 "twin:added verdicts.zst:added" tree/SIGS --failures-only
}

@test "an output never replaces an input or a key, and a refused run changes nothing" {
  sign_tree -o sigs
  cp sigs kept
  ln -s tree/a alias
  echo a >list
  refuses "also an input" sign_tree -o tree/a
  refuses "also an input" sign_tree a --report alias
  refuses "the input list" sign_tree --files-from list -o list
  refuses "keyring" sign_tree -o "$GPUSIGN_KEYRING/alice.key"
  refuses '"typo": No such file' sign_tree a typo -o sigs
  refuses "the input sigs" gpusign verify-files -k alice -C tree sigs -o sigs
  refuses "a signed file" gpusign verify-files -k alice -C tree sigs -o tree/b
  refuses "SIGS is required" gpusign verify-files -k alice
  cmp sigs kept
  gives 0 "$ALL_VALID" sigs
  run -3 sign_tree -o /dev/full
}

@test "no files is an error without --allow-empty" {
  refuses "no files in <stdin>" sign_tree --files-from - </dev/null
  rm -r tree/*
  refuses "no files" sign_tree -o sigs
  [[ ! -e sigs ]]
  sign_tree --allow-empty -o sigs
  refuses "no files in sigs" gpusign verify-files -k alice -C tree sigs
  gives 0 "" sigs --allow-empty
  touch tree/new
  gives 1 "new:added" sigs --allow-empty
}

@test "thousands of files give one list and one set of verdicts on any number of threads" {
  many_files 2500
  sign_tree --threads 7 --backend cpu -o sigs
  cmp <(jq -c 'del(.key, .sig_b64, .seal)' sigs) \
    <(sign_tree --threads 1 --seal-only | jq -c 'del(.key, .sig_b64, .seal)')
  echo changed >tree/many/12/aa
  rm tree/many/9/ab
  run -1 gpusign verify-files -k alice -C tree sigs --threads 1 -o one
  run -1 gpusign verify-files -k alice -C tree sigs --threads 7 -o seven
  cmp one seven
  jq -se 'map(.n) == [range(1; 2505)] and map(select(.reason).path) == ["many/12/aa", "many/9/ab"]' one
  sed '2400s/"size"/"sise"/' sigs >broken
  gives 2 ":malformed :bad_seal" broken
  [[ $stderr == *"broken:2400: "* ]]
}

@test "paths longer than PATH_MAX work, and a list too large for memory goes through TMPDIR" {
  (
    cd tree
    for _ in {1..60}; do
      mkdir "$(printf %0250d 0)" && cd -P "$(printf %0250d 0)" 2>/dev/null
    done
    seq 2400 | xargs touch
  )
  (ulimit -n 64 && sign_tree --seal-only --threads 2 -o sigs)
  echo changed >tree/docs/c
  mkdir spool
  TMPDIR=$PWD/spool gives 1 "docs/c:modified" sigs --failures-only
  [[ $stderr == *"2403 valid"* && -z $(ls -A spool) ]]
  TMPDIR=$PWD/absent gives 3 "" sigs
}

@test "each scheme signs a tree with the hash of its category" {
  local name category
  while read -r name category; do
    make_key "$name" "$name"
    gpusign sign-files -k "$name" -C tree -o sigs
    jq -se "all(has(\"sha$((category <= 2 ? 256 : 512))\"))" sigs
    gives 0 "$ALL_VALID" sigs -k "$name"
  done <<<$'falcon-padded-512 1\nml-dsa-44 2\nml-dsa-65 3\ndilithium5 5'
}

@test "the card and the CPU agree on a tree" {
  require_gpu
  many_files 5000
  sign_tree --backend gpu -o gpu --report report
  jq -e '.backend == "gpu"' report
  gives 0 "" gpu --backend cpu --failures-only
  sign_tree --backend cpu | jq -sc '.[0].sig_b64 = .[1].sig_b64 | .[]' >altered
  gives 1 "a:bad_signature" altered --backend gpu --failures-only
  head -c 300000 /dev/urandom >tree/docs/large
  sign_tree --backend gpu --detached docs
  gives 0 "" --detached docs --backend cpu --failures-only
  gives 0 "" --detached docs --backend gpu --failures-only
}

@test "the release recipe makes no key, and with one runs twice" {
  run -2 "$BATS_TEST_DIRNAME/../../samples/sign-release.sh" tree
  [[ $output == *"keygen release -a ml-dsa-65" && ! -e release.pem ]]
  make_key release ml-dsa-65
  for _ in first again; do
    run -0 "$BATS_TEST_DIRNAME/../../samples/sign-release.sh" tree
    [[ $output == *"4 files: 4 valid"* ]]
  done
  echo changed >tree/a
  run -1 gpusign verify-files -k release.pem -C tree tree/SIGS.jsonl
}
