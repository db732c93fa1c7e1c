#!/usr/bin/env python3
"""Measures the figures of gpusign-performance(7) in one run, and saves them as JSON.

With --publish it then rewrites that page's tables, and draws the charts. A command that fails, or
that does not pass every record, ends the run.
"""

import argparse
import contextlib
import itertools
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

sys.dont_write_bytecode = True

import pages  # noqa: E402
from job_inputs import Job, Maker  # noqa: E402
from jobs import run, run_with_usage  # noqa: E402
from rivals import jwcrypto, openssl, sha256sum  # noqa: E402

K, M = 1000, 1_000_000
CPU_BENCHES_AT_ONCE = 4

Result = dict[str, Any]


class Row(NamedTuple):
    """A whole job. Neighbours with the same `make` and `count` share their input."""

    name: str
    make: tuple  # a method of Maker, and its arguments after the count
    count: int
    cpu_count: int = 0  # for the CPU alone, if that is measured
    rival: Callable[[argparse.Namespace], list[str]] | None = None
    rival_count: int = 0
    cores: int | None = None
    piped: bool = False
    unit: str = ""


def certificates(name: str, kind: str, count: int, cpu_count: int, rival_count: int) -> Row:
    rival = openssl if rival_count else None
    make = (Maker.certificates, kind)
    return Row(f"Verify certificates, {name}", make, count, cpu_count, rival, rival_count)


FALCON = (Maker.signed, "falcon-512")
LONG_MESSAGES = (Maker.signed, "ml-dsa-65", "jsonl", 1000)
SMALL_FILES = (Maker.listed_tree, 4096)
JOBS = [
    certificates("ML-DSA-65", "ml-dsa-65", 2 * M, 2 * M, 40 * K),
    certificates("P-256", "p-256", 10 * M, 200 * K, 40 * K),
    certificates("P-384", "p-384", 10 * M, 30 * K, 20 * K),
    certificates("RSA-2048", "rsa-2048", 10 * M, 500 * K, 40 * K),
    certificates("ML-DSA-65 with P-256", "mldsa65-ecdsa-p256-sha512", 2 * M, 200 * K, 0),
    Row("Verify tokens, ML-DSA-65", (Maker.lines, "jws"), 2 * M, 2 * M, jwcrypto, 40 * K),
    Row("Verify signed lines, ML-DSA-65", (Maker.lines, "jsonl"), 2 * M, 2 * M),
    Row("Verify JSONL, ML-DSA-65", LONG_MESSAGES, 2 * M, 2 * M),
    Row("Verify JSONL, ML-DSA-65, 4 cores", LONG_MESSAGES, 2 * M, cores=4),
    Row("Verify an archive, Falcon-512", (*FALCON, "gsa"), 10 * M, 3 * M),
    Row("Verify JSONL, Falcon-512", (*FALCON, "jsonl"), 10 * M, 3 * M),
    Row("Verify JSONL, Falcon-512, 4 cores", (*FALCON, "jsonl"), 10 * M, cores=4),
    Row("Verify JSONL in zstd, Falcon-512", (*FALCON, "jsonl.zst"), 2 * M, 2 * M),
    Row("Verify JSONL from a pipe, Falcon-512", (*FALCON, "jsonl"), 2 * M, 2 * M, piped=True),
    Row("Sign an archive, ML-DSA-65", (Maker.unsigned, "ml-dsa-65"), 2 * M, 400 * K),
    Row("Sign an archive, Falcon-512", (Maker.unsigned, "falcon-512"), 10 * M, 500 * K),
    Row("Sign an archive, SLH-DSA", (Maker.unsigned, "slh-dsa-sha2-128f"), 500 * K, 3 * K),
    Row("Sign a tree of files", (Maker.tree,), 60 * K, 60 * K, sha256sum, 60 * K),
    Row("Verify a tree of files", (Maker.listed_tree,), 60 * K, 60 * K, sha256sum, 60 * K),
    Row("Verify small files", SMALL_FILES, 200 * K, 200 * K, sha256sum, 200 * K),
    Row("Sign one large file", (Maker.one_file,), 16384, 16384, sha256sum, 2048, unit="MiB"),
    Row("Sign one large file, 4 cores", (Maker.one_file,), 16384, cores=4, unit="MiB"),
]


def time_job(gpusign: str, backend: str, row: Row, job: Job, runs: int) -> Result:
    command = [gpusign, *job.words]
    if row.piped:
        command = ["sh", "-c", 'cat "$0" | exec "$@"', command[-1], *command[:-1]]
    command += ["--quiet", "--backend", backend, "--report", "report", "-o", "out"]
    if row.cores:
        chosen = sorted(os.sched_getaffinity(0))[: row.cores]
        command = ["taskset", "-c", ",".join(map(str, chosen)), *command]
    timings = []
    for _ in range(runs):
        seconds, usage = run_with_usage(command)
        report = json.loads(Path("report").read_text())
        if not report["records"] == report["verdicts"]["valid"] == job.records:
            sys.exit(f"{gpusign} did not pass {job.records} records: {report}")
        Path("out").unlink()
        timings.append((seconds, usage.ru_utime + usage.ru_stime))
    seconds, cpu_seconds = statistics.median_low(timings)
    return {"s": seconds, "cpu_s": cpu_seconds, "backend": report["backend"]}


@contextlib.contextmanager
def made(make: tuple, count: int, arguments: argparse.Namespace) -> Iterator[Job]:
    """Enters a new directory that holds a job's input.

    That is read once, or the first contender would pay for Linux's first reading of each page.
    """
    with tempfile.TemporaryDirectory(dir=arguments.scratch) as path, contextlib.chdir(path):
        job = make[0](Maker(arguments.gpusign), count, *make[1:])
        run(["sh", "-c", "find . -type f -exec cat {} + >/dev/null"])
        yield job


def contenders(row: Row, arguments: argparse.Namespace) -> dict[str, int]:
    """Who runs the job, and on how much input."""
    counts = {"auto": row.count, "cpu": row.cpu_count, "rival": row.rival_count}
    if arguments.beside and re.search(arguments.beside_rows, row.name):
        counts["beside"] = row.count
    return {who: max(round(count * arguments.scale), 1) for who, count in counts.items() if count}


def time_contender(who: str, row: Row, job: Job, arguments: argparse.Namespace) -> Result:
    if who == "rival":
        assert row.rival
        return {"s": run(row.rival(arguments)), "name": row.rival.__name__}
    if who == "cpu":
        return time_job(arguments.gpusign, "cpu", row, job, 1)
    binary = arguments.gpusign if who == "auto" else arguments.beside
    return time_job(binary, "auto", row, job, arguments.runs)


def measure_jobs(arguments: argparse.Namespace) -> Iterator[Result]:
    rows = [row for row in JOBS if re.search(arguments.rows, row.name)]
    for (make, _), neighbours in itertools.groupby(rows, lambda row: (row.make, row.count)):
        trials = [(row, *each) for row in neighbours for each in contenders(row, arguments).items()]
        trials.sort(key=lambda trial: -trial[2])
        for count, alike in itertools.groupby(trials, lambda trial: trial[2]):
            with made(make, count, arguments) as job:
                for row, who, _ in alike:
                    timing = time_contender(who, row, job, arguments)
                    print(f"{row.name:44} {who:6} {count:8} {timing['s']:7.3f} s", flush=True)
                    yield {"job": row.name, "by": who, "count": count, "unit": row.unit, **timing}


def bench(gpusign: str, algorithm: str, options: list[str]) -> list[Result]:
    command = [gpusign, "bench", "--json", "-a", algorithm, *options]
    results: list[Result] = json.loads(subprocess.check_output(command))["results"]
    return results


def measure_engine(gpusign: str) -> Iterator[Result]:
    for algorithm in pages.ALGORITHMS:
        keys = [] if algorithm in pages.WITH_DISTINCT_KEYS else ["--keys", "one"]
        yield from bench(gpusign, algorithm, ["--backend", "gpu", *keys])
    one_core = ["--backend", "cpu", "--threads", "1", "--keys", "one"]
    with ThreadPoolExecutor(CPU_BENCHES_AT_ONCE) as pool:
        for results in pool.map(lambda name: bench(gpusign, name, one_core), pages.ALGORITHMS):
            yield from results


def measure(arguments: argparse.Namespace) -> None:
    os.environ["GPUSIGN_KEYRING"] = "keys"
    devices = json.loads(subprocess.check_output([arguments.gpusign, "devices", "--json"]))
    figures: Result = {"devices": devices, "jobs": [], "results": []}
    parts = {"jobs": measure_jobs(arguments), "results": measure_engine(arguments.gpusign)}
    for part in ["jobs"] if arguments.rows else parts:
        for result in parts[part]:
            figures[part].append(result)
            arguments.figures.write_text(json.dumps(figures))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add, path = parser.add_argument, os.path.abspath
    add("figures", type=lambda text: Path(text).resolve(), help="the JSON file")
    add("gpusign", type=path, nargs="?", help="the binary; without one the file is only read")
    add("--publish", action="store_true", help="needs matplotlib")
    add("--rows", default="", help="only the jobs whose name matches this regular expression")
    add("--beside", type=path, help="another binary, to time on the same input")
    add("--beside-rows", default="", help="likewise, for that binary")
    add("--scale", type=float, default=1, help="multiplies the size of each job")
    add("--runs", type=int, default=3, help="the median of this many counts")
    add("--scratch", type=path, default="/dev/shm", help="needs 24 GB at a scale of 1")
    add("--openssl", type=path, default="build/openssl/bin/openssl", help="3.5 or later")
    add("--python", type=path, default="build/peer/bin/python", help="one that has jwcrypto")
    arguments = parser.parse_args()
    if arguments.gpusign:
        measure(arguments)
    if arguments.publish:
        pages.publish(json.loads(arguments.figures.read_text()))


if __name__ == "__main__":
    main()
