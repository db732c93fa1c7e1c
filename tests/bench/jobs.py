"""What the benchmarks of whole processes share."""

import argparse
import contextlib
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path


def run_with_usage(command: list[str]) -> tuple[float, resource.struct_rusage]:
    """Seconds, and what the process used. A command that fails ends the benchmark."""
    start = time.perf_counter()
    _, status, usage = os.wait4(os.posix_spawnp(command[0], command, os.environ), 0)
    seconds = time.perf_counter() - start
    if status != 0:
        sys.exit(f"failed: {' '.join(command)}")
    return seconds, usage


def run(command: list[str]) -> float:
    """Seconds."""
    return run_with_usage(command)[0]


def write_archive(gpusign: str, count: int) -> None:
    """Writes in.jsonl and in.gsa. Each record has an id and its own 32-byte message."""
    stem = os.urandom(24).hex()
    with Path("in.jsonl").open("w") as out:
        out.writelines(f'{{"id":{i},"msg_hex":"{stem}{i:016x}"}}\n' for i in range(count))
    run([gpusign, "convert", "--quiet", "in.jsonl", "-o", "in.gsa"])


def add_job_arguments(parser: argparse.ArgumentParser, records: list[int]) -> None:
    parser.add_argument("gpusign", type=Path, help="the binary")
    parser.add_argument("--records", type=int, nargs="+", default=records)
    parser.add_argument("--runs", type=int, default=5, help="the median of this many counts")
    parser.add_argument("--algorithm", default="falcon-512")
    parser.add_argument("--scratch", default="/dev/shm", help="needs two signatures a record")


@contextlib.contextmanager
def scratch_keyring(arguments: argparse.Namespace) -> Iterator[str]:
    """Enters a new directory, whose keyring has the key `bench`. Gives the binary's full path."""
    gpusign = str(arguments.gpusign.resolve())
    with tempfile.TemporaryDirectory(dir=arguments.scratch) as scratch:
        os.chdir(scratch)
        os.environ["GPUSIGN_KEYRING"] = "keys"
        keygen = [gpusign, "keygen", "bench", "-a", arguments.algorithm, "--allow-research"]
        subprocess.run(keygen, check=True, capture_output=True)
        yield gpusign
