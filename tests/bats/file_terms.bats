#!/usr/bin/env bats
# What a list of version 2 signs beside its files: digests, exclusions, modes, links and its label.
# shellcheck disable=SC2154 # `run` sets stderr.

load helpers
load files

setup() {
  files_setup
}

# Sizes on both sides of each block, of each level for either hash, and of what is read at once.
make_sizes() {
  local size step
  mkdir sizes
  head -c $((67108864 + 4097)) /dev/urandom >noise
  for size in 1 4096 8192 131072 262144 524288 7864320 15728640 16777216 "$@"; do
    for step in -1 0 1; do head -c $((size + step)) noise >"sizes/$((size + step))"; done
  done
}

# same_as TOOL DIGEST OPTION...: the tool prints "NAME:DIGEST PATH" or "DIGEST  PATH" for each file.
same_as() {
  gpusign sign-files -k alice -C sizes --seal-only --quiet --digest "$2" "${@:3}" -o sigs
  diff <(jq -r --arg name "$2" 'select(.path) | .[$name] + " " + .path' sigs | sort) \
    <(cd sizes && $1 ./* | sed -E 's/^sha[0-9]+://; s| +\./| |' | sort)
}

# check_verity OPTION...
check_verity() {
  command -v fsverity >/dev/null || lacking "fsverity is missing"
  same_as "fsverity digest --hash-alg=sha256" fsverity-sha256 "$@"
  same_as "fsverity digest --hash-alg=sha512" fsverity-sha512 "$@"
  gpusign verify-files -k alice -C sizes sigs "$@" --failures-only
}

@test "digests are those of fsverity and sha512sum, on every instruction set" {
  make_sizes 67108864
  local set
  for set in scalar avx2 avx512 neon; do
    export GPUSIGN_ISA=$set
    gpusign devices &>/dev/null || continue
    check_verity --backend cpu
    same_as sha512sum sha512 --backend cpu --threads 1
  done
  unset GPUSIGN_ISA
  same_as sha256sum sha256
  printf x | dd of=sizes/16777217 bs=1 seek=9000000 conv=notrunc status=none
  same_as sha512sum sha512
}

@test "digests are those of fsverity on the GPU" {
  require_gpu
  make_sizes 67108864
  check_verity --backend gpu
}

@test "a change anywhere in a large file shows in its tree of hashes" {
  head -c 20000000 /dev/zero >tree/a
  ln -s a tree/link
  sign_tree --digest fsverity-sha512 -o sigs
  gives 0 "" sigs --failures-only
  local at
  for at in 0 9000000 19999999; do
    printf x | dd of=tree/a bs=1 seek=$at conv=notrunc status=none
    gives 1 "a:modified" sigs --failures-only
    printf '\0' | dd of=tree/a bs=1 seek=$at conv=notrunc status=none
  done
}

@test "vector lanes give way to a low limit on open files" {
  (cd tree && head -c 60M /dev/zero | split -b 200K)
  (ulimit -n 64 && sign_tree --digest sha512 --threads 8 --seal-only -o sigs)
  gives 0 "" sigs --failures-only
}

@test "only an option that needs it makes version 2, and a weak digest is warned of" {
  [[ $(sign_tree --digest sha256 | jq .v | sort -u) == 1 ]]
  local option
  for option in --digest=sha512 --exclude=x --modes --follow-links --label=x --serial=0 --expires=2100-01-01; do
    [[ $(sign_tree "$option" 2>said | jq .v | sort -u) == 2 && ! -s said ]]
  done
  make_key strong ml-dsa-65
  run -0 --separate-stderr gpusign sign-files -k strong -C tree --quiet --digest fsverity-sha256
  [[ $stderr == *"warning: fsverity-sha256 resists collisions less"* ]]
}

@test "exclusions leave out what git ignores" {
  command -v git >/dev/null || lacking "git is missing"
  mkdir -p tree/{build/sub,src/build,src/x/y,cache,docs/cache.d}
  touch tree/{build/out,build/sub/x.o,src/build/in,src/x/y/z.tmp,src/z.tmp,src/cache,cache/q,x.o,.o,src/a.pyc}
  git init --quiet --bare repository
  local glob
  for glob in '*.o' /build build build/ cache/ src/build '/*.o' 'src/**/*.tmp' '**/y' 'src/**' 'src/*' \
    '*.py[co]' '?' '/docs/*/' '**' 's**c' '\a'; do
    echo "$glob"
    diff <(sign_tree --exclude "$glob" --allow-empty | jq -r '.path // empty' | sort) \
      <(git --git-dir repository --work-tree tree ls-files --others --exclude "$glob" | sort)
  done
  for glob in '!a' ./a ../a a//b /; do refuses "--exclude" sign_tree --exclude "$glob"; done
}

@test "the verifier passes over what is excluded, and nothing else" {
  sign_tree --exclude /.git --exclude '*.log' . docs/old -o sigs
  mkdir -p tree/.git tree/docs/.git
  touch tree/.git/HEAD tree/docs/run.log
  gives 0 "" sigs . --failures-only
  gives 1 ".git/HEAD:added" sigs .git
  touch tree/docs/.git/HEAD
  gives 1 "docs/.git/HEAD:added" sigs --failures-only
  [[ $(sign_tree --exclude .git a .git/HEAD docs/.git | paths_of -) == a ]]
}

@test "a removed exclusion, a changed label and every other edit of the terms break the seal" {
  sign_tree --exclude /.git --label tool --serial 7 --expires 2100-01-01 --modes -o sigs
  local edit
  for edit in 'del(.exclude)' '.exclude += [{glob: "*"}]' '.exclude[0].glob = "docs"' '.label = "other"' \
    'del(.label)' '.serial = 8' 'del(.serial)' '.expires = "2200-01-01T00:00:00Z"' 'del(.expires)' \
    'del(.modes)' '.follow_links = true' '.digest = "fsverity-sha256"' '.entry_key |= "0" * 64'; do
    jq -c "if .seal then $edit else . end" sigs >changed
    gives 1 ":bad_seal" changed
  done
  for edit in '.mode = "0777"' 'del(.mode)' 'del(.size)'; do
    jq -c "if .path == \"a\" then $edit else . end" sigs >changed
    gives 1 "a:bad_signature :bad_seal" changed
  done
}

@test "version 2 cannot be passed off as version 1" {
  sign_tree --seal-only --digest sha512 --serial 7 -o sigs
  jq -c '.v = 1' sigs >changed
  gives 2 ":malformed :bad_seal" changed
  local terms='del(.digest, .serial)'
  for edit in ".v = 1 | $terms" "if .seal then .v = 1 | $terms else . end" 'if .seal then . else .v = 1 end'; do
    jq -c "$edit" sigs >changed
    gives 1 ":bad_seal" changed
  done
}

@test "a label, a serial and an expiry are demanded, and reported" {
  sign_tree --label $'tool\e[2J' --serial 7 --expires 2030-01-31 -o sigs
  gives 0 "" sigs --failures-only --label $'tool\e[2J' --min-serial 7 --at 2030-01-31 --report report
  [[ $stderr == *"; sealed by alice ("*'); label "tool'*'", serial 7, expires 2030-01-31T00:00:00Z' ]]
  [[ $stderr != *$'\e'* ]]
  jq -e --arg key "$(fingerprint_of alice)" '.serial == 7 and .label == "tool\u001b[2J" and
    .signers == [{key: $key, alg: "falcon-512", name: "alice"}]' report
  gives 1 ":wrong_label" sigs --label tool --at 2030-01-01
  gives 1 ":stale" sigs --min-serial 8 --at 2030-01-01
  gives 1 ":stale" sigs --at 2030-01-31T00:00:01Z
  sign_tree --expires 2020-01-01 -o sigs
  gives 1 ":stale" sigs
  sign_tree -o sigs
  gives 1 ":wrong_label" sigs --label tool
  gives 1 ":stale" sigs --min-serial 0
}

@test "with modes, a changed bit or directory shows" {
  mkdir tree/empty
  sign_tree --modes -o sigs
  [[ $(paths_of sigs) == "a b docs docs/c docs/old docs/old/d empty" ]]
  gives 0 "" sigs --failures-only
  chmod u+x tree/a
  chmod o+t tree/docs
  rmdir tree/empty
  mkdir tree/new
  gives 1 "a:modified docs:modified empty:missing new:added" sigs --failures-only
  touch tree/empty
  gives 1 "empty:modified" sigs empty
}

@test "followed links sign what they lead to, and the verifier must allow that" {
  mkdir -p blobs/inner
  echo weights >blobs/1
  echo more >blobs/inner/2
  ln -s ../blobs/1 tree/model
  ln -s ../blobs/inner tree/extra
  run -0 sign_tree --follow-links -o sigs
  [[ -z $output && $(jq -r 'select(.path == "model" or .path == "extra/2").size' sigs | xargs) == "5 8" ]]
  gives 2 ":unsupported" sigs
  [[ $stderr == *--follow-links* ]]
  gives 0 "" sigs --follow-links --failures-only
  mv sigs blobs/list
  ln -s ../blobs/list tree/SIGS
  gives 0 "" tree/SIGS . --follow-links --failures-only
  rm tree/SIGS
  mv blobs/list sigs
  cp -rL tree copy
  gpusign verify-files -k alice -C copy sigs --follow-links
  echo other >blobs/inner/2
  rm blobs/1
  ln -s nowhere tree/zero
  gives 1 "extra/2:modified model:missing zero:added" sigs --follow-links --failures-only
}

@test "links that loop, lead nowhere or multiply are errors, and the rest is signed" {
  ln -s .. tree/docs/up
  ln -s self tree/self
  ln -s nowhere tree/void
  run -2 sign_tree --follow-links -o sigs
  [[ ${#lines[@]} == 3 && $output == *"leads back to a directory"*"leads nowhere"* ]]
  [[ $(paths_of sigs) == "a b docs/c docs/old/d" ]]
  for level in {0..39}; do
    mkdir -p "maze/$level"
    ln -s "../$((level + 1))" "maze/$level/a"
    ln -s "../$((level + 1))" "maze/$level/b"
  done
  mkdir maze/40
  run -2 timeout 60 gpusign sign-files -k alice -C maze/0 --follow-links
  [[ $output == *"limit of 256 paths"* ]]
}

@test "a followed link does not sign the passphrase" {
  echo secret >passphrase
  gpusign keygen locked --encrypt --passphrase-file passphrase
  ln -s ../passphrase tree/leak
  run -2 gpusign sign-files -k locked --passphrase-file passphrase -C tree --follow-links -o sigs
  [[ $output == *"it holds the passphrase"* && $(paths_of sigs) != *leak* ]]
}
