#!/usr/bin/env bats
# --shard and merge, on file sets.
# shellcheck disable=SC2154,SC2016 # `run` and run_shards set variables; jq has its own.

load helpers
load files
load shards

setup() {
  files_setup
  touch tree/{a-1,a.b,docs.txt,z}
  sign=(sign-files -k alice -C tree)
}

unsigned() {
  jq -c 'del(.sig_b64)' "$@"
}

@test "merged shards are the whole list, under one seal" {
  ln -s a tree/link
  local count mode
  for mode in "" --seal-only; do
    sign_tree -o whole ${mode:+"$mode"}
    for count in 1 3 12; do
      run_shards "$count" "${sign[@]}" ${mode:+"$mode"}
      gpusign merge parts/* -o SIGS.zst
      diff <(unsigned whole) <(zstd -dc SIGS.zst | unsigned)
      gpusign verify-files -k alice -C tree SIGS.zst
    done
  done
}

@test "paths, a list of names and its errors are divided too" {
  printf '%s\n' docs ../outside a gone z >names
  run -2 sign_tree --files-from names -o whole --report whole.json
  feed=names run_shards 3 "${sign[@]}" --files-from -
  run -2 gpusign merge parts/* -o SIGS --report merged.json
  diff <(unsigned whole) <(unsigned SIGS)
  diff <(jq .reasons whole.json) <(jq .reasons merged.json)
}

@test "one shard is never a whole set, even the only one" {
  run_shards 1 "${sign[@]}"
  gives 1 :bad_seal parts/1
  [[ $output == *"gpusign merge"* ]]
  jq -c 'del(.gpusign_shard), (.gpusign_shard.list // empty)' parts/1 >posing
  gives 1 :bad_seal posing
  [[ $output == *"signature is bad"* ]]
}

@test "a shard or a file that is dropped is detected, before merging and after" {
  run_shards 3 "${sign[@]}"
  refuses "shard 2/3 is missing" gpusign merge parts/{1,3} -o SIGS
  refuses "fails its checksum" gpusign merge parts/{1,3} <(sed 1d parts/2) -o SIGS
  gpusign merge parts/* -o SIGS
  gives 1 :bad_seal <(sed 4d SIGS)
}

@test "merge takes the signer's key from the keyring or from -k, and no other" {
  run_shards 2 "${sign[@]}"
  make_key bob
  refuses "only that may seal them" gpusign merge parts/* -k bob -o SIGS
  refuses "always JSONL" gpusign merge parts/* --format archive -o SIGS
  (umask 077 && gpusign keys export alice --private >alice.pem)
  refuses "give it with -k" gpusign merge parts/* --keyring none -o SIGS
  refuses "it is also the key" gpusign merge parts/* -k alice.pem -o alice.pem
  gpusign merge parts/* --keyring none -k alice.pem -o SIGS
  gpusign verify-files -k alice -C tree SIGS
}

@test "shards of another tree are foreign, even with the same names and sizes" {
  run_shards 2 "${sign[@]}"
  echo ONE >tree/a
  sign_tree --shard 2/2 -o odd
  refuses "it had other input" gpusign merge parts/1 odd
  echo one >tree/a
  touch tree/new
  sign_tree --shard 2/2 -o odd
  refuses "it had other input" gpusign merge parts/1 odd
  rm tree/new
  cp -r tree copy
  gpusign sign-files -k alice -C copy --shard 2/2 -o elsewhere
  gpusign merge parts/1 elsewhere -o SIGS
}

@test "a change of size makes a shard foreign, also in a file that is not sampled" {
  seq 1000 | split -l 1 -a 3 -d - tree/f
  run_shards 2 "${sign[@]}"
  local name
  for name in f998 f999; do
    cp "tree/$name" kept
    echo more >>"tree/$name"
    sign_tree --shard 2/2 -o odd
    refuses "it had other input" gpusign merge parts/1 odd
    cp kept "tree/$name"
  done
}

@test "merge replaces no file that the shards signed, not even an earlier list" {
  run_shards 2 "${sign[@]}"
  refuses "the shards signed it" gpusign merge parts/* -o tree/a
  refuses "the shards signed it" gpusign merge parts/* -o SIGS --report tree/docs/c
  gpusign merge parts/* -o tree/SIGS
  gpusign merge parts/* -o tree/SIGS
  run_shards 2 "${sign[@]}"
  refuses "the shards signed it" gpusign merge parts/* -o tree/SIGS
  gpusign verify-files -k alice -C tree tree/SIGS
}

@test "a shard's output may not lie where the others would walk" {
  refuses "write it outside the tree" sign_tree --shard 1/2 -o tree/part
  sign_tree -o SIGS
  refuses "write it outside the tree" gpusign verify-files -C tree SIGS --shard 1/2 -o tree/part
}

@test "detached shards write each signature once, and their list covers them all" {
  run_shards 5 "${sign[@]}" --detached
  gpusign merge parts/* -o SIGS
  [[ $(find tree -name '*.sig' | wc -l) == 8 && $(wc -l <SIGS) == 17 ]]
  gpusign verify-files -k alice -C tree SIGS
  gpusign verify-files -k alice -C tree --detached

  find tree -name '*.sig' -delete
  local index
  for index in 3 1 2; do sign_tree --detached --shard "$index/3" >"$index"; done
  run -0 --separate-stderr gpusign merge 1 2 3
  [[ -z $output && $stderr == *"8 files: 8 signed"* ]]
  gpusign verify-files -k alice -C tree --detached

  rm tree/a tree/b.sig
  echo more >>tree/z
  merges_alike "2 11" verify-files -k alice -C tree --detached
}

@test "--detached passes over a temporary file, with shards and without" {
  echo left >tree/.gpusign-0123456789abcdef.tmp
  sign_tree --detached -o WHOLE
  run_shards 2 "${sign[@]}" --detached
  gpusign merge parts/* -o SIGS
  [[ $(jq .path SIGS) == "$(jq .path WHOLE)" && ! -e tree/.gpusign-0123456789abcdef.tmp.sig ]]
}

@test "merged verdicts on a tree are those of the whole job" {
  sign_tree -o SIGS
  zstd -q SIGS
  merges_alike 2 verify-files -C tree SIGS
  rm tree/b
  touch tree/{0,docs/new,zz}
  echo more >>tree/z
  merges_alike "3 12" verify-files -C tree SIGS
  merges_alike 4 verify-files -C tree SIGS.zst --failures-only
  merges_alike 3 verify-files -C tree SIGS docs nowhere --allow-added
  feed=SIGS merges_alike 3 verify-files -C tree -
}

@test "a shard checks only its own files" {
  sign_tree -o SIGS
  echo more >>tree/z
  gives 0 "a:valid a-1:valid a.b:valid b:valid docs/c:valid" SIGS --shard 1/2
}

@test "every shard fails on a bad list, and the verdicts on it come once" {
  sign_tree -o SIGS
  sed '2s/"size":0/"size":1/' SIGS >edited
  merges_alike 3 verify-files -C tree edited
  run -1 --separate-stderr gpusign verify-files -C tree edited --shard 1/3
  [[ $output != *verdict* && $stderr == *"not the ones that were sealed"* ]]
  tac SIGS | sed 1d >unsorted
  merges_alike 3 verify-files -C tree unsorted
}

@test "merge refuses if only some shards rejected the list" {
  sign_tree -o SIGS
  echo tampered >tree/a
  run -2 gpusign verify-files -C tree SIGS --keyring none --shard 1/2 -o first
  gpusign verify-files -C tree SIGS --shard 2/2 -o second
  refuses "(shard 1/2) failed where others did not: the list is rejected as unknown_key" \
    gpusign merge first second -o out
  [[ ! -e out ]]
}

@test "a directory that every shard fails to list counts once; that only one does, never passes" {
  require_modes
  sign_tree -o SIGS
  gpusign verify-files -C tree SIGS --shard 1/2 -o first
  chmod 100 tree/docs
  run -2 unprivileged gpusign verify-files -C tree SIGS -o whole
  run -2 unprivileged gpusign verify-files -C tree SIGS --shard 2/2 -o second
  refuses 'cannot read "docs"' gpusign merge first second
  run -2 unprivileged gpusign verify-files -C tree SIGS --shard 1/2 -o first
  chmod 700 tree/docs
  run -2 gpusign merge first second -o merged
  cmp whole merged
}

@test "merge keeps an earlier list from an incomplete one, unless it is forced" {
  sign_tree -o SIGS
  cp SIGS good
  mkfifo tree/fifo
  run_shards 2 "${sign[@]}"
  run -2 gpusign merge parts/* -o SIGS
  cmp SIGS good
  run -2 gpusign merge parts/* -o SIGS --force
  run ! cmp SIGS good
}
