#!/usr/bin/env python3
"""Counts the instructions that an aarch64 gpusign executes for a record, under qemu-user."""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from jobs import write_archive

TRANSLATED = re.compile(rb"0x([0-9a-f]+):")
EXECUTED = re.compile(rb"Trace \d+: \S+ \[[0-9a-f]+/([0-9a-f]+)/")


def count_instructions(command: list[str], isa: str) -> int:
    """qemu lists a block's instructions when it translates it, and names it whenever it runs."""
    qemu = ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu", "-d", "in_asm,exec,nochain"]
    sizes: dict[int, int] = {}
    total, block = 0, None
    environment = {**os.environ, "GPUSIGN_ISA": isa}
    with subprocess.Popen([*qemu, *command], stderr=subprocess.PIPE, env=environment) as process:
        for line in process.stderr or ():
            if match := EXECUTED.match(line):
                total += sizes[int(match[1], 16)]
                block = None
            elif match := TRANSLATED.match(line):
                if block is None:
                    block = int(match[1], 16)
                    sizes[block] = 0
                sizes[block] += 1
    if process.returncode != 0:
        sys.exit(f"failed: {' '.join(command)}")
    return total


def measure(native: str, arm: str, algorithm: str, records: int) -> None:
    """The difference between two jobs leaves out start-up and key expansion."""
    keygen = [native, "keygen", algorithm, "-a", algorithm, "--allow-research"]
    subprocess.run(keygen, check=True, capture_output=True)
    counts: dict[tuple[str, str], int] = {}
    for sign, count in ((-1, 8), (1, 8 + records)):
        write_archive(native, count)
        for job, files in (("sign", "in.gsa -o out.gsa"), ("verify", "out.gsa -o verdicts")):
            command = [
                arm,
                *f"{job} -k {algorithm} --quiet --backend cpu --threads 1 {files}".split(),
            ]
            for isa in ("scalar", "neon"):
                counts[job, isa] = counts.get((job, isa), 0) + sign * count_instructions(
                    command, isa
                )
    for job in ("sign", "verify"):
        scalar, neon = (counts[job, isa] / records for isa in ("scalar", "neon"))
        print(
            f"{algorithm:18} {job:6} scalar {scalar:10.0f}  neon {neon:10.0f}  {neon / scalar:4.2f}",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("native", type=Path, help="a gpusign for this machine")
    parser.add_argument("arm", type=Path, help="the aarch64 one")
    parser.add_argument("algorithms", nargs="+")
    parser.add_argument("--records", type=int, default=128)
    arguments = parser.parse_args()
    native, arm = str(arguments.native.resolve()), str(arguments.arm.resolve())
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        os.environ["GPUSIGN_KEYRING"] = "keys"
        for algorithm in arguments.algorithms:
            measure(native, arm, algorithm, arguments.records)


if __name__ == "__main__":
    main()
