#!/usr/bin/env bats
# algorithms, devices, selftest and bench.
# shellcheck disable=SC2154 # `run` sets stderr.

load helpers

setup() {
  common_setup
}

@test "algorithms gives the standard sizes, as JSON and as a table" {
  gpusign algorithms >table
  gpusign algorithms --json | jq -r '"\(.alg) \(.nist_category) \(.public_key_bytes) " +
    "\(.secret_key_bytes) \(.max_signature_bytes)"' >rows
  diff <(grep -E '^(falcon|ml-dsa|dilithium)' rows | LC_ALL=C sort) - <<EOF
dilithium2 2 1312 2528 2420
dilithium3 3 1952 4000 3293
dilithium5 5 2592 4864 4595
falcon-1024 5 1793 2305 1462
falcon-512 1 897 1281 752
falcon-padded-1024 5 1793 2305 1280
falcon-padded-512 1 897 1281 666
ml-dsa-44 2 1312 2560 2420
ml-dsa-65 3 1952 4032 3309
ml-dsa-87 5 2592 4896 4627
EOF
  awk 'NR > 1 { print $1, $2, $3, $4, $5 }' table | sed 's/ <1 / 0 /' | diff - rows
}

@test "algorithms says which have no standard, and which fall short of the first category" {
  gpusign algorithms --json >list
  [[ $(jq -r 'select(.research and (.status | test("no standard"))).alg' list | sort | xargs) == \
    "antrag-1024 antrag-512 mitaka-1024 mitaka-512" ]]
  gpusign algorithms | grep -E '^mitaka-512 +<1 .*102 bits'
  [[ $(jq -r 'select(.context and .external_mu).alg' list | xargs) == "ml-dsa-44 ml-dsa-65 ml-dsa-87" ]]
}

@test "the manual has every algorithm's sizes and OIDs" {
  cat "$BATS_TEST_DIRNAME"/../../man/gpusign-{keys.5,algorithms.7}.md | tr -s ' ' | cut -d' ' -f1-5 >manual
  gpusign algorithms | awk 'NR > 1 { print $1, $2, $3, $4, $5 }' >rows
  run -1 grep -vFxf manual rows
  cut -d' ' -f1-2 manual >oids
  gpusign algorithms --json | jq -r '"\(.alg) \(.oid)"' >rows
  run -1 grep -vFxf oids rows
}

@test "devices lists the CPU, and says why there is no GPU" {
  run -0 env CUDA_VISIBLE_DEVICES= gpusign devices
  [[ ${lines[0]} == "cpu "*thread* && ${lines[1]} == "gpu    no GPU: "?* ]]
  env CUDA_VISIBLE_DEVICES= gpusign devices --json |
    jq -e '.cpu.threads >= 1 and .gpus == [] and (.no_gpu_reason | length > 0)'
}

@test "devices names the instruction set, and GPUSIGN_ISA forces one" {
  best=$(env -u GPUSIGN_ISA gpusign devices --json | jq -r .cpu.instruction_set)
  if grep -qw avx512bw /proc/cpuinfo; then
    [[ $best == avx512 ]]
  elif grep -qw avx2 /proc/cpuinfo; then
    [[ $best == avx2 ]]
  fi
  GPUSIGN_ISA=scalar gpusign devices | grep -q '^cpu .*, scalar$'
  GPUSIGN_ISA='' gpusign devices | grep -q "^cpu .*, $best\$"

  run -2 env GPUSIGN_ISA=mmx gpusign devices
  [[ $output == *"'mmx'"*avx2* ]]
  foreign=$([[ $best == neon ]] && echo avx2 || echo neon)
  run -3 env GPUSIGN_ISA="$foreign" gpusign devices
  [[ $output == *"cannot run $foreign"* ]]
}

@test "devices counts only the cores that the process may use" {
  core=$(awk '/^Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status)
  [[ $(taskset -c "$core" gpusign devices --json | jq .cpu.threads) == 1 ]]
}

@test "devices describes the GPU" {
  require_gpu
  gpusign devices --json | jq -e '.gpus[0] | .multiprocessors > 0 and .memory_bytes > 0'
  gpusign devices | grep -q '^gpu 0  .*compute capability'
}

@test "selftest covers every algorithm on the CPU" {
  gpusign selftest --backend cpu >results
  for alg in $(gpusign algorithms --json | jq -r .alg); do grep -w -- "$alg" results | grep -qw cpu; done
}

@test "selftest covers every algorithm on the GPU" {
  require_gpu
  gpusign selftest >results
  for alg in $(gpusign algorithms --json | jq -r .alg); do grep -w -- "$alg" results | grep -qw gpu; done
}

@test "selftest and bench exit 3 if the GPU is asked for and there is none" {
  run -3 env CUDA_VISIBLE_DEVICES= gpusign selftest --backend gpu
  run -3 env CUDA_VISIBLE_DEVICES= gpusign bench --backend gpu
}

@test "bench --json measures what was asked for" {
  gpusign bench --backend cpu -a falcon-512 --op verify --threads 2 --json >bench.json
  jq -e '(.device | type) == "string" and (.results | length > 0) and all(.results[];
    .alg == "falcon-512" and .op == "verify" and .backend == "cpu" and
    (.keys == "one" or .keys == "distinct") and .threads >= 1 and .ops_per_s > 0)' bench.json
}

@test "bench refuses an unknown algorithm" {
  refuses "unknown algorithm" gpusign bench -a rsa
}
