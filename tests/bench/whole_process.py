#!/usr/bin/env python3
"""Times whole gpusign processes, start-up included, and measures their peak memory."""

import argparse
import shutil
import statistics
import subprocess
from pathlib import Path

from jobs import add_job_arguments, run, scratch_keyring, write_archive


def peak_card_mib(command: list[str]) -> str:
    """In a run of its own, because polling the driver slows the job."""
    if not shutil.which("nvidia-smi"):
        return "-"
    query = ["nvidia-smi", "--id=0", "--query-gpu=memory.used", "--format=csv,noheader,nounits"]
    with subprocess.Popen([*query, "-lms", "20"], stdout=subprocess.PIPE, text=True) as poll:
        try:
            run(command)
        finally:
            poll.terminate()
        return str(max((int(word) for word in poll.communicate()[0].split()), default=0))


def measure(gpusign: str, flags: list[str], count: int, runs: int) -> None:
    write_archive(gpusign, count)
    for suffix in ("gsa", "jsonl"):
        for job, source, output in (
            ("sign", f"in.{suffix}", f"signed.{suffix}"),
            ("verify", f"signed.{suffix}", "verdicts.jsonl"),
        ):
            command = [gpusign, job, "-k", "bench", "--quiet", *flags, source, "-o", output]
            card = peak_card_mib(command)
            results = []
            for _ in range(runs):
                Path(output).unlink(missing_ok=True)
                results.append(run(command))
            seconds = statistics.median(result[0] for result in results)
            resident = max(result[1] for result in results)
            print(
                f"{job:6} {suffix:5} {count:9} records {seconds:8.4f} s "
                f"{count / seconds / 1e6:6.2f} M/s  RAM {resident:4.0f} MiB  card {card} MiB",
                flush=True,
            )
        Path(f"signed.{suffix}").unlink()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_job_arguments(parser, [1, 1_000_000, 10_000_000])
    parser.add_argument("--backend", default="auto")
    arguments = parser.parse_args()
    with scratch_keyring(arguments) as gpusign:
        for count in arguments.records:
            measure(gpusign, ["--backend", arguments.backend], count, arguments.runs)


if __name__ == "__main__":
    main()
