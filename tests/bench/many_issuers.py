#!/usr/bin/env python3
"""Times verify-certs on ML-DSA-65 leaves under one CA, under a constrained one, and under many.

The constrained CA limits DNS and directory names, and its CRL is required. Under the many,
neighbouring leaves have different issuers, and the first has a long CRL. No CRL lists any
leaf. Loading is timed by the same command on one leaf of each issuer, and taken off.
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

import pki_extensions as x  # noqa: E402
from job_inputs import repeat  # noqa: E402
from jobs import run  # noqa: E402
from pki import Party, Pki, pem, tbs_certificate  # noqa: E402

ALGORITHM = "ml-dsa-65"
BLOCK = 10_000  # So many distinct leaves are repeated to the full count.


def write_leaves(pki: Pki, issuers: list[Party], count: int) -> None:
    chance, model = random.Random(1), pki.party("leaf", algorithm=ALGORITHM)
    work = []
    for number in range(BLOCK):
        host, issuer = f"leaf-{number}.example.org", issuers[number % len(issuers)]
        leaf = replace(model, name=x.dn(f"O=Example/CN={host}"))
        names = x.alt_names(x.dns(host), x.dns(f"www.{host}"))
        tbs = tbs_certificate(leaf, issuer, 2 * chance.getrandbits(62), extra=[names])
        work.append((tbs, issuer))
    leaves = [pem(leaf) for leaf in pki.sign_all(work)]
    Path("few.pem").write_bytes(b"".join(leaves[: len(issuers)]))
    repeat("leaves.pem", b"".join(leaves), count // BLOCK)


def measure(label: str, options: list[str], arguments: argparse.Namespace) -> float:
    command = [arguments.gpusign, "verify-certs", "--quiet", "--backend", arguments.backend]
    command += ["--at", "2030-01-01", "--ca", "root.pem", *options, "-o", "verdicts.jsonl"]
    loading, whole = (
        min(run([*command, leaves]) for _ in range(arguments.runs))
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

        chance = random.Random(2)
        serials = [2 * chance.getrandbits(62) + 1 for _ in range(arguments.revoked)]
        ca = pki.party("constrained", algorithm=ALGORITHM)
        permitted = [x.dns("example.org"), x.directory(x.dn("O=Example"))]
        limits = x.name_constraints(permitted, [x.dns("internal.example.org")])
        Path("cas.pem").write_bytes(pem(pki.issue(ca, root, ca=True, extra=[limits])))
        Path("crl.der").write_bytes(pki.revoke(root) + pki.revoke(ca, serials[:10_000]))
        write_leaves(pki, [ca], arguments.leaves)
        options = ["--untrusted", "cas.pem", "--crl", "crl.der"]
        constrained = measure("constrained", [*options, "--require-crl"], arguments)

        issuers = [pki.party(f"ca {n}", algorithm=ALGORITHM) for n in range(arguments.issuers)]
        work = [(tbs_certificate(ca, root, next(pki.serials), ca=True), root) for ca in issuers]
        Path("cas.pem").write_bytes(b"".join(map(pem, pki.sign_all(work))))
        Path("crl.der").write_bytes(pki.revoke(issuers[0], serials))
        write_leaves(pki, issuers, arguments.leaves)
        many = measure(f"{arguments.issuers} intermediates", options, arguments)
    print(f"Apart from loading, {constrained / one:.2f} and {many / one:.2f} times as long")


if __name__ == "__main__":
    main()
