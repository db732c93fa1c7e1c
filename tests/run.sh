#!/usr/bin/env bash
# Builds gpusign and runs every test. Arguments go to CMake. A test that needs a GPU, a peer
# implementation or the vector files is skipped where that is missing, and never counted as passed.
#
# GPUSIGN_VECTORS  the directory of vector files
# GPUSIGN_OPENSSL  an openssl command, version 3.5 or later
# CI=true          makes it a failure if a peer, Valgrind or strace is missing
set -euo pipefail
[[ -z ${GPUSIGN_VECTORS:-} ]] || GPUSIGN_VECTORS=$(realpath -e "$GPUSIGN_VECTORS")
[[ ${GPUSIGN_OPENSSL:-} != */* ]] || GPUSIGN_OPENSSL=$(realpath -e "$GPUSIGN_OPENSSL")
cd "$(dirname "$(realpath "${BASH_SOURCE[0]}")")/.."

readonly peer_version=0.4.0
readonly results=build/test-results
passed=0 failed=0 skipped=0

# PQClean's code, through pqcrypto, is the independent implementation that we check against.
install_peer() {
  local check="from importlib.metadata import version; assert version('pqcrypto') == '$peer_version'"
  build/peer/bin/python -c "$check" 2>/dev/null && return
  echo "Installing pqcrypto $peer_version in build/peer"
  python3 -m venv --clear build/peer &&
    build/peer/bin/python -m pip install --quiet --disable-pip-version-check --retries 2 \
      "pqcrypto==$peer_version"
}

has_ml_dsa() {
  [[ $("$1" list -signature-algorithms 2>/dev/null) == *ML-DSA-44* ]]
}

# OpenSSL has ML-DSA from version 3.5. Prints the path of one that does.
find_openssl() {
  local own=$PWD/build/openssl candidate
  for candidate in "${GPUSIGN_OPENSSL:-openssl}" openssl "$own/bin/openssl"; do
    if has_ml_dsa "$candidate"; then
      command -v "$candidate"
      return
    fi
  done
  command -v micromamba >/dev/null || return
  echo "Installing OpenSSL in build/openssl" >&2
  rm -rf "$own"
  micromamba create -y --quiet -p "$own" -c conda-forge 'openssl>=3.5' >&2 &&
    has_ml_dsa "$own/bin/openssl" && echo "$own/bin/openssl"
}

# lacking PEER VARIABLE
lacking() {
  unset "$2"
  if [[ ${CI:-} == true ]]; then
    echo "$1 could not be installed." >&2
    failed=$((failed + 1))
  else
    echo "$1 could not be installed; the tests that need it will be skipped." >&2
  fi
}

# tally STATUS LOG PASSED FAILED SKIPPED: the last three are patterns for one test's result line.
tally() {
  local passes failures skips
  passes=$(grep -acE "$3" "$2" || true)
  failures=$(grep -acE "$4" "$2" || true)
  skips=$(grep -acE "$5" "$2" || true)
  # A runner that crashed, or ran nothing, has failed even though no test says so.
  if ((failures == 0 && ($1 != 0 || passes + skips == 0))); then failures=1; fi
  passed=$((passed + passes)) failed=$((failed + failures)) skipped=$((skipped + skips))
}

# run_suite SUITE: a bats file, a GoogleTest program, or half of one (PROGRAM:0 or PROGRAM:1).
# Leaves a log and a status.
run_suite() {
  local log=$results/${1##*/}.log status=0 command=("build/${1%:*}" --gtest_color=no)
  [[ $1 != *.bats ]] || command=(bats --tap --print-output-on-failure "$1")
  [[ $1 != *:* ]] || command=(env "GTEST_TOTAL_SHARDS=2" "GTEST_SHARD_INDEX=${1#*:}" "${command[@]}")
  "${command[@]}" </dev/null >"$log" 2>&1 || status=$?
  echo "$status" >"$log.status"
}

report_suite() {
  local log=$results/${1##*/}.log
  echo "# $1"
  cat "$log"
  if [[ $1 == *.bats ]]; then
    sed -Ei 's/^ok (.* # skip( |$))/skipped \1/' "$log"
    tally "$(<"$log.status")" "$log" '^ok ' '^not ok ' '^skipped '
  else
    # Only a test's own line has a time; GoogleTest repeats some without it at the end.
    tally "$(<"$log.status")" "$log" '\[ +OK \] .* ms\)$' '\[ +FAILED +\] .* ms\)$' \
      '\[ +SKIPPED \] .* ms\)$'
  fi
}

# One suite for each core at a time. They are reported in order, as they finish.
run_suites() {
  local suites=("$@") started=0 reported=0 cores
  cores=$(nproc)
  while ((reported < ${#suites[@]})); do
    if [[ -s $results/${suites[reported]##*/}.log.status ]]; then
      report_suite "${suites[reported++]}"
    elif ((started < ${#suites[@]} && $(jobs -pr | wc -l) < cores)); then
      run_suite "${suites[started]}" &
      started=$((started + 1))
    else
      sleep 0.1
    fi
  done
  wait
}

samples/install-packages.sh test
cmake -S . -B build -G Ninja -DGPUSIGN_TESTS=ON "$@"
cmake --build build
rm -rf "$results"
mkdir -p "$results"

export GPUSIGN=$PWD/build/gpusign
if [[ -z ${GPUSIGN_VECTORS:-} && -d ../shared/vectors ]]; then
  GPUSIGN_VECTORS=$(realpath ../shared/vectors)
  export GPUSIGN_VECTORS
fi
if install_peer; then
  export GPUSIGN_PEER_PYTHON=$PWD/build/peer/bin/python
else
  lacking pqcrypto GPUSIGN_PEER_PYTHON
fi
if GPUSIGN_OPENSSL=$(find_openssl); then
  export GPUSIGN_OPENSSL
else
  lacking "OpenSSL 3.5 or later" GPUSIGN_OPENSSL
fi

run_suites engine_tests:{0,1} unit_tests tests/bats/*.bats

echo "$passed passed, $failed failed, $skipped skipped"
((failed == 0))
