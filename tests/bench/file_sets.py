#!/usr/bin/env python3
"""Times sign-files and verify-files on a tree of small files, beside sha256sum."""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from jobs import run

FILE_BYTES = 4096
FILES_PER_DIRECTORY = 500


def write_directory(numbers: range) -> None:
    directory = Path(f"tree/d{numbers.start // FILES_PER_DIRECTORY:05}")
    directory.mkdir(parents=True)
    for number in numbers:
        (directory / f"file-{number:08}.bin").write_bytes(os.urandom(FILE_BYTES))


def write_tree(count: int) -> None:
    starts = range(0, count, FILES_PER_DIRECTORY)
    with ProcessPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        list(pool.map(write_directory, (range(count)[s : s + FILES_PER_DIRECTORY] for s in starts)))


def time_sha256sum(runs: int) -> float:
    """The names are found beforehand, so this is reading and hashing alone."""
    with open("names", "wb") as names:
        subprocess.run(["find", "tree", "-type", "f", "-print0"], stdout=names, check=True)
    results = []
    for _ in range(runs):
        with open("sums", "wb") as sums:
            start = time.perf_counter()
            subprocess.run(["xargs", "-0", "-a", "names", "sha256sum"], stdout=sums, check=True)
            results.append(time.perf_counter() - start)
    return statistics.median(results)


def measure(gpusign: str, algorithm: str, arguments: argparse.Namespace, baseline: float) -> None:
    keygen = [gpusign, "keygen", algorithm, "-a", algorithm, "--quiet"]
    subprocess.run(keygen, check=True, stdout=subprocess.DEVNULL)
    flags = ["-k", algorithm, "-C", "tree", "--quiet", "--report", "report.json"]
    flags += ["--backend", arguments.backend]
    for job, operands, output in (
        ("sign-files", ["--seal-only"] if arguments.seal_only else [], "sigs.jsonl"),
        ("verify-files", ["sigs.jsonl"], "verdicts.jsonl"),
    ):
        results = []
        for _ in range(arguments.runs):
            Path(output).unlink(missing_ok=True)
            results.append(run([gpusign, job, *flags, *operands, "-o", output]))
        report = json.loads(Path("report.json").read_text())
        if report["verdicts"]["valid"] != arguments.count:
            sys.exit(f"{job} did not cover every file: {report}")
        seconds = statistics.median(result[0] for result in results)
        print(
            f"{job:12} {algorithm:10} {seconds:7.3f} s  {seconds / baseline:5.2f} of sha256sum  "
            f"RAM {max(result[1] for result in results):4.0f} MiB  {report['backend']}",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gpusign", type=Path, help="the binary")
    parser.add_argument("scratch", help="a directory with 10 KB free for each file")
    parser.add_argument("count", type=int, help="how many files of 4 KiB")
    parser.add_argument("--algorithms", nargs="+", default=["falcon-512", "ml-dsa-65"])
    parser.add_argument("--runs", type=int, default=3, help="the median of this many counts")
    parser.add_argument("--backend", default="auto")
    parser.add_argument("--seal-only", action="store_true")
    arguments = parser.parse_args()
    if not shutil.which("sha256sum"):
        sys.exit("sha256sum is missing")
    gpusign = str(arguments.gpusign.resolve())
    with tempfile.TemporaryDirectory(dir=Path(arguments.scratch).resolve()) as scratch:
        os.chdir(scratch)
        os.environ["GPUSIGN_KEYRING"] = "keys"
        write_tree(arguments.count)
        baseline = time_sha256sum(arguments.runs)
        print(f"{'sha256sum':23} {baseline:7.3f} s  {arguments.count} files", flush=True)
        for algorithm in arguments.algorithms:
            measure(gpusign, algorithm, arguments, baseline)


if __name__ == "__main__":
    main()
