#!/usr/bin/env bash
# Builds the fuzz targets with clang, ASan and UBSan, and runs each for FUZZ_SECONDS of CPU time.
#   tests/fuzz/run.sh [TARGET]...
# It needs Debian's clang, libclang-rt-dev and make.
#
# corpus/TARGET has seeds, and corpus/TARGET.found a few inputs that earlier runs found, in base64.
# The unit tests replay both. New ones collect in build/fuzz/corpus, where a later run goes on;
# FUZZ_SECONDS=0 only replays them. A failing input is left in build/fuzz: make it a seed.
set -euo pipefail
cd "$(dirname "$0")/../.."

seconds=${FUZZ_SECONDS:-600}
work=$PWD/build/fuzz
targets=("$@")
[[ $# -gt 0 ]] ||
  targets=(records archive fast_path zstd_frames key_files tokens certificates crls pkcs7
    certificate_records paths lists shards signatures secret_keys classical_signatures composites)

mkdir -p "$work"
for target in "${targets[@]}"; do
  flock "$work" make --silent -f tests/fuzz/Makefile "OUT=$work" "$work/$target"
  mkdir -p "$work/corpus/$target"
  count=0
  while read -r line; do
    count=$((count + 1))
    base64 -d <<<"$line" >"$work/corpus/$target/found-$count"
  done <"tests/fuzz/corpus/$target.found"

  options=(-timeout=60 -malloc_limit_mb=512 -print_final_stats=1 -entropic_scale_per_exec_time=1
    "-artifact_prefix=$work/$target-")
  [[ $seconds -gt 0 ]] || options+=(-runs=0)
  status=0
  "$work/$target" "${options[@]}" "$work/corpus/$target" "tests/fuzz/corpus/$target" \
    >"$work/$target.log" 2>&1 &
  fuzzer=$!
  trap 'kill "$fuzzer"' EXIT
  # libFuzzer's own limit is on the clock, which a busy machine would cut short.
  while [[ $seconds -gt 0 ]] && used=$(ps -o cputimes= -p "$fuzzer"); do
    if ((used >= seconds)); then
      kill -USR1 "$fuzzer"
      break
    fi
    sleep 2
  done
  wait "$fuzzer" || status=$?
  trap - EXIT
  if [[ $status -ne 0 ]]; then
    tail -n 60 "$work/$target.log" >&2
    exit 1
  fi
  echo "$target: no fault in $(awk '/executed_units/ { print $2 }' "$work/$target.log") runs"
done
