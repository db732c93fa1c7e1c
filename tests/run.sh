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

readonly python_peers=(cryptography==51.0.1 jwcrypto==1.6.4 pqcrypto==0.4.0)
readonly log=build/Testing/Temporary/LastTest.log
missing_peers=0

# The independent implementations that we check against. pqcrypto has PQClean's code.
install_peers() {
  [[ -x build/peer/bin/pip ]] || python3 -m venv --clear build/peer || return
  build/peer/bin/pip install --quiet --disable-pip-version-check --retries 2 "${python_peers[@]}"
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
    missing_peers=$((missing_peers + 1))
  else
    echo "$1 could not be installed; the tests that need it will be skipped." >&2
  fi
}

samples/install-packages.sh test
cmake -S . -B build -G Ninja -DGPUSIGN_TESTS=ON "$@"
cmake --build build

if [[ -z ${GPUSIGN_VECTORS:-} && -d ../shared/vectors ]]; then
  GPUSIGN_VECTORS=$(realpath ../shared/vectors)
  export GPUSIGN_VECTORS
fi
if install_peers; then
  export GPUSIGN_PEER_PYTHON=$PWD/build/peer/bin/python
else
  lacking "${python_peers[*]}" GPUSIGN_PEER_PYTHON
fi
if GPUSIGN_OPENSSL=$(find_openssl); then
  export GPUSIGN_OPENSSL
else
  lacking "OpenSSL 3.5 or later" GPUSIGN_OPENSSL
fi

rm -f "$log"
status=0
ctest --test-dir build --parallel "$(nproc)" --no-tests=error --output-on-failure </dev/null ||
  status=$?
LC_ALL=C awk -v ctest_status="$status" -v failed="$missing_peers" -f tests/support/tally.awk "$log"
