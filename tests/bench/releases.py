#!/usr/bin/env python3
"""Times sign-files and verify-files on a tree of mixed sizes and on one huge file, and --detached
beside `openssl dgst -shake256`."""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

sys.dont_write_bytecode = True

from job_inputs import Maker  # noqa: E402
from jobs import run_with_usage  # noqa: E402

DETACHED_BYTES = 1 << 30


def measure(label: str, command: list[str], output: str, runs: int) -> None:
    results = []
    for _ in range(runs):
        Path(output).unlink(missing_ok=True)
        results.append(run_with_usage(command))
    seconds = statistics.median(seconds for seconds, _ in results)
    cpu = statistics.median(usage.ru_utime + usage.ru_stime for _, usage in results)
    ram = max(usage.ru_maxrss for _, usage in results) >> 10
    report = Path("report")
    backend = json.loads(report.read_text())["backend"] if report.exists() else ""
    report.unlink(missing_ok=True)
    print(f"{label:52} {seconds:7.3f} s {cpu:6.1f} CPU-s {ram:5} MiB  {backend}", flush=True)


def both_ways(name: str, digest: str, cores: list[int], arguments: argparse.Namespace) -> None:
    start = ["taskset", "-c", ",".join(map(str, cores)), arguments.gpusign]
    flags = ["-k", "bench", "-C", "tree", "--quiet", "--report", "report"]
    flags += ["--backend", arguments.backend]
    label = f"{name}, {digest}, {len(cores)} cores"
    sign = [*start, "sign-files", *flags, "--digest", digest, "-o", "sigs"]
    measure(f"sign {label}", sign, "sigs", arguments.runs)
    verify = [*start, "verify-files", *flags, "sigs", "-o", "verdicts"]
    measure(f"verify {label}", verify, "verdicts", arguments.runs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gpusign", type=os.path.abspath, help="the binary")
    parser.add_argument("--scale", type=float, default=1, help="multiplies the size of each job")
    parser.add_argument("--scratch", default="/dev/shm", help="needs 18 GB at a scale of 1")
    parser.add_argument("--runs", type=int, default=3, help="the median of this many counts")
    parser.add_argument("--backend", default="auto")
    arguments = parser.parse_args()
    cores = sorted(os.sched_getaffinity(0))
    with tempfile.TemporaryDirectory(dir=Path(arguments.scratch).resolve()) as scratch:
        os.chdir(scratch)
        os.environ["GPUSIGN_KEYRING"] = "keys"
        maker = Maker(arguments.gpusign, arguments.backend, arguments.gpusign)
        maker.tree(round(60_000 * arguments.scale))
        for digest in ("sha512", "fsverity-sha512"):
            both_ways("mixed tree", digest, cores, arguments)
        shutil.rmtree("tree")

        maker.one_file(round(16384 * arguments.scale))
        for some in (cores, cores[:4]):
            both_ways("one file", "fsverity-sha512", some, arguments)

        os.truncate("tree/image", round(DETACHED_BYTES * min(arguments.scale, 1)))
        sign = [arguments.gpusign, "sign-files", "-q", "-k", "bench", "--detached", "tree/image"]
        measure("sign --detached", sign, "tree/image.sig", arguments.runs)
        if shutil.which("openssl"):
            digest = ["openssl", "dgst", "-shake256", "-xoflen", "64", "-out", "sum", "tree/image"]
            measure(subprocess.getoutput("openssl version")[:14], digest, "sum", arguments.runs)


if __name__ == "__main__":
    main()
