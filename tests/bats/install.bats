#!/usr/bin/env bats
# Installs and packages the build under test. tests/install.sh also tries a clone, or a release.

load helpers

setup() {
  common_setup
  build=${GPUSIGN%/*}
  try=$BATS_TEST_DIRNAME/../install.sh
  [[ -f $build/CPackConfig.cmake ]] || skip "gpusign is not in its build directory"
  [[ -d $build/man/man1 ]] || skip "the man pages are not built; they need lowdown"
  command -v man >/dev/null || skip "no man"
  installed_before=$(what_is_installed)
}

what_is_installed() {
  stat --format=%y "$build/install_manifest.txt" 2>/dev/null || echo nothing
}

# The README's way to uninstall reads that list.
teardown() {
  [[ -z ${installed_before:-} || $(what_is_installed) == "$installed_before" ]]
}

# package GENERATOR: under a umask that must not reach the package.
package() (
  umask 077
  cpack --config "$build/CPackConfig.cmake" -G "$1" -B "$PWD"
  sha256sum --check ./*.sha256
)

@test "cmake --install gives an ordinary user all that is needed" {
  "$try" "$build"
}

@test "so does the .tar.gz" {
  package TGZ
  "$try" gpusign-*.tar.gz
}

@test "so does the .deb, which depends on the libraries and on nothing of NVIDIA's" {
  command -v dpkg-shlibdeps >/dev/null || skip "no dpkg-shlibdeps"
  package DEB
  "$try" gpusign_*.deb
  run -0 dpkg-deb --field gpusign_*.deb Depends
  [[ $output == *libc6*libgmp10*libssl3*libstdc++6* && ! $output =~ cuda|nvidia|zstd ]]
  dpkg-deb --contents gpusign_*.deb >contents
  grep -q ' ./usr/lib/bats/gpusign/load.bash$' contents
  grep -q ' ./usr/share/man/man1/gpusign.1.gz$' contents
  grep -q ' ./usr/share/zsh/vendor-completions/_gpusign$' contents
  run -1 grep -vE '^(drwxr-xr-x|-rwxr-xr-x|-rw-r--r--) root/root ' contents
}
