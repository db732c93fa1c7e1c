#!/usr/bin/env bash
# Signs a release directory, then checks it as someone who downloads it would.
#
#   samples/sign-release.sh DIRECTORY [KEY_NAME [ALGORITHM]]
#
# It writes DIRECTORY/SIGS.jsonl, and KEY_NAME.pem in the current directory. Publish the PEM file by
# another way than the release: a key that travels with the files proves nothing about them.
set -euo pipefail

directory=${1:?usage: sign-release.sh DIRECTORY [KEY_NAME [ALGORITHM]]}
key=${2:-release}
algorithm=${3:-falcon-512}
gpusign=${GPUSIGN:-gpusign}

# The publisher. A second keygen reuses the key.
"$gpusign" keygen "$key" -a "$algorithm"
"$gpusign" keys export "$key" >"$key.pem"
"$gpusign" sign-files -k "$key" -C "$directory" -o "$directory/SIGS.jsonl"

# The recipient, who has only the public key. Any modified, missing or added file is named, and
# makes the exit status 1.
"$gpusign" verify-files -k "./$key.pem" -C "$directory" "$directory/SIGS.jsonl" . --failures-only
