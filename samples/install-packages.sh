#!/usr/bin/env bash
# Installs whichever Debian or Ubuntu packages are missing for a purpose, and says which.
# Usage: install-packages.sh [build | test | lint | cross | slurm]
# `test` includes `build`, and the others include `test`.
set -euo pipefail

build=(g++ cmake ninja-build libcli11-dev nlohmann-json3-dev libzstd-dev libxxhash-dev libssl-dev
  libgmp-dev libhwy-dev libutfcpp-dev lowdown dpkg-dev file)
test=(libgtest-dev bats jq zstd openssl python3-venv valgrind man-db bash-completion zsh fish
  parallel strace acl fsverity git)
# From version 22 clang-tidy passes over system headers, which makes it several times faster.
lint=(clang-format clang-tidy-22 shellcheck)
cross=(g++-aarch64-linux-gnu qemu-user)
slurm=(slurmctld slurmd slurm-client munge iproute2 procps)

case ${1:-build} in
  build) wanted=("${build[@]}") ;;
  test) wanted=("${build[@]}" "${test[@]}") ;;
  lint) wanted=("${build[@]}" "${test[@]}" "${lint[@]}") ;;
  cross) wanted=("${build[@]}" "${test[@]}" "${cross[@]}") ;;
  slurm) wanted=("${build[@]}" "${test[@]}" "${slurm[@]}") ;;
  *)
    echo "usage: $0 [build | test | lint | cross | slurm]" >&2
    exit 2
    ;;
esac

if ! command -v apt-get >/dev/null; then
  echo "This is not Debian or Ubuntu, so nothing is installed. Needed: ${wanted[*]}" >&2
  exit 0
fi

missing=()
for package in "${wanted[@]}"; do
  status=$(dpkg-query --show --showformat='${db:Status-Status} ' "$package" 2>/dev/null || true)
  [[ " $status" == *" installed "* ]] || missing+=("$package")
done
((${#missing[@]} > 0)) || exit 0

as_root=()
if ((EUID != 0)); then
  if ! command -v sudo >/dev/null; then
    echo "Packages are missing. As root, run: apt-get install ${missing[*]}" >&2
    exit 1
  fi
  as_root=(sudo)
fi

echo "Installing missing packages: ${missing[*]}" >&2
apt=("${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
# One unreachable source fails the update, though the others may have all that we need.
"${apt[@]}" update >&2 || true
"${apt[@]}" install --yes --no-install-recommends "${missing[@]}" >&2
