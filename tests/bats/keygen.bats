#!/usr/bin/env bats
# shellcheck disable=SC2154 # `run` sets stderr.

load helpers

setup() {
  common_setup
  seed=000102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f
}

keyring_files() {
  find "$GPUSIGN_KEYRING" -mindepth 1 ! -name .lock -printf '%f\n' | sort | xargs
}

@test "keygen prints the SHA-256 of the raw public key, the algorithm and the name" {
  run -0 --separate-stderr gpusign keygen alice
  [[ $output == "$(gpusign keys export alice --raw | sha256sum | cut -c1-64)  falcon-512  alice" ]]
  [[ $stderr == "gpusign: made 1 falcon-512 key in $GPUSIGN_KEYRING" ]]
}

@test "keygen keeps the keyring and the private key from others, whatever the umask" {
  umask 000
  gpusign keygen alice
  [[ $(keyring_files) == "alice.key alice.pub" ]]
  [[ $(stat -c %a "$GPUSIGN_KEYRING"{,/alice.key,/alice.pub} | xargs) == "700 600 644" ]]
}

@test "keygen makes every Falcon key with its standard sizes" {
  while read -r alg public private; do
    make_key "$alg" "$alg"
    [[ $(gpusign keys show "$alg" --json | jq -r .alg) == "$alg" ]]
    [[ $(gpusign keys export "$alg" --raw | wc -c) == "$public" ]]
    [[ $(gpusign keys export "$alg" --raw --private | wc -c) == "$private" ]]
  done <<EOF
falcon-512 897 1281
falcon-1024 1793 2305
falcon-padded-512 897 1281
falcon-padded-1024 1793 2305
EOF
}

@test "keygen needs --allow-research for an algorithm with no standard, even to reuse a key" {
  for alg in mitaka-512 mitaka-1024 antrag-512 antrag-1024; do
    refuses "no standard" gpusign keygen "$alg" -a "$alg"
    [[ $stderr == *--allow-research* && ! -e $GPUSIGN_KEYRING/$alg.pub ]]
    gpusign keygen "$alg" -a "$alg" --allow-research
    echo '{"msg":"m"}' | gpusign sign -k "$alg" | gpusign verify -k "$alg"
  done
  refuses "102 bits" gpusign keygen mitaka-512 -a mitaka-512
}

@test "keygen -n fills the gaps in a run of keys, with few descriptors" {
  gpusign keygen node -n 150 -a ml-dsa-44 --seed "$seed" --threads 2 >first
  rm "$GPUSIGN_KEYRING"/node-{1,16,17,9?,150}.*
  (ulimit -n 32 && gpusign keygen node -n 150 -a ml-dsa-44 --seed "$seed" --threads 2 2>summary) | cmp - first
  grep "made 14 and reused 136 " summary
  gpusign keys list | cmp - first
}

@test "keygen ignores case, - and _ in an algorithm's name, and refuses an unknown one" {
  run -0 --separate-stderr gpusign keygen alice -a Falcon_PADDED512
  [[ $output == *"  falcon-padded-512  alice" ]]
  refuses "unknown algorithm 'falcon-256'" gpusign keygen bob -a falcon-256
}

@test "keygen without a seed makes a different key every time" {
  { gpusign keygen a -n 3 && gpusign keygen b -n 3; } >keys
  [[ $(cut -c1-64 keys | sort -u | wc -l) == 6 ]]
}

@test "a second keygen reuses the key and leaves its files alone" {
  first=$(gpusign keygen alice --seed "$seed")
  before=$(stat -c '%i %y' "$GPUSIGN_KEYRING"/*)
  run -0 --separate-stderr gpusign keygen alice
  [[ $output == "$first" && $stderr == *"reused 1 "* ]]
  run -0 gpusign keygen alice --seed "${seed^^}" --quiet
  [[ $output == "$first" ]]
  [[ $(stat -c '%i %y' "$GPUSIGN_KEYRING"/*) == "$before" ]]
}

@test "keygen refuses another algorithm or seed under a name in use" {
  make_key alice
  before=$(cat "$GPUSIGN_KEYRING"/*)
  refuses "already exists, for falcon-512" gpusign keygen alice -a falcon-1024
  refuses "already exists, for falcon-512" gpusign keygen alice -a falcon-padded-512
  refuses "from another seed" gpusign keygen alice --seed "$seed"
  [[ $(cat "$GPUSIGN_KEYRING"/*) == "$before" ]]
}

@test "keygen replaces neither a public-only key nor a damaged one" {
  make_key alice
  rm "$GPUSIGN_KEYRING/alice.key"
  refuses "as a public key" gpusign keygen alice
  echo damaged >"$GPUSIGN_KEYRING/bob.key"
  refuses "bob.key" gpusign keygen bob
  [[ $(keyring_files) == "alice.pub bob.key" && $(<"$GPUSIGN_KEYRING/bob.key") == damaged ]]
}

@test "keygen -n lists its keys in order and makes only the missing ones" {
  gpusign keygen node -n 2 >first
  run -0 --separate-stderr gpusign keygen node -n 70 --threads 1
  [[ $(cut -d' ' -f5 <<<"$output") == "$(seq -f node-%g 70)" ]]
  [[ $(head -2 <<<"$output") == "$(<first)" && $stderr == *"made 68 and reused 2 "* ]]
  [[ $(gpusign keys list) == "$output" ]]
}

@test "keygen -n derives key N from SHAKE256 of the seed and N, on any number of threads" {
  gpusign keygen a -n 3 --seed "$seed" --threads 1 | cut -c1-64 >serial
  gpusign keygen b -n 3 --seed "$seed" --threads 3 | cut -c1-64 | cmp - serial
  # From Python: shake_256(bytes(range(32)) + N.to_bytes(8, "little")).hexdigest(32)
  gpusign keygen first --seed 0b68f85ccb12db7271db866b4e5b922a443f89c9940e1418040f917a035cf56d
  gpusign keygen third --seed 20868ffd7a89910cf95f556c49e95b9351cddb9948641e3dd4574b6d4cb9bab8
  [[ $(fingerprint_of a-1) == "$(fingerprint_of first)" ]]
  [[ $(fingerprint_of a-3) == "$(fingerprint_of third)" ]]
}

@test "keygens of one name at once all report the one key that was kept" {
  pids=()
  for i in {1..8}; do
    gpusign keygen shared --quiet >"out-$i" &
    pids+=($!)
  done
  for pid in "${pids[@]}"; do wait "$pid"; done
  [[ $(sort -u out-*) == "$(gpusign keys list)" ]]
  [[ $(keyring_files) == "shared.key shared.pub" ]]
}

@test "of two keygens of one name and different algorithms at once, one is refused" {
  for round in {1..10}; do
    gpusign keygen "key-$round" -a ml-dsa-44 --quiet >one &
    one=$! one_status=0 other_status=0
    gpusign keygen "key-$round" -a ml-dsa-65 --quiet >other || other_status=$?
    wait "$one" || one_status=$?
    [[ $one_status$other_status == @(02|20) ]]
    gpusign keys list | grep -Fx "$(cat one other)"
  done
  [[ $(keyring_files | wc -w) -eq 20 ]]
}

@test "a second keygen adds the public file that the first did not get to" {
  first=$(gpusign keygen alice)
  mv "$GPUSIGN_KEYRING/alice.pub" kept
  [[ $(gpusign keygen alice) == "$first" ]]
  cmp "$GPUSIGN_KEYRING/alice.pub" kept
}

@test "a keygen that cannot write exits 3 and leaves no part of a key" {
  run -3 bash -c 'ulimit -f 2 && gpusign keygen alice'
  [[ $output == "gpusign: cannot write $GPUSIGN_KEYRING/alice.key: File too large" ]]
  [[ -z $(keyring_files) ]]
}

@test "keygen refuses unsafe names" {
  for name in ../up a/b .hidden 'two words' $'new\nline' é "$(printf 'x%.0s' {1..129})"; do
    refuses "cannot name a key" gpusign keygen "$name"
  done
  refuses "fingerprint" gpusign keygen "$seed"
  [[ ! -e $GPUSIGN_KEYRING ]]
  gpusign keygen ci_2+test@example.org
}

@test "keygen refuses a bad seed or count, and does not repeat the seed" {
  for bad in "${seed:2}" "${seed}00" "${seed:1}g"; do
    refuses "64 hex digits" gpusign keygen alice --seed "$bad"
    [[ $stderr != *0a0b0c* ]]
  done
  refuses "unknown option '--sed'" gpusign keygen alice --sed "$seed"
  [[ $stderr != *0a0b0c* ]]
  refuses "empty" gpusign keygen alice --seed ''
  for count in 0 -1 1.5 1e3 99999999999999999999; do
    refuses "is not a number from 1 to" gpusign keygen alice -n "$count"
  done
  [[ ! -e $GPUSIGN_KEYRING ]]
}
