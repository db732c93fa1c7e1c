#!/usr/bin/env python3
"""Times verify-certs on distinct leaves in PEM, and on one core against OpenSSL."""

import argparse
import json
import os
import statistics
import sys
import tempfile
from pathlib import Path

sys.dont_write_bytecode = True

from jobs import run  # noqa: E402


def make_leaves(gpusign: str, kind: str, count: int) -> None:
    """Writes ca.pem and leaves.pem, with the program that the tests' build puts beside gpusign."""
    run([str(Path(gpusign).with_name("make_leaves")), kind, str(count)])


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
    parser.add_argument("scratch", help="a directory with up to 8 KB for each leaf")
    parser.add_argument("count", type=int, help="how many leaves")
    parser.add_argument("openssl", type=Path, nargs="?", help="of version 3.5 or later")
    parser.add_argument("--kind", default="ml-dsa-65", help="or p-256, p-384 or rsa-2048")
    parser.add_argument("--runs", type=int, default=3, help="the median of this many counts")
    parser.add_argument("--backend", nargs="+", default=["auto"])
    arguments = parser.parse_args()
    gpusign = str(arguments.gpusign.resolve())
    openssl = arguments.openssl and str(arguments.openssl.resolve())
    with tempfile.TemporaryDirectory(dir=Path(arguments.scratch).resolve()) as scratch:
        os.chdir(scratch)
        make_leaves(gpusign, arguments.kind, arguments.count)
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
