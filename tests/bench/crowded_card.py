#!/usr/bin/env python3
"""Starts many `--backend auto` signers at once on a card that has little memory free.

Every one must exit 0, and the CPU must find all its signatures valid. It needs a card, of which it
holds all but --free-mib for as long as it runs.
"""

import argparse
import ctypes
import json
import subprocess
import sys
from pathlib import Path

from jobs import scratch_keyring, write_archive

MIB = 1 << 20


def hold_all_but(spared: int) -> int:
    """Allocates the rest of card 0 until this process ends. Gives the bytes that are left."""
    cuda = ctypes.CDLL("libcuda.so.1")

    def call(name: str, *arguments: object) -> None:
        if status := getattr(cuda, name)(*arguments):
            sys.exit(f"{name} failed with status {status}")

    def free_bytes() -> int:
        free, total = ctypes.c_size_t(), ctypes.c_size_t()
        call("cuMemGetInfo_v2", ctypes.byref(free), ctypes.byref(total))
        return free.value

    card, context = ctypes.c_int(), ctypes.c_void_p()
    call("cuInit", 0)
    call("cuDeviceGet", ctypes.byref(card), 0)
    call("cuDevicePrimaryCtxRetain", ctypes.byref(context), card)
    call("cuCtxSetCurrent", context)
    while (excess := free_bytes() - spared) >= 2 * MIB:
        size = ctypes.c_size_t(min(excess, 1024 * MIB))
        call("cuMemAlloc_v2", ctypes.byref(ctypes.c_uint64()), size)
    return free_bytes()


def count_valid(gpusign: str, name: str) -> int:
    verify = [gpusign, "verify", "-k", "bench", "--backend", "cpu", "--quiet", f"{name}.gsa"]
    verdicts = subprocess.run(verify, stdout=subprocess.PIPE, check=False)
    return verdicts.stdout.count(b'"verdict":"valid"') if verdicts.returncode == 0 else 0


def run_round(gpusign: str, signers: int, records: int) -> bool:
    sign = [gpusign, "sign", "-k", "bench", "--backend", "auto", "--threads", "2", "in.gsa"]
    started = [
        subprocess.Popen(
            [*sign, "-o", f"{n}.gsa", "--report", f"{n}.json"], stderr=subprocess.PIPE, text=True
        )
        for n in range(signers)
    ]
    said = [process.communicate()[1] for process in started]
    passed = True
    for n, process in enumerate(started):
        valid, backend = 0, ""
        if process.returncode == 0:
            valid = count_valid(gpusign, str(n))
            backend = json.loads(Path(f"{n}.json").read_text())["backend"]
            Path(f"{n}.gsa").unlink()
        # A job that never tried the card would show nothing.
        tried = "gpu" in backend or "using the CPU" in said[n]
        good = valid == records and tried
        passed = passed and good
        print(
            f"{'ok' if good else 'FAILED'}: status {process.returncode}, {valid} valid,",
            " | ".join(said[n].splitlines()),
        )
    return passed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gpusign", type=Path, help="the binary")
    parser.add_argument("--signers", type=int, default=12)
    parser.add_argument("--free-mib", type=int, default=4096)
    parser.add_argument("--records", type=int, default=500_000, help="for each signer")
    parser.add_argument("--rounds", type=int, default=2)
    parser.add_argument("--algorithm", default="falcon-512")
    parser.add_argument("--scratch", help="needs a signature for each record of each signer")
    arguments = parser.parse_args()
    with scratch_keyring(arguments) as gpusign:
        write_archive(gpusign, arguments.records)
        print(f"{hold_all_but(arguments.free_mib * MIB) // MIB} MiB are free")
        rounds = [
            run_round(gpusign, arguments.signers, arguments.records)
            for _ in range(arguments.rounds)
        ]
    sys.exit(0 if all(rounds) else "some signers failed, or never tried the card")


if __name__ == "__main__":
    main()
