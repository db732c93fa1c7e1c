#!/usr/bin/env bash
# Cross-builds the engine for aarch64 in build/aarch64, and runs its tests under qemu-user. It needs
# Debian, whose arm64 libraries it unpacks there. Arguments go to CMake.
#
# GPUSIGN_VECTORS  the directory of vector files
# GTEST_FILTER     the tests to run; '*/neon' includes the slow ones
set -euo pipefail
[[ -z ${GPUSIGN_VECTORS:-} ]] || GPUSIGN_VECTORS=$(realpath -e "$GPUSIGN_VECTORS")
cd "$(dirname "$(realpath "${BASH_SOURCE[0]}")")/.."

readonly build=$PWD/build/aarch64
readonly root=$build/root
readonly libraries=$root/usr/lib/aarch64-linux-gnu

# With lists of its own, so that the machine's packages stay as they are.
unpack_libraries() {
  local downloads=$build/downloads package
  local apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64
    -o "Dir::State::Lists=$downloads" -o "Dir::Cache=$downloads" -o APT::Sandbox::User=root)
  rm -rf "$downloads"
  mkdir -p "$downloads/partial"
  "${apt[@]}" update || true
  (cd "$downloads" && "${apt[@]}" download libgmp-dev libgmp10 libgmpxx4ldbl libgtest-dev \
    libssl-dev libssl3 libzstd-dev libzstd1)
  for package in "$downloads"/*.deb; do dpkg-deb --extract "$package" "$downloads/root"; done
  mv "$downloads/root" "$root"
  rm -rf "$downloads"
}

samples/install-packages.sh cross
[[ -d $root ]] || unpack_libraries
cmake -S . -B "$build" -G Ninja -DGPUSIGN_TESTS=ON -DGPUSIGN_CUDA=OFF \
  -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64 \
  -DCMAKE_CXX_COMPILER=aarch64-linux-gnu-g++ -DCMAKE_PREFIX_PATH="$root/usr" \
  -DCMAKE_CXX_FLAGS="-Wno-psabi -isystem $root/usr/include/aarch64-linux-gnu" \
  -DCMAKE_BUILD_RPATH="$libraries" "$@"
cmake --build "$build" --target engine_tests

if [[ -z ${GPUSIGN_VECTORS:-} && -d ../shared/vectors ]]; then
  GPUSIGN_VECTORS=$(realpath ../shared/vectors)
  export GPUSIGN_VECTORS
fi
# The NEON tests compare with the scalar code. Of them, these take minutes under qemu.
readonly slow='*Distribution*:*SlhDsaVectors.Sign*:*SlhDsa.Rejects*:*NeverRepeats*:*GivesRandomKeys*'
export GTEST_FILTER=${GTEST_FILTER:-*/neon:*KnownAnswer*:Sha2.*:LaneHashes.*-$slow}
export QEMU_LD_PREFIX=/usr/aarch64-linux-gnu
# Were NEON not detected, no test would run and none would fail.
qemu-aarch64 "$build/engine_tests" --gtest_list_tests --gtest_filter='*' | grep /neon >/dev/null
shards=$(nproc)
seq 0 $((shards - 1)) | GTEST_TOTAL_SHARDS=$shards xargs -P "$shards" -I{} \
  env GTEST_SHARD_INDEX={} qemu-aarch64 "$build/engine_tests" --gtest_brief=1
