#!/usr/bin/env python3
"""Times whole processes under each --backend, to compare `auto` with the better fixed choice."""

import argparse
import statistics
from pathlib import Path

from jobs import add_job_arguments, run, scratch_keyring, write_archive

HOPELESS = 3  # A fixed choice that loses by this factor is left out of larger jobs.


def median_seconds(command: list[str], backends: list[str], runs: int) -> dict[str, float]:
    """The back ends take turns, so that drift and the wake of a GPU job touch all alike."""
    times: dict[str, list[float]] = {backend: [] for backend in backends}
    for turn in range(runs):
        first = turn % len(backends)
        for backend in backends[first:] + backends[:first]:
            Path(command[-1]).unlink(missing_ok=True)
            times[backend].append(run([*command, "--backend", backend]))
    return {backend: statistics.median(seconds) for backend, seconds in times.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_job_arguments(parser, [1, 1_000, 100_000, 300_000, 1_000_000, 3_000_000, 10_000_000])
    arguments = parser.parse_args()
    backends = {job: ["auto", "cpu", "gpu"] for job in ("sign", "verify")}
    with scratch_keyring(arguments) as gpusign:
        for count in sorted(arguments.records):
            write_archive(gpusign, count)
            for job, source, output in (
                ("sign", "in.gsa", "signed.gsa"),
                ("verify", "signed.gsa", "verdicts.jsonl"),
            ):
                command = [gpusign, job, "-k", "bench", "--quiet", source, "-o", output]
                seconds = median_seconds(command, backends[job], arguments.runs)
                best = min(seconds[backend] for backend in backends[job][1:])
                each = "  ".join(f"{name} {value:7.4f} s" for name, value in seconds.items())
                print(f"{job:6} {count:9}  {seconds['auto'] / best:4.2f}x  {each}", flush=True)
                if seconds.get("cpu", 0) > HOPELESS * best:
                    backends[job].remove("cpu")


if __name__ == "__main__":
    main()
