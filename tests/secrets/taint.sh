#!/usr/bin/env bash
# Checks with Valgrind that signing neither branches on a secret nor indexes by one. It has no
# AVX-512, NEON is untried, and every algorithm takes some minutes.
# Usage: taint.sh scalar|avx2 [ALGORITHM...]
set -euo pipefail
build=$(dirname "$(realpath "${GPUSIGN:-$(dirname "${BASH_SOURCE[0]}")/../../build/gpusign}")")

if (($# == 1)); then
  mapfile -t all < <("$build/gpusign" algorithms --json | jq -r .alg)
  set -- "$1" "${all[@]}"
fi
exec valgrind --quiet --error-exitcode=1 --leak-check=no "$build/taint_check" "$@"
