#!/usr/bin/env python3
"""Times two gpusign binaries in turn, on whole jobs and on the engine, and gives each one's best.

A ratio is the new binary's time over the old one's, so above 1 is slower. The exit status is 1 if a
command fails or does not pass every record. The old binary makes the inputs, but for certificates.
"""

import argparse
import contextlib
import itertools
import json
import os
import re
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

sys.dont_write_bytecode = True

from job_inputs import Job, Maker  # noqa: E402
from jobs import run_with_usage  # noqa: E402

MILLION = 1_000_000
SCRATCH_BYTES = 18e9  # at a scale of 1
TOLERANCE = 1.05
AGREEMENT = 0.02  # An engine rate is already a median of five, so figures this close are final.
ROW_SECONDS = 5  # of the budget, kept for each row that is still to come


class Row(NamedTuple):
    """A whole job. Neighbours that differ only in name and cores share their input."""

    name: str
    make: Callable[..., Job]
    count: int
    details: tuple = ()
    cores: int | None = None


LONG_MESSAGES = ("ml-dsa-65", "jsonl", 1000)
JOBS = [
    Row("verify falcon-512 archive", Maker.signed, 10 * MILLION, ("falcon-512", "gsa")),
    Row("verify falcon-512 jsonl", Maker.signed, 10 * MILLION, ("falcon-512", "jsonl")),
    Row("verify falcon-512 jsonl, 4 cores", Maker.signed, 10 * MILLION, ("falcon-512", "jsonl"), 4),
    Row("verify falcon-512 zstd", Maker.signed, 2 * MILLION, ("falcon-512", "jsonl.zst")),
    Row("verify ml-dsa-65 1000 B", Maker.signed, 2 * MILLION, LONG_MESSAGES),
    Row("verify ml-dsa-65 1000 B, 4 cores", Maker.signed, 2 * MILLION, LONG_MESSAGES, 4),
    Row("verify-certs ml-dsa-65", Maker.certificates, 2 * MILLION, ("ml-dsa-65",)),
    Row("sign falcon-512 archive", Maker.unsigned, 10 * MILLION, ("falcon-512",)),
    Row("sign ml-dsa-65 archive", Maker.unsigned, 2 * MILLION, ("ml-dsa-65",)),
    Row("verify-certs p-256", Maker.certificates, 100_000, ("p-256",)),
    Row("verify-certs p-384", Maker.certificates, 16_000, ("p-384",)),
    Row("verify-certs rsa-2048", Maker.certificates, 250_000, ("rsa-2048",)),
    Row("sign-files mixed tree", Maker.tree, 60_000),
    Row("sign-files one file (MiB)", Maker.one_file, 512),
    Row("sign-files one file (MiB), 4 cores", Maker.one_file, 512, (), 4),
]
ENGINE = [
    "falcon-512 sign one",
    "falcon-512 sign distinct",
    "falcon-1024 sign one",
    "mitaka-512 sign one",
    "ml-dsa-44 sign one",
    "ml-dsa-65 sign one",
    "ml-dsa-65 sign distinct",
    "ml-dsa-87 sign one",
    "slh-dsa-sha2-128f sign one",
    "falcon-512 verify one",
    "falcon-512 verify distinct",
    "ml-dsa-65 verify one",
    "ml-dsa-65 verify distinct",
]


class Timing(NamedTuple):
    seconds: float  # for the job, or for a million operations of the engine
    cpu_seconds: float
    backend: str
    mebibytes: int = 0  # the peak of RAM


def time_job(job: Job, cores: int | None, backend: str, gpusign: str) -> Timing:
    words, count = job
    command = [gpusign, *words, "--quiet", "--backend", backend, "--report", "report", "-o", "out"]
    if cores:
        chosen = sorted(os.sched_getaffinity(0))[:cores]
        command = ["taskset", "-c", ",".join(map(str, chosen)), *command]
    seconds, usage = run_with_usage(command)
    report = json.loads(Path("report").read_text())
    if not report["records"] == report["verdicts"]["valid"] == count:
        sys.exit(f"{gpusign} did not pass {count} records: {report}")
    os.unlink("out")
    os.unlink("report")
    cpu_seconds = usage.ru_utime + usage.ru_stime
    return Timing(seconds, cpu_seconds, report["backend"], usage.ru_maxrss >> 10)


def print_steady_rate(
    job: Job, cores: int | None, backend: str, gpusign: str, once: Timing
) -> None:
    """Gives the job its input four times, and takes off the time of `once`, with its start-up."""
    words, count = job
    long = time_job(([*words, *words[-1:] * 3], 4 * count), cores, backend, gpusign)
    rate = 3 * count / (long.seconds - once.seconds) / MILLION
    print(
        f"  4 times as long: {long.seconds:.3f} s, {long.mebibytes} MiB, {rate:.1f} M/s", flush=True
    )


def time_engine(row: str, backend: str, gpusign: str) -> Timing:
    algorithm, operation, keys = row.split()
    command = [gpusign, "bench", "--json", "--backend", backend]
    command += ["-a", algorithm, "--op", operation, "--keys", keys]
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    (result,) = json.loads(subprocess.check_output(command))["results"]
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu_seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return Timing(MILLION / result["ops_per_s"], cpu_seconds, result["backend"])


class Contest:
    """Runs the rows and prints the table."""

    def __init__(self, arguments: argparse.Namespace, rows: int) -> None:
        self.binaries = [str(path.resolve(strict=True)) for path in (arguments.old, arguments.new)]
        self.runs = arguments.runs
        self.start = time.monotonic()
        self.deadline = self.start + arguments.budget
        self.rows_left = rows
        self.slower: list[str] = []
        self.failed: list[str] = []

    def heading(self, title: str, unit: str) -> None:
        figures = f"{'old ' + unit:>9} {'new ' + unit:>9} {'old CPU':>8} {'new CPU':>8}"
        print(f"{title:44} {figures}  ratio runs new MiB back end", flush=True)

    def best_of(
        self, measure: Callable[[str], Timing], is_rate: bool
    ) -> tuple[int, Timing, Timing]:
        timings: tuple[list[Timing], list[Timing]] = ([], [])
        for run in range(1, self.runs + 1):
            began = time.monotonic()
            for side in (0, 1) if run % 2 else (1, 0):
                timings[side].append(measure(self.binaries[side]))
            old, new = map(min, timings)
            now = time.monotonic()
            late = now + (now - began) + ROW_SECONDS * self.rows_left > self.deadline
            if late or (is_rate and abs(new.seconds / old.seconds - 1) < AGREEMENT):
                break
        return run, old, new

    def row(
        self, name: str, measure: Callable[[str], Timing], is_rate: bool = False
    ) -> Timing | None:
        """Gives the new binary's best, unless a command failed."""
        self.rows_left -= 1
        try:
            runs, old, new = self.best_of(measure, is_rate)
        except (SystemExit, subprocess.CalledProcessError) as failure:
            self.failed.append(name)
            print(f"{name:44} FAILED: {failure}", flush=True)
            return None
        ratio = new.seconds / old.seconds
        if ratio > TOLERANCE:
            self.slower.append(name)
        was, now = (1 / each.seconds if is_rate else each.seconds for each in (old, new))
        backends = old.backend if old.backend == new.backend else f"{old.backend}, {new.backend}"
        print(
            f"{name:44} {was:9.3f} {now:9.3f} {old.cpu_seconds:8.1f} {new.cpu_seconds:8.1f} "
            f"{ratio:6.3f} {runs:4} {new.mebibytes or '':7} "
            f"{backends}{'  SLOWER' * (ratio > TOLERANCE)}",
            flush=True,
        )
        return new

    def finish(self) -> None:
        print(f"Over {TOLERANCE - 1:.0%} slower: {'; '.join(self.slower) or 'none'}")
        print(f"{len(self.failed)} failed, in {time.monotonic() - self.start:.0f} s")
        sys.exit(1 if self.failed else 0)


def run_jobs(contest: Contest, rows: list[Row], arguments: argparse.Namespace) -> None:
    if shutil.disk_usage(arguments.scratch).free < SCRATCH_BYTES * arguments.scale:
        sys.exit(f"{arguments.scratch} is too small: lower --scale, or give another --scratch")
    os.environ["GPUSIGN_KEYRING"] = "keys"
    maker = Maker(contest.binaries[0], arguments.backend, contest.binaries[1])
    contest.heading("Job, and its size", "s")
    for (make, count, details), group in itertools.groupby(rows, lambda row: row[1:4]):
        size = max(round(count * arguments.scale), 1)
        with tempfile.TemporaryDirectory(dir=arguments.scratch) as path, contextlib.chdir(path):
            job = make(maker, size, *details)
            for row in group:
                measure = partial(time_job, job, row.cores, arguments.backend)
                best = contest.row(f"{row.name}: {job[1] if job[1] > 1 else size}", measure)
                if best and arguments.steady and size >= MILLION * arguments.scale:
                    print_steady_rate(job, row.cores, arguments.backend, contest.binaries[1], best)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("old", type=Path, help="a binary")
    add("new", type=Path, help="another")
    add("--parts", nargs="+", choices=["jobs", "engine"], default=["jobs", "engine"])
    add("--rows", default="", help="only those whose name matches this regular expression")
    add("--scale", type=float, default=1, help="multiplies the size of each job")
    add("--steady", action="store_true", help="also the new binary's rate in the long jobs")
    add("--runs", type=int, default=3, help="of each binary on each row, at most")
    add("--budget", type=float, default=280, help="seconds; rows get fewer runs to keep within it")
    add(
        "--backend", default="auto", choices=["auto", "gpu", "cpu"], help="the engine's auto is gpu"
    )
    add("--scratch", type=os.path.abspath, default="/dev/shm", help="needs 18 GB at a scale of 1")
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    wanted = re.compile(arguments.rows).search
    jobs = [row for row in JOBS if "jobs" in arguments.parts and wanted(row.name)]
    engine = [row for row in ENGINE if "engine" in arguments.parts and wanted(row)]
    if not jobs and not engine:
        sys.exit("no row matches")
    contest = Contest(arguments, len(jobs) + len(engine))
    for binary in contest.binaries:  # This also brings each into the page cache.
        subprocess.run([binary, "devices"], check=True)
    if jobs:
        run_jobs(contest, jobs, arguments)
    if engine:
        contest.heading("Engine, and its keys", "M/s")
    for row in engine:
        backend = "cpu" if arguments.backend == "cpu" else "gpu"
        contest.row(row, partial(time_engine, row, backend), is_rate=True)
    contest.finish()


if __name__ == "__main__":
    main()
