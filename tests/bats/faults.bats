#!/usr/bin/env bats
# Failed calls and signals. These are samples; tests/support/faults/sweep.py alone tries them all.
# shellcheck disable=SC2030,SC2031 # Each test exports its own faults.

load helpers
load records

setup() {
  common_setup
  injector=${GPUSIGN%/*}/libfault_injector.so
  [[ -f $injector ]] || skip "gpusign was built without the tests"
}

sweep() {
  python3 -B "$BATS_TEST_DIRNAME/../support/faults/sweep.py" "$GPUSIGN" "$@"
}

# with_fault KIND FIRST LAST ARGUMENT...: see tests/support/faults/injector.cpp.
with_fault() {
  head -c 8 /dev/zero >.counter
  FAULT_CALLS=$1 FAULT_FIRST=$2 FAULT_LAST=$3 FAULT_COUNTER=.counter LD_PRELOAD=$injector \
    gpusign "${@:4}"
}

@test "a failed call ends any command with status 3 and one line, and harms no file" {
  sweep --parts calls allocations --most 1
}

@test "whatever call fails in a shard, merge gives the whole job's result or refuses" {
  sweep --parts shards --most 3 --jobs 'shard-*'
}

@test "a keyring works on a file system with no hard links, and still replaces no key" {
  export FAULT_NO_TMPFILE=1 FAULT_NO_LINKS=1
  local n
  for n in 1 2 3 4; do
    LD_PRELOAD=$injector gpusign keygen alice -a ml-dsa-44 --quiet >"made-$n" &
  done
  wait
  [[ $(cat made-* | wc -l) == 4 && $(sort -u made-*) == "$(gpusign keys list)" ]]
  [[ $(cd "$GPUSIGN_KEYRING" && echo .[!.]* ./*) == ".lock ./alice.key ./alice.pub" ]]
}

@test "the keyring's lock is on a regular file, which NFS passes to its server" {
  make_key alice
  run -124 flock "$GPUSIGN_KEYRING/.lock" timeout 1 gpusign keys remove alice
  gpusign keys show alice
}

@test "allocations fail cleanly in GMP, in OpenSSL and where nothing may throw" {
  sweep --parts allocations --most 25 --jobs keygen import-encrypted list verify-ecdsa
}

@test "a signal at any step leaves whole files, and only SIGKILL a temporary one" {
  sweep --parts steps --jobs keygen-encrypted sign sign-xmss
}

@test "signals at 200 random moments harm no key and no output" {
  sweep --parts moments --most 34 --jobs keygen-many sign
}

@test "where a temporary file needs a name, a closed pipe and a lack of memory remove it too" {
  make_key alice
  messages 5000 >in.jsonl
  export FAULT_NO_TMPFILE=1
  # shellcheck disable=SC2016 # The inner shell expands it.
  LD_PRELOAD=$injector run -141 bash -c \
    'gpusign sign -q -k alice in.jsonl --report report | head -1 >first; exit "${PIPESTATUS[0]}"'
  [[ -z $output ]]
  gpusign verify first
  run -3 with_fault map 1 1 sign -k alice in.jsonl -o out
  [[ $output == "gpusign: out of memory" ]]
  [[ $(echo .gpusign-* out* report*) == ".gpusign-* out* report*" ]]
}

@test "a signal that the parent ignores stays ignored" {
  make_key alice
  messages 1 >in.jsonl
  (trap '' HUP && FAULT_SIGNAL=1 with_fault change 1 99 sign -k alice in.jsonl -o out)
  gpusign verify out
}

@test "a long job that can start no thread stays on the CPU" {
  make_key alice
  yes '{"msg":"m"}' | head -200000 >in.jsonl
  with_fault thread 1 999 sign -k alice --threads 4 in.jsonl 2>errors | head -1 >first
  gpusign verify first
  [[ $(<errors) == "gpusign: using the CPU: the system gives no thread to start the GPU on" ]]
}

@test "a write error that only close reports is not lost" {
  run -3 --separate-stderr eval 'with_fault close 1 99 algorithms >out'
  # shellcheck disable=SC2154 # `run` sets it.
  [[ $stderr == "gpusign: cannot write standard output: Input/output error" ]]
}

@test "a keyring that cannot be listed does not let an output replace a key through a link" {
  make_key alice
  mv "$GPUSIGN_KEYRING/alice.key" elsewhere
  ln -s "$PWD/elsewhere" "$GPUSIGN_KEYRING/alice.key"
  cp elsewhere kept
  messages 1 >in.jsonl
  refuses "keyring" gpusign convert in.jsonl -o elsewhere
  local n
  for n in 1 2 3 4; do
    run ! with_fault list "$n" $((n + 4)) convert in.jsonl -o elsewhere
    cmp elsewhere kept
  done
}

@test "short reads do not let a file pose as a seal" {
  make_key alice
  mkdir tree
  { printf '\0\0\0\0\0\0\0\17gpusign-fileset' && head -c 20000 /dev/zero; } >tree/forged
  run -2 with_fault shorten 1 99999 sign-files -k alice -C tree --detached
  [[ $output == *"begins like the signed bytes"* && ! -e tree/forged.sig ]]
  run -2 with_fault shorten 1 99999 sign -k alice <<<'{"file":"tree/forged"}'
  [[ $output == *"begins like the signed bytes"* && $output != *sig_b64* ]]
}
