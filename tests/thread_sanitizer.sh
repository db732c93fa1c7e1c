#!/usr/bin/env bash
# Builds gpusign for the CPU with ThreadSanitizer in build/tsan. Runs the tests of the pipeline and
# of scheduling, and then a job of each kind on eight threads. Any report fails it. The build takes
# minutes, so continuous integration does not run this. Arguments go to CMake.
set -euo pipefail
cd "$(dirname "$(realpath "${BASH_SOURCE[0]}")")/.."

readonly build=$PWD/build/tsan support=$PWD/tests/support
samples/install-packages.sh test
cmake -S . -B "$build" -G Ninja -DGPUSIGN_TESTS=ON -DGPUSIGN_CUDA=OFF -DCMAKE_BUILD_TYPE=None \
  -DCMAKE_CXX_FLAGS='-O1 -g1 -fsanitize=thread' "$@"
cmake --build "$build" --target gpusign thread_tests

export TSAN_OPTIONS='halt_on_error=1 exitcode=66 second_deadlock_stack=1'
"$build/thread_tests" --gtest_brief=1

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
export GPUSIGN_KEYRING=$scratch/keyring PATH=$build:$PATH

# job STATUS ARGUMENT...: the command must end with this status.
job() {
  local status=0
  echo "gpusign ${*:2}" >&2
  gpusign "${@:2}" --threads 8 || status=$?
  ((status == $1)) || { echo "Its exit status is $status, not $1." >&2 && false; }
}

mixed() {
  python3 "$support/mixed_manifest.py" "$@"
}

for alg in falcon-512 ml-dsa-44 mitaka-512 hawk-512; do
  job 0 keygen "$alg" -a "$alg" -n 8 --allow-research
done >keys
job 0 keygen slh -a slh-dsa-sha2-128f >slow-keys
job 0 keygen xmss -a xmss-sha2_10_256 >>slow-keys

mixed write 6000 <keys >in.jsonl
mixed write 40 <slow-keys >slow.jsonl
job 0 sign in.jsonl slow.jsonl -o signed.jsonl
job 0 convert signed.jsonl -o signed.gsa.zst
job 0 verify signed.gsa.zst -o verdicts
mixed damage expected <signed.jsonl | job 2 verify --inline-keys -o verdicts
job 3 sign in.jsonl -o /dev/full

for directory in tree/{1..10}; do
  mkdir -p "$directory"
  seq 500 | split --lines 1 - "$directory/"
  head -c 2000000 /dev/zero >"$directory/large"
done
find tree/{1,2} -type f -printf '{"file":"%p"}\n' | job 0 sign -k ml-dsa-44-1 -o files.jsonl
job 0 sign-files -k falcon-512-1 -C tree -o sigs.zst
job 0 verify-files -C tree sigs.zst -o verdicts
job 0 sign-files -k falcon-512-1 -C tree --detached 1 2 3
job 0 verify-files -k falcon-512-1 -C tree --detached 1 2 3 -o verdicts

python3 -B "$support/make_pki.py" "$build/gpusign" bulk 5000
job 1 verify-certs --at 2030-01-01 --ca root.pem --crl ca.crl ca.pem leaves.pem -o verdicts
job 1 verify-certs --at 2030-01-01 --ca root.pem leaves.pem ca.pem leaves.pem -o verdicts

# shards STATUS ARGUMENT...: three shards, whatever their statuses below 3, and their merge.
shards() {
  local index
  for index in 1 2 3; do
    gpusign "${@:2}" --threads 8 --shard "$index/3" -o "part-$index" || (($? < 3))
  done
  job "$1" merge part-1 part-2 <(cat part-3) -o merged
}

shards 0 sign in.jsonl
shards 0 verify signed.jsonl signed.gsa.zst
shards 0 sign-files -k falcon-512-1 -C tree
shards 1 verify-files -C tree sigs.zst
shards 1 verify-certs --at 2030-01-01 --ca root.pem leaves.pem ca.pem leaves.pem
echo "ThreadSanitizer reported nothing."
