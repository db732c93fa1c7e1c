#!/usr/bin/env bats
# samples/parallel.sh. tests/slurm.sh tries the other scheduler.
# shellcheck disable=SC2016 # The names are odd on purpose.

load helpers

setup() {
  common_setup
  [[ $(parallel --version 2>/dev/null) == "GNU parallel"* ]] || skip "no GNU parallel"
  export PARALLEL_HOME=$PWD/.parallel
  mkdir "$PARALLEL_HOME"
  sample=$BATS_TEST_DIRNAME/../../samples/parallel.sh
  make_key alice
}

@test "GNU parallel signs every record once, in order, whatever the files are called" {
  local input=$'-in {} $(x) \'"\n.jsonl' out='out {1} *.gsa.zst'
  echo content >file
  { manifest 999 && echo '{"id":1000,"file":"file"}'; } >"./$input"
  "$sample" alice "$input" "$out" 11 --jobs 2 --joblog jobs
  [[ $(grep -c -e '--shard [0-9]*/11' jobs) == 11 ]]
  gpusign verify -k alice "$out" -o verdicts
  assert_all_valid 1000 verdicts
  jq -se 'map(.id) == [range(1; 1001)]' verdicts
  run ! compgen -G '*.shards.*'
}

@test "under GNU parallel a bad record gives status 2 and costs no other, even with idle shards" {
  manifest 3 | sed '2s/msg/massage/' >in.jsonl
  run -2 "$sample" alice in.jsonl out.jsonl 5
  gpusign verify out.jsonl | assert_verdicts "valid malformed valid" -
}

@test "under GNU parallel a shard that fails leaves the old output" {
  manifest 9 >in.jsonl
  echo old >out.jsonl
  run -2 "$sample" nobody in.jsonl out.jsonl 3
  local foreign=neon
  [[ $HOSTTYPE == x86_64 ]] || foreign=avx2
  GPUSIGN_ISA=$foreign run -3 "$sample" alice in.jsonl out.jsonl 3
  run -2 "$sample" alice absent.jsonl out.jsonl 3
  run -2 "$sample" alice in.jsonl out.jsonl 0
  run -2 "$sample" alice in.jsonl ./in.jsonl 3
  gpusign keys export alice --private >alice.pem
  run -2 "$sample" ./alice.pem in.jsonl alice.pem 3
  grep -q "PRIVATE KEY" alice.pem
  [[ $(<out.jsonl) == old && $(<in.jsonl) == "$(manifest 9)" ]]
  run ! compgen -G '*.shards.*'
}
