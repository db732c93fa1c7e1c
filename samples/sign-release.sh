#!/usr/bin/env bash
# Signs a release directory, then checks it as someone who downloads it would.
#
#   gpusign keygen release -a ml-dsa-65     # once; other tools can verify ML-DSA too
#   samples/sign-release.sh DIRECTORY [KEY_NAME [SERIAL]]
#
# It writes DIRECTORY/SIGS.jsonl, and KEY_NAME.pem in the current directory. Publish the PEM file by
# another way than the release: a key that travels with the files proves nothing about them.
set -euo pipefail

directory=${1:?usage: sign-release.sh DIRECTORY [KEY_NAME [SERIAL]]}
key=${2:-release}
serial=${3:-$(date +%s)}
gpusign=${GPUSIGN:-gpusign}

# A new key would be one that nobody trusts, so a mistyped name must not make one.
if ! public_key=$("$gpusign" keys export "$key"); then
  echo "To make the key: gpusign keygen $key -a ml-dsa-65" >&2
  exit 2
fi

# The publisher.
echo "$public_key" >"$key.pem"
"$gpusign" sign-files -k "$key" -C "$directory" --exclude /.git --serial "$serial" \
  -o "$directory/SIGS.jsonl"

# The recipient, who has only the public key. Any modified, missing or added file is named, and
# makes the exit status 1. So does an earlier release.
"$gpusign" verify-files -k "./$key.pem" -C "$directory" "$directory/SIGS.jsonl" . \
  --min-serial "$serial" --failures-only
