"""The inputs of against.py, made quickly: a block of distinct messages is repeated to the full count.

Each maker writes to the current directory, and gives the job's arguments and its count of records.
The last argument is the input.
"""

import os
import random
import subprocess
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from certificates import make_leaves
from jobs import run

RECORD_BLOCK, FILE_BLOCK = 100_000, 1 << 20
LARGEST_FILE = 60 << 20

Job = tuple[list[str], int]


def repeat(path: str, block: bytes, times: int) -> None:
    with open(path, "wb") as out:
        for _ in range(times):
            out.write(block)


def write_records(count: int, message_bytes: int) -> tuple[int, int]:
    """Writes block.jsonl. Gives its count of records, and how many such blocks make `count`."""
    size = min(count, RECORD_BLOCK)
    with open("block.jsonl", "w") as out:
        for number in range(count - size, count):
            out.write(f'{{"id":{number},"msg_hex":"{os.urandom(message_bytes).hex()}"}}\n')
    return size, count // size


@dataclass
class Maker:
    gpusign: str
    backend: str
    newer: str  # It has make_leaves beside it.

    def key(self, algorithm: str) -> list[str]:
        keygen = [self.gpusign, "keygen", "bench", "-a", algorithm, "--quiet"]
        subprocess.run(keygen, check=True, stdout=subprocess.DEVNULL)
        return ["-k", "bench"]

    def unsigned(self, count: int, algorithm: str) -> Job:
        size, times = write_records(count, 32)
        repeat("in.jsonl", Path("block.jsonl").read_bytes(), times)
        run([self.gpusign, "convert", "--quiet", "in.jsonl", "-o", "in.gsa"])
        return ["sign", *self.key(algorithm), "--format", "archive", "in.gsa"], size * times

    def signed(self, count: int, algorithm: str, suffix: str, message_bytes: int = 32) -> Job:
        """Signing is hedged, so a repeated message has a new signature."""
        size, times = write_records(count, message_bytes)
        key, path = self.key(algorithm), f"signed.{suffix}"
        sign = [self.gpusign, "sign", "--quiet", "--backend", self.backend, *key, "-o", path]
        run([*sign, *["block.jsonl"] * times])
        return ["verify", *key, path], size * times

    def certificates(self, count: int, kind: str) -> Job:
        make_leaves(self.newer, kind, count)
        return ["verify-certs", "--ca", "ca.pem", "leaves.pem"], count

    def tree(self, count: int) -> Job:
        """Sizes are log-normal."""
        chance, noise = random.Random(1), memoryview(os.urandom(FILE_BLOCK) * 60)
        sizes = [min(int(chance.lognormvariate(9, 2.2)), LARGEST_FILE) for _ in range(count)]

        def write_directory(start: int) -> None:
            directory = Path(f"tree/d{start:06}")
            directory.mkdir(parents=True)
            for number, size in enumerate(sizes[start : start + 500]):
                (directory / f"file-{number}").write_bytes(noise[:size])

        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            list(pool.map(write_directory, range(0, count, 500)))
        return ["sign-files", *self.key("ml-dsa-65"), "-C", "tree"], count

    def one_file(self, mebibytes: int) -> Job:
        """The key's category makes the hash SHA-512."""
        os.mkdir("tree")
        repeat("tree/image", os.urandom(FILE_BLOCK), mebibytes)
        return ["sign-files", *self.key("ml-dsa-65"), "-C", "tree"], 1
