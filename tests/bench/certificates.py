#!/usr/bin/env python3
"""Times verify-certs on distinct ML-DSA-65 leaves in PEM, and on one core against OpenSSL."""

import argparse
import base64
import json
import multiprocessing
import os
import statistics
import sys
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

sys.dont_write_bytecode = True
sys.path.append(str(Path(__file__).resolve().parent.parent / "support"))

from jobs import run  # noqa: E402
from pki import Party, Pki, envelope, name, pem, tbs_certificate  # noqa: E402

ALGORITHM = "ml-dsa-65"
FIRST_SERIAL = 1 << 62
ROUND = 200_000  # The leaves that are signed at a time,
SHARE = 1000  # and that one process handles at a time.


def make_tbs(template: bytes, model: Party, number: int) -> bytes:
    """Each leaf has its own serial number, name and key. Any 32 bytes will do for a key's seed."""
    return (
        template.replace(
            FIRST_SERIAL.to_bytes(8, "big"), (FIRST_SERIAL + number).to_bytes(8, "big")
        )
        .replace(b"leaf-000000000", b"leaf-%09d" % number)
        .replace(model.public_key[:32], os.urandom(32))
    )


def write_manifest(ca: Party, model: Party, numbers: range) -> str:
    template = tbs_certificate(model, ca, FIRST_SERIAL)
    path = Path(f"{numbers.start % ROUND}.jsonl")
    bodies = (base64.b64encode(make_tbs(template, model, number)) for number in numbers)
    path.write_bytes(b"".join(b'{"msg_b64":"%s"}\n' % body for body in bodies))
    return str(path)


def write_leaves(ca: Party, numbers: range) -> None:
    """Signed records are all of one size, and so are leaves, so a share knows its places."""
    leaves = []
    with open("signed.jsonl", "rb") as signed:
        signed.seek(numbers.start % ROUND * len(signed.readline()))
        for _ in numbers:
            record = json.loads(signed.readline())
            tbs, signature = (base64.b64decode(record[field]) for field in ("msg_b64", "sig_b64"))
            leaves.append(pem(envelope(tbs, ca.algorithm, signature)))
    with open("leaves.pem", "r+b") as out:
        out.seek(numbers.start * len(leaves[0]))
        out.write(b"".join(leaves))


def make_leaves(gpusign: str, count: int) -> None:
    pki = Pki(gpusign)
    ca = pki.party("bench ca", algorithm=ALGORITHM)
    model = replace(pki.party("leaf", algorithm=ALGORITHM), name=name("leaf-000000000"))
    Path("ca.pem").write_bytes(pem(pki.issue(ca, ca, ca=True)))
    Path("leaves.pem").touch()
    with multiprocessing.Pool(len(os.sched_getaffinity(0))) as pool:
        for start in range(0, count, ROUND):
            numbers = range(start, min(start + ROUND, count))
            shares = [numbers[at : at + SHARE] for at in range(0, len(numbers), SHARE)]
            manifests = pool.map(partial(write_manifest, ca, model), shares)
            pki.run("sign", "--quiet", "-k", ca.key, *manifests, "-o", "signed.jsonl")
            pool.map(partial(write_leaves, ca), shares)
            for path in ("signed.jsonl", *manifests):
                os.unlink(path)


def measure(label: str, command: list[str], count: int, runs: int) -> float:
    """A command that finds any leaf wanting fails, and ends the benchmark."""
    results = [run(command) for _ in range(runs)]
    seconds = statistics.median(result[0] for result in results)
    print(
        f"{label:22} {count:8} leaves {seconds:8.3f} s {count / seconds:9.0f} /s  "
        f"RAM {max(result[1] for result in results):4.0f} MiB",
        flush=True,
    )
    return seconds


def compare_on_one_core(verify: list[str], openssl: str, total: int, runs: int) -> None:
    """openssl verify checks only the first certificate of a file, so each gets its own."""
    count, size = min(total, 4000), Path("leaves.pem").stat().st_size // total
    files = [f"{number}.pem" for number in range(count)]
    with open("leaves.pem", "rb") as leaves:
        for file in files:
            Path(file).write_bytes(leaves.read(size))
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    ours = measure("one core, gpusign", [*verify, "--backend", "cpu", *files], count, runs)
    command = ["/bin/sh", "-c", 'exec "$@" >openssl.txt', "sh", openssl, "verify"]
    command += ["-no-CApath", "-no-CAstore", "-CAfile", "ca.pem", *files]
    theirs = measure("one core, openssl", command, count, runs)
    print(f"gpusign is {theirs / ours:.1f} times as fast on one core")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gpusign", type=Path, help="the binary")
    parser.add_argument("scratch", help="a directory with 2 GB, and 7.8 KB for each leaf")
    parser.add_argument("count", type=int, help="how many leaves")
    parser.add_argument("openssl", type=Path, nargs="?", help="of version 3.5 or later")
    parser.add_argument("--runs", type=int, default=3, help="the median of this many counts")
    parser.add_argument("--backend", nargs="+", default=["auto"])
    arguments = parser.parse_args()
    gpusign = str(arguments.gpusign.resolve())
    openssl = arguments.openssl and str(arguments.openssl.resolve())
    with tempfile.TemporaryDirectory(dir=Path(arguments.scratch).resolve()) as scratch:
        os.chdir(scratch)
        os.environ["GPUSIGN_KEYRING"] = "keys"
        make_leaves(gpusign, arguments.count)
        verify = [gpusign, "verify-certs", "--quiet", "--ca", "ca.pem", "-o", "verdicts.jsonl"]
        for backend in arguments.backend:
            command = [*verify, "--backend", backend, "--report", "report.json", "leaves.pem"]
            measure(f"all cores, {backend}", command, arguments.count, arguments.runs)
            report = json.loads(Path("report.json").read_text())
            if report["verdicts"]["valid"] != arguments.count:
                sys.exit(f"not every leaf was checked: {report}")
            print(f"all valid; back end {report['backend']}")
        if openssl:
            compare_on_one_core(verify, openssl, arguments.count, arguments.runs)


if __name__ == "__main__":
    main()
