#!/usr/bin/env bash
# Builds build/gpusign, makes a key, then signs and verifies a small manifest. Apart from missing
# packages, all that it makes is under build/. It can be run again.
set -euo pipefail
cd "$(dirname "$(realpath "${BASH_SOURCE[0]}")")/.."

samples/install-packages.sh build
# Every time, so that a CUDA Toolkit installed since the last run is found.
cmake -S . -B build -G Ninja --log-level=NOTICE
cmake --build build --target gpusign man

show() {
  printf '\n$ %s\n' "$*" >&2
  "$@"
}

work=build/quickstart
mkdir -p "$work"
show export GPUSIGN_KEYRING="$work/keys"

show build/gpusign devices
show build/gpusign keygen demo
show build/gpusign sign -k demo -C samples samples/manifest.jsonl -o "$work/signed.jsonl"
show build/gpusign verify -k demo -C samples "$work/signed.jsonl"

printf '\nOne amount is now altered, so its record must fail, with exit status 1.\n'
sed 's/pay 100 /pay 900 /' "$work/signed.jsonl" >"$work/altered.jsonl"
status=0
show build/gpusign verify -k demo -C samples --failures-only "$work/altered.jsonl" || status=$?
if ((status != 1)); then
  echo "The exit status was $status." >&2
  exit 1
fi

printf '\nAll went as it should. To install: sudo cmake --install %q\n' "$PWD/build"
