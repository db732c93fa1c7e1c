#!/usr/bin/env bats
# An XMSS index is never used twice, and an ordinary run wastes none.
# shellcheck disable=SC2154 # `run` sets stderr, and xmss_setup sets state and tree.

load helpers
load records
load xmss

setup_file() {
  xmss_setup_file
}

setup() {
  xmss_setup
}

# A signer that stays, with root: `ask` has it sign one more record.
start_signer() {
  mkfifo requests replies
  gpusign sign -k root <requests >replies 2>signer.log 3>&- &
  exec {requests}>requests {replies}<replies
}

ask() {
  cat one.jsonl >&"$requests"
  head -n 1 <&"$replies"
}

check_indices_in_order() {
  head -c 40000 /dev/urandom >big
  # Enough input for several chunks, with records that fail and must cost nothing.
  {
    seq 20 | jq -c '{msg: "\(.)", pad: ("x" * 20000)}'
    printf '%s\n' '{"file":"big"}' '{"file":"absent"}' '{"msg":"m","ctx":"c"}' '{"msg":"m"}'
  } >in.jsonl
  run -2 gpusign sign -k root --backend "$1" --threads 4 in.jsonl -o out.jsonl
  [[ $(indices <out.jsonl) == "$(seq 0 21 | xargs)" && $(left) == 1002 ]]
  jq -c 'select(.sig_b64)' out.jsonl | gpusign verify --backend cpu
  [[ $(gpusign sign -k root --backend "$1" one.jsonl | indices) == 22 ]]
}

@test "indices follow the records, and only a signature uses one" {
  check_indices_in_order cpu
}

@test "indices follow the records on the GPU" {
  require_gpu
  check_indices_in_order gpu
}

@test "a tall key signs to its last index while the GPU overtakes the CPU" {
  require_gpu
  gpusign keygen tall -a xmss-sha2_16_256
  messages 65540 >in.jsonl
  run -2 gpusign sign -k tall --threads 2 in.jsonl -o out.jsonl --report report.json
  [[ $(jq -r .backend report.json) == *gpu* && $(left tall) == 0 ]]
  head -n 65536 out.jsonl | gpusign verify --failures-only
  (($(grep -o '"sig_b64":".\{6\}' out.jsonl | sort -u | wc -l) == 65536))
  [[ $(sed -n '1p;65536,$p' out.jsonl | indices) == "0 65535" ]]
}

@test "eight racing signers, killed 200 times, never release an index twice" {
  python3 "$BATS_TEST_DIRNAME/../support/xmss_race.py" root 200 released.jsonl
  gpusign verify --failures-only released.jsonl
}

@test "a signer waits for anyone who holds the state's lock" {
  run -124 flock --shared --close "$state" timeout 0.3 gpusign sign -k root one.jsonl
  [[ -z $output && $(left) == 1024 ]]
}

@test "the state is on disk before a signature is written, or none is" {
  require_strace
  strace -f -o trace -e trace=flock,write,writev,fsync gpusign sign -q -k root one.jsonl >out
  # Only root can trace an undumpable process's paths, so the state is known by its lock.
  fd=$(sed -En 's/.* flock\(([0-9]+), LOCK_EX.*/\1/p' trace | tail -n 1)
  [[ $(sed -En "s/.* (flock|write|fsync)\($fd\b.*/\1-state/p; s/.* writev?\(.*/write-out/p" trace |
    uniq | xargs) == "flock-state write-state fsync-state write-out" ]]
  run -3 --separate-stderr strace -f -o /dev/null -e inject=fsync:error=EIO \
    gpusign sign -k root one.jsonl
  [[ -z $output && $stderr == *"cannot write $state"* ]]
}

@test "a key that runs out signs the first records, and refuses the rest" {
  leave 3
  make_key other
  { seq 5 | jq -c '{msg: "m", key: "root", pad: ("x" * 40000)}' && echo '{"msg":"m","key":"other"}'; } >in.jsonl
  run -2 gpusign sign --threads 4 in.jsonl -o out.jsonl
  [[ $output == *"key 'root' is spent"* ]]
  [[ $(reasons <out.jsonl) == "ok ok ok bad_key bad_key ok" ]]
  [[ $(head -n 5 out.jsonl | indices) == "1021 1022 1023" ]]
  head -n 3 out.jsonl | gpusign verify
  gpusign keys show root | grep -x 'signatures: *0 of 1024 left'
  run -2 gpusign sign -k root one.jsonl
  [[ $output != *sig_b64* && $(left) == 0 ]]
}

@test "every name, link and path of a key draws on one count" {
  cp -p "$GPUSIGN_KEYRING"/{root,copy}.key
  ln "$GPUSIGN_KEYRING"/{root,hard}.key
  ln -s root.key "$GPUSIGN_KEYRING/soft.key"
  ln -s "$GPUSIGN_KEYRING" linked
  ln -s "$GPUSIGN_KEYRING/root.key" elsewhere.pem
  cp -al "$GPUSIGN_KEYRING" twin
  {
    for key in copy hard soft "$(fingerprint_of root)" linked/root.key ./elsewhere.pem; do
      gpusign sign -k "$key" one.jsonl
    done
    gpusign sign --keyring linked -k root one.jsonl
    gpusign sign --keyring twin -k root one.jsonl
    printf '{"msg":"m","key":"%s"}\n' copy root copy "$(fingerprint_of root)" | gpusign sign
  } >out.jsonl
  [[ $(indices <out.jsonl) == "$(seq 0 11 | xargs)" ]]

  for key in soft hard root; do gpusign keys remove $key; done
  [[ $(left copy) == 1012 ]]
  gpusign keys remove copy
  [[ $(ls -A "$GPUSIGN_KEYRING") == .lock ]]
}

@test "a missing, cut or damaged state stops the key, and is never made again" {
  gpusign sign -k root one.jsonl
  cp -p "$state" good
  for damage in 'truncate -s 0' 'truncate -s 10' 'truncate -s 79' 'truncate -s 81' 'poke 0 00' \
    'poke 8 00' 'poke 44 00' 'poke 60 0123456789abcdef'; do
    cp -p good "$state"
    read -r verb first second <<<"$damage"
    if [[ $verb == poke ]]; then poke "$state" "$first" "$second"; else $damage "$state"; fi
    cp "$state" before
    refuses "is damaged" gpusign sign -k root one.jsonl
    cmp "$state" before
  done
  cp -p good "$state"
  leave -1
  refuses "is damaged" gpusign sign -k root one.jsonl

  rm "$state"
  refuses "is missing" gpusign sign -k root one.jsonl
  refuses "is missing" gpusign sign-files -k root one.jsonl
  refuses "is missing" gpusign keygen root -a xmss-sha2_10_256
  [[ $(echo '{"msg":"m","key":"root"}' | gpusign sign | reasons) == bad_key && ! -e $state ]]
  run -2 gpusign keys show root
  [[ $output == *"no usable state"* ]]
}

@test "a state or tree of a newer version, of another key, or open to others is refused" {
  for file in "$state" "$tree"; do
    cp -p "$file" good
    poke "$file" 8 02
    refuses "format version 2" gpusign sign -k root one.jsonl
    cp -p good "$file"
    poke "$file" 12 0123456789abcdef
    reseal "$file"
    refuses "belongs to another key" gpusign sign -k root one.jsonl
    cp -p good "$file"
  done
  chmod g+w "$state"
  refuses "chmod 600" gpusign sign -k root one.jsonl
}

@test "a damaged tree is caught before an index is spent, and keygen makes a lost one again" {
  cp "$tree" good
  poke "$tree" 40000 0123456789abcdef
  refuses "is damaged" gpusign sign -k root one.jsonl
  [[ $(left) == 1024 ]]

  # Only the self-check can tell a wrong node under a right checksum. This one is beside leaf 0.
  poke "$tree" $((44 + 1024 * 32)) 0123456789abcdef
  reseal "$tree"
  run -3 gpusign sign -k root one.jsonl
  [[ $output == *self-check* && $output != *sig_b64* ]]

  rm "$tree"
  refuses "is missing" gpusign sign -k root one.jsonl
  gpusign keygen root -a xmss-sha2_10_256
  cmp "$tree" good
  [[ $(gpusign sign -k root one.jsonl | indices) == 1 ]]
}

@test "a running signer stops when its key is removed, and leaves a new key of that name alone" {
  start_signer
  [[ $(ask | indices) == 0 ]]
  gpusign keys remove root
  gpusign keygen root -a xmss-sha2_10_256
  [[ $(ask | reasons) == bad_key && $(left) == 1024 && ! -e $state ]]
}

@test "a running signer sees others' signatures, and a state that goes back" {
  cp "$state" backup
  start_signer
  [[ $(ask | indices) == 0 ]]
  [[ $(gpusign sign -k root one.jsonl | indices) == 1 ]]
  [[ $(ask | indices) == 2 ]]
  cp backup "$state"
  [[ $(ask | jq -r .error) == *"went back"* ]]
}

@test "no output may take the place of a state or a tree" {
  cp "$state" before
  ln "$state" hard
  for name in "$state" "$tree" hard; do
    refuses "keyring" gpusign sign -k root one.jsonl -o "$name"
  done
  refuses "keyring" bash -c "gpusign sign -k root one.jsonl >>'$state'"
  cmp "$state" before
}

@test "sign-files spends one index for each file and one for the seal" {
  mkdir -p files/sub
  echo a >files/a
  head -c 40000 /dev/urandom >files/sub/b
  gpusign sign-files -k root -C files -o list.jsonl
  [[ $(indices <list.jsonl) == "0 1 2" ]]
  gpusign verify-files -k root -C files list.jsonl
  [[ $(gpusign sign-files -k root -C files --seal-only | indices) == 3 ]]
  gpusign sign-files -k root -C files --detached
  [[ $(head -qc4 files/{a,sub/b}.sig | to_hex) == 0000000400000005 && $(left) == 1018 ]]
  gpusign verify-files -k root -C files --detached
}

@test "a list that a key cannot finish is refused before it costs anything" {
  mkdir files
  touch files/{a,b,c}
  ln -s a files/link
  leave 4
  refuses "needs 5 signatures" gpusign sign-files -k root -C files -o list.jsonl
  leave 10
  refuses "needs 11 signatures" gpusign sign-files -k root -C files --detached -o list.jsonl
  [[ $(left) == 10 && ! -e list.jsonl && ! -e files/a.sig ]]
  leave 11
  gpusign sign-files -k root -C files --detached -o list.jsonl
  gpusign verify-files -k root -C files list.jsonl
  refuses "is spent" gpusign sign-files -k root -C files --seal-only

  rm files/{*.sig,link}
  leave 2
  run -2 gpusign sign-files -k root -C files --detached
  [[ $output == *'"c"'*"is spent"* && $(echo files/*.sig) == "files/a.sig files/b.sig" ]]
}
