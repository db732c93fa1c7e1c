#!/usr/bin/env bats
# Whole jobs on the card, each checked by the CPU.

load helpers

setup() {
  common_setup
  require_gpu
  make_key alice
}

@test "a million signatures from either back end verify on the other, and no salt repeats" {
  manifest 1000000 >in.jsonl
  gpusign sign -k alice --backend gpu in.jsonl -o gpu.jsonl
  gpusign verify -k alice --backend cpu gpu.jsonl -o verdicts.jsonl
  [[ $(grep -c '"valid"' verdicts.jsonl) == 1000000 ]]
  gpusign sign -k alice --backend cpu in.jsonl -o cpu.jsonl
  gpusign verify -k alice --backend gpu cpu.jsonl -o verdicts.jsonl
  [[ $(grep -c '"valid"' verdicts.jsonl) == 1000000 ]]

  gpusign sign -k alice in.jsonl -o both.jsonl --report report.json
  grep -q 'gpu' report.json
  # The signature is the last string of a line; these characters hold only header and salt.
  [[ $(awk -F'"' '{ print substr($(NF - 1), 1, 48) }' gpu.jsonl cpu.jsonl both.jsonl |
    LC_ALL=C sort -u | wc -l) == 3000000 ]]
}

@test "altered records are exactly the ones reported, wherever chunks end" {
  manifest 200000 | gpusign sign -k alice --backend gpu -o signed.jsonl
  # Every border has an odd record on one side and an even one on the other, so the two runs alter
  # the first and the last record of every chunk.
  local first input
  for first in 1 2; do
    sed "$first~2s/message/massage/" signed.jsonl >altered.jsonl
    gpusign convert altered.jsonl -o altered.gsa
    for input in altered.jsonl altered.gsa; do
      run -1 gpusign verify -k alice --backend gpu --failures-only "$input" -o failures.jsonl
      seq "$first" 2 200000 |
        sed 's/.*/{"id":&,"n":&,"verdict":"invalid","reason":"bad_signature"}/' | cmp - failures.jsonl
    done
  done
}

@test "two engines on one card share a job, in order and with no salt twice" {
  manifest 300000 >in.jsonl
  gpusign sign -k alice --backend gpu --devices 0,0 in.jsonl -o signed.jsonl
  [[ $(awk -F'"' '{ print substr($(NF - 1), 1, 48) }' signed.jsonl | LC_ALL=C sort -u | wc -l) == 300000 ]]
  seq 300000 | sed 's/.*/{"id":&,"n":&,"verdict":"valid"}/' >expected.jsonl
  gpusign verify -k alice --backend cpu signed.jsonl | cmp - expected.jsonl
  gpusign verify -k alice --backend gpu --devices 0,0 signed.jsonl | cmp - expected.jsonl
}
