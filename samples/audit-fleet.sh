#!/usr/bin/env bash
# Audits a fleet's certificates: what is expired, revoked, about to expire, otherwise wrong, and not
# yet post-quantum.
#   audit-fleet.sh --ca ROOTS [OPTION of verify-certs]... INPUT...
# With no argument it audits the scan in fleet/. DAYS says how soon is soon; the default is 30. The
# exit status is that of verify-certs. It needs jq. The binary is $GPUSIGN, or else the checkout's
# build/gpusign, or else the one on the path.
set -euo pipefail
samples=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
gpusign=$(PATH=$samples/../build:$PATH command -v "${GPUSIGN:-gpusign}") || {
  echo "There is no ${GPUSIGN:-gpusign}; samples/quickstart.sh builds it." >&2
  exit 2
}
fleet=$samples/fleet
(($# > 0)) || set -- --ca "$fleet/roots.pem" --untrusted "$fleet/intermediates.pem" \
  --crl "$fleet/crls.pem" --require-crl --at 2030-01-01 "$fleet/scan.jsonl"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

status=0
"$gpusign" verify-certs --details --expires-within "${DAYS:-30}" \
  -o "$work/verdicts.jsonl" --report "$work/report.json" "$@" || status=$?
[[ -e $work/verdicts.jsonl ]] || exit "$status"

# list TITLE CONDITION FACT: the last two are in jq. Values are shown as JSON, so none can forge a line.
list() {
  echo "$1:"
  jq -r "select($2) | \"  \(.id // .subject // .file | tojson)  \($3 | tojson)\"" "$work/verdicts.jsonl"
}

list Expired '.reason == "expired"' '.detail | split(": ")[-1]'
list Revoked '.reason == "revoked"' '.revocation_reason // "a CA on its path"'
list "About to expire" '.reason == "expires_soon"' '.detail | split(": ")[-1]'
list "Otherwise wrong" '.reason | IN(null, "expired", "revoked", "expires_soon") | not' .reason
list "Not yet post-quantum" '.post_quantum == false and .chain != []' '{key_alg, sig_alg, issuer}'
jq -r '"Post-quantum paths: \((.post_quantum_share // 0) * 100 | floor)%"' "$work/report.json"
exit "$status"
