#!/usr/bin/env python3
"""Times verify-certs on ML-DSA-65 leaves under one CA, and under many intermediates with a long CRL.

Neighbouring leaves have different issuers. The CRL is the first intermediate's, and lists none of
them. Loading is timed by the same command on one leaf of each issuer, and taken off.
"""

import argparse
import os
import random
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

sys.dont_write_bytecode = True
sys.path.append(str(Path(__file__).resolve().parent.parent / "support"))

from job_inputs import repeat  # noqa: E402
from jobs import run  # noqa: E402
from pki import Party, Pki, name, pem, tbs_certificate  # noqa: E402

ALGORITHM = "ml-dsa-65"
BLOCK = 10_000  # So many distinct leaves are repeated to the full count.


def write_leaves(pki: Pki, issuers: list[Party], count: int) -> None:
    chance, model = random.Random(1), pki.party("leaf", algorithm=ALGORITHM)
    work = []
    for number in range(BLOCK):
        leaf, issuer = replace(model, name=name(f"leaf-{number}")), issuers[number % len(issuers)]
        work.append((tbs_certificate(leaf, issuer, 2 * chance.getrandbits(62)), issuer))
    leaves = [pem(leaf) for leaf in pki.sign_all(work)]
    Path("few.pem").write_bytes(b"".join(leaves[: len(issuers)]))
    repeat("leaves.pem", b"".join(leaves), count // BLOCK)


def measure(label: str, options: list[str], arguments: argparse.Namespace) -> float:
    command = [arguments.gpusign, "verify-certs", "--quiet", "--backend", arguments.backend]
    command += ["--at", "2030-01-01", "--ca", "root.pem", *options, "-o", "verdicts.jsonl"]
    loading, whole = (
        min(run([*command, leaves])[0] for _ in range(arguments.runs))
        for leaves in ("few.pem", "leaves.pem")
    )
    print(f"{label:20} {whole:7.3f} s, of which loading {loading:.3f}", flush=True)
    return whole - loading


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gpusign", type=os.path.abspath, help="the binary that is timed")
    parser.add_argument("--signer", type=os.path.abspath, help="another, to make the inputs")
    parser.add_argument("--leaves", type=int, default=2_000_000, help=f"a multiple of {BLOCK}")
    parser.add_argument("--issuers", type=int, default=1000)
    parser.add_argument("--revoked", type=int, default=1_000_000)
    parser.add_argument("--runs", type=int, default=3, help="the best of this many counts")
    parser.add_argument("--backend", default="auto")
    parser.add_argument("--scratch", default="/dev/shm", help="needs 7.8 KB for each leaf")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=arguments.scratch) as scratch:
        os.chdir(scratch)
        os.environ["GPUSIGN_KEYRING"] = "keys"
        pki = Pki(arguments.signer or arguments.gpusign)
        root = pki.party("root", algorithm=ALGORITHM)
        Path("root.pem").write_bytes(pem(pki.issue(root, root, ca=True)))
        write_leaves(pki, [root], arguments.leaves)
        one = measure("one CA", [], arguments)

        issuers = [pki.party(f"ca {n}", algorithm=ALGORITHM) for n in range(arguments.issuers)]
        work = [(tbs_certificate(ca, root, next(pki.serials), ca=True), root) for ca in issuers]
        Path("cas.pem").write_bytes(b"".join(map(pem, pki.sign_all(work))))
        chance = random.Random(2)
        serials = [2 * chance.getrandbits(62) + 1 for _ in range(arguments.revoked)]
        Path("crl.der").write_bytes(pki.revoke(issuers[0], serials))
        write_leaves(pki, issuers, arguments.leaves)
        options = ["--untrusted", "cas.pem", "--crl", "crl.der"]
        many = measure(f"{arguments.issuers} intermediates", options, arguments)
    print(f"Apart from loading, {many / one:.2f} times as long")


if __name__ == "__main__":
    main()
