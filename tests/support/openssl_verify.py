#!/usr/bin/env python3
"""Says what `openssl verify` first objects to in a case's {ca,untrusted,crl,leaf}.pem, in our words.

openssl_verify.py OPENSSL "OPTIONS OF GPUSIGN"
"""

import subprocess
import sys
from pathlib import Path

PURPOSES = {"server": "sslserver", "client": "sslclient", "email": "smimesign"}
PURPOSES |= {"code": "codesign", "timestamp": "timestampsign"}
REASONS = {
    "key usage does not include certificate signing": "bad_key_usage",
    "invalid CA certificate": "not_a_ca",
    "unhandled critical": "unsupported",
    "unsupported name constraint type": "unsupported",
    "CRL": "bad_crl",
    "certificate revoked": "revoked",
    "certificate has expired": "expired",
    "certificate is not yet valid": "not_yet_valid",
    "certificate signature failure": "bad_signature",
    "path length constraint exceeded": "path_too_long",
    "subtree violation": "name_constraint",
    "name syntax": "name_constraint",
    "policy": "bad_policy",
    "purpose": "bad_purpose",
    "issuer certificate": "no_issuer",
    "self-signed certificate": "no_issuer",
}


def reason_of(openssl, options, case=Path()):
    command = [openssl, "verify", "-attime", "1893456000", "-no-CApath", "-no-CAstore"]
    command += ["-partial_chain", "-CAfile", "ca.pem", "-policy_check"]
    if (case / "untrusted.pem").exists():
        command += ["-untrusted", "untrusted.pem"]
    if (case / "crl.pem").exists():
        command += ["-CRLfile", "crl.pem"]
    if (case / "crl.pem").exists() or "--require-crl" in options:
        command += ["-crl_check_all", "-extended_crl", "-use_deltas"]
    for option, value in zip(options, options[1:]):
        if option == "--purpose":
            command += ["-purpose", PURPOSES.get(value, "any")]
        elif option == "--policy":
            command += ["-policy", value, "-explicit_policy"]
    if "--policy" not in options:
        command += ["-policy", "2.5.29.32.0"]
    result = subprocess.run([*command, "leaf.pem"], cwd=case, capture_output=True, text=True)
    if result.returncode == 0:
        return "valid"
    reason = next((ours for said, ours in REASONS.items() if said in result.stderr), result.stderr)
    return "no_crl" if reason == "bad_crl" and "--require-crl" in options else reason


if __name__ == "__main__":
    print(reason_of(sys.argv[1], sys.argv[2].split()))
