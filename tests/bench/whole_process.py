#!/usr/bin/env python3
"""Times whole gpusign processes, start-up included, and measures their peak memory."""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path


def write_manifest(path: Path, count: int) -> None:
    """Each record has an id and its own 32-byte message."""
    stem = os.urandom(24).hex()
    with path.open("w") as out:
        out.writelines(f'{{"id":{i},"msg_hex":"{stem}{i:016x}"}}\n' for i in range(count))


def run(command: list[str]) -> tuple[float, float]:
    """Seconds, and peak resident MiB."""
    start = time.perf_counter()
    _, status, usage = os.wait4(os.posix_spawn(command[0], command, os.environ), 0)
    seconds = time.perf_counter() - start
    if status != 0:
        sys.exit(f"failed: {' '.join(command)}")
    return seconds, usage.ru_maxrss / 1024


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
    write_manifest(Path("in.jsonl"), count)
    run([gpusign, "convert", "--quiet", "in.jsonl", "-o", "in.gsa"])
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
    parser.add_argument("gpusign", type=Path, help="the binary")
    parser.add_argument("--records", type=int, nargs="+", default=[1, 1_000_000, 10_000_000])
    parser.add_argument("--runs", type=int, default=5, help="the median of this many counts")
    parser.add_argument("--backend", default="auto")
    parser.add_argument("--algorithm", default="falcon-512")
    parser.add_argument("--scratch", default="/dev/shm", help="needs two signatures a record")
    arguments = parser.parse_args()
    gpusign = str(arguments.gpusign.resolve())
    with tempfile.TemporaryDirectory(dir=arguments.scratch) as scratch:
        os.chdir(scratch)
        os.environ["GPUSIGN_KEYRING"] = "keys"
        keygen = [gpusign, "keygen", "bench", "-a", arguments.algorithm, "--allow-research"]
        subprocess.run(keygen, check=True, capture_output=True)
        for count in arguments.records:
            measure(gpusign, ["--backend", arguments.backend], count, arguments.runs)


if __name__ == "__main__":
    main()
