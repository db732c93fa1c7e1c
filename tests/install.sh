#!/usr/bin/env bash
# Puts gpusign under a temporary prefix and tries it there: outside the checkout, with an empty
# environment, and as an ordinary user (nobody, if this is root).
#
#   tests/install.sh [SOURCE]...
#
# A SOURCE is a .deb, a .tar.gz, a build directory, or a git URL to clone and build as the README
# says. The default is this checkout's last commit, as a file:// URL, which takes many minutes.
# It needs bats, jq, man and readelf.
set -euo pipefail
umask 022
checkout=$(realpath "$(dirname "$(realpath "${BASH_SOURCE[0]}")")/..")
readonly checkout

# Not under $TMPDIR, which may be closed to other users.
scratch=$(mktemp -d /tmp/gpusign-install.XXXXXX)
trap 'rm -rf "$scratch"' EXIT
chmod 755 "$scratch"
user=()
((EUID != 0)) || user=(setpriv --reuid=nobody --regid="$(id -g nobody)" --clear-groups)

# as_user COMMAND...: in the user's home, with the prefix on the path.
as_user() {
  "${user[@]}" env -i -C "$home" HOME="$home" PATH="$prefix/bin:/usr/local/bin:/usr/bin:/bin" "$@"
}

hand_over() {
  ((EUID != 0)) || chown -R nobody: "$@"
}

build_from() {
  "$checkout/samples/install-packages.sh" test
  # The user may not be able to read the URL, and git distrusts another's repository.
  git clone --quiet --bare "$1" "$home/origin.git"
  hand_over "$home/origin.git"
  as_user git clone --quiet "file://$home/origin.git" gpusign
  as_user gpusign/samples/quickstart.sh
  as_user cmake --install gpusign/build --prefix "$prefix"
  rm -rf "$home/gpusign" "$home/origin.git"
}

try() {
  local place home prefix
  place=$(mktemp -d "$scratch/XXXXXX")
  chmod 755 "$place"
  home=$place/home prefix=$place/usr
  mkdir "$home"
  hand_over "$home"
  echo "# $1"
  case $1 in
    *://*) prefix=$home/.local && build_from "$1" ;;
    *.deb) dpkg-deb --extract "$1" "$place" ;;
    *.tar.gz) mkdir "$prefix" && tar -xpzf "$1" -C "$prefix" --strip-components=1 ;;
    # Naming the component spares the list of what the user has installed from this build.
    *) cmake --install "$1" --component gpusign --prefix "$prefix" >/dev/null ;;
  esac
  install -m 644 "$checkout/tests/support/installed.bats" "$home"
  as_user PREFIX="$prefix" PAGES="$(basename -s .md "$checkout"/man/*.[1-8].md)" \
    bats --tap --print-output-on-failure installed.bats
}

(($# > 0)) || set -- "file://$checkout"
for source in "$@"; do try "$source"; done
