#!/usr/bin/env python3
"""Sends mixed records through `sign | verify`, checks every verdict, and watches memory."""

import argparse
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

BLOCK = 100_000  # records, sent over and over
SHARES = {  # of a block; Falcon-512 has the rest
    "falcon-1024": 10_000,
    "mitaka-512": 15_000,
    "hawk-512": 15_000,
    "ml-dsa-44": 6_000,
    "ml-dsa-65": 4_000,
    "slh-dsa-sha2-128f": 20,
    "xmss-sha2_16_256": 1,
}
REPORTS = 10


def make_block() -> tuple[bytes, list[int]]:
    """Also gives the places of the records that must fail: they name a file that differs."""
    chance = random.Random(1)
    keys = [name for name, share in SHARES.items() for _ in range(share)]
    keys += ["falcon-512"] * (BLOCK - len(keys))
    chance.shuffle(keys)
    wrong = set(chance.sample(range(BLOCK), BLOCK // 500))
    lines = []
    for place, key in enumerate(keys):
        message = {"file": "note"} if place in wrong else {"msg": "m" * (place % 90) + str(place)}
        lines.append(json.dumps({"key": key, **message}) + "\n")
    return "".join(lines).encode(), sorted(wrong)


def resident_mib(process: subprocess.Popen[bytes]) -> int:
    pages = int(Path(f"/proc/{process.pid}/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGE_SIZE") >> 20


def card_mib() -> str:
    if not shutil.which("nvidia-smi"):
        return "-"
    query = ["nvidia-smi", "--id=0", "--query-gpu=memory.used", "--format=csv,noheader,nounits"]
    return subprocess.run(query, check=True, capture_output=True, text=True).stdout.strip()


def soak(gpusign: str, backend: str, blocks: int) -> None:
    block, wrong = make_block()
    common = ["--backend", backend, "--quiet"]
    sign = [gpusign, "sign", *common, "-C", "signer", "--format", "archive"]
    verify = [gpusign, "verify", *common, "-C", "verifier", "--failures-only"]
    verify += ["-o", "failures.jsonl", "--report", "report.json"]
    start = time.perf_counter()
    with (
        subprocess.Popen(sign, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as signer,
        subprocess.Popen(verify, stdin=signer.stdout) as verifier,
    ):
        assert signer.stdin and signer.stdout
        signer.stdout.close()
        for sent in range(1, blocks + 1):
            signer.stdin.write(block)
            if sent % max(blocks // REPORTS, 1) == 0:
                memory = f"sign {resident_mib(signer)}, verify {resident_mib(verifier)}"
                seconds = time.perf_counter() - start
                print(
                    f"{sent * BLOCK:10} {seconds:6.1f} s  MiB: {memory}, card {card_mib()}",
                    flush=True,
                )
        signer.stdin.close()

    expected = [
        (turn * BLOCK + place + 1, "bad_signature") for turn in range(blocks) for place in wrong
    ]
    with Path("failures.jsonl").open() as failures:
        found = [(verdict["n"], verdict["reason"]) for verdict in map(json.loads, failures)]
    report = json.loads(Path("report.json").read_text())
    valid = blocks * BLOCK - len(expected)
    if (signer.returncode, verifier.returncode, found, report["verdicts"]["valid"]) != (
        0,
        1,
        expected,
        valid,
    ):
        sys.exit(f"wrong verdicts: {report}")
    print(f"{valid} valid and {len(found)} invalid, each as expected")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gpusign", type=Path, help="the binary")
    parser.add_argument("--records", type=int, default=100_000_000, help=f"a multiple of {BLOCK}")
    parser.add_argument("--backend", default="gpu")
    arguments = parser.parse_args()
    gpusign = str(arguments.gpusign.resolve())
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        os.environ["GPUSIGN_KEYRING"] = "keys"
        for name in ("falcon-512", *SHARES):
            keygen = [gpusign, "keygen", name, "-a", name, "--allow-research"]
            subprocess.run(keygen, check=True, capture_output=True)
        for side in ("signer", "verifier"):
            Path(side).mkdir()
            Path(side, "note").write_text(side)
        soak(gpusign, arguments.backend, arguments.records // BLOCK)


if __name__ == "__main__":
    main()
