#!/usr/bin/env bash
# Checks a bundle of ML-DSA certificates against a root and a CRL. It writes no file. The binary is
# $GPUSIGN, or else the checkout's build/gpusign, or else the one on the path.
set -euo pipefail
samples=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
gpusign=$(PATH=$samples/../build:$PATH command -v "${GPUSIGN:-gpusign}") || {
  echo "There is no ${GPUSIGN:-gpusign}; samples/quickstart.sh builds it." >&2
  exit 2
}
gpusign=$(realpath "$gpusign")
cd "$samples/certificates"

# expect STATUS ARGUMENT...
expect() {
  local status=0
  printf '$ gpusign verify-certs %s\n' "${*:2}"
  "$gpusign" verify-certs "${@:2}" || status=$?
  if ((status != $1)); then
    echo "The exit status was $status, not $1." >&2
    exit 1
  fi
  echo
}

echo "bundle.pem holds three leaves, then the intermediate that signed them."
expect 0 --ca root.pem --at 2025-06-01 bundle.pem

echo "One leaf has since been revoked and one has expired, so the exit status is 1."
expect 1 --ca root.pem --crl issuing.crl --at 2030-01-01 --failures-only bundle.pem

echo "Their signatures are as good as ever."
expect 0 --ca root.pem --signature-only bundle.pem

echo "All went as it should."
