"""The inputs of figures.py, made quickly: a block of distinct messages is repeated to the count.

Each maker writes to the current directory, and gives the job.
"""

import os
import random
import subprocess
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from jobs import run

RECORD_BLOCK, FILE_BLOCK = 100_000, 1 << 20
LARGEST_FILE = 60 << 20
FILES_IN_DIRECTORY = 500


class Job(NamedTuple):
    words: list[str]  # gpusign's arguments. The last is the input.
    records: int


def repeat(path: str, block: bytes, times: int) -> None:
    with open(path, "wb") as out:
        for _ in range(times):
            out.write(block)


def records(count: int, message_bytes: int) -> Iterator[str]:
    for number in range(count - min(count, RECORD_BLOCK), count):
        yield f'{{"id":{number},"msg_hex":"{os.urandom(message_bytes).hex()}"}}\n'


def claims(count: int) -> Iterator[str]:
    """Lines of 200 bytes."""
    for _ in range(min(count, RECORD_BLOCK)):
        yield f'{{"sub":"{os.urandom(95).hex()}"}}\n'


def write_tree(sizes: list[int]) -> None:
    noise = memoryview(os.urandom(FILE_BLOCK) * (LARGEST_FILE // FILE_BLOCK))

    def write_directory(start: int) -> None:
        directory = Path(f"tree/d{start:06}")
        directory.mkdir(parents=True)
        for number, size in enumerate(sizes[start : start + FILES_IN_DIRECTORY]):
            (directory / f"file-{number}").write_bytes(noise[:size])

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        list(pool.map(write_directory, range(0, len(sizes), FILES_IN_DIRECTORY)))


@dataclass
class Maker:
    gpusign: str  # The tests' build puts make_leaves beside it.

    def key(self, algorithm: str) -> list[str]:
        keygen = [self.gpusign, "keygen", "bench", "-a", algorithm, "--quiet"]
        subprocess.run(keygen, check=True, stdout=subprocess.DEVNULL)
        return ["-k", "bench"]

    def unsigned(self, count: int, algorithm: str) -> Job:
        block = list(records(count, 32))
        times = count // len(block)
        repeat("in.jsonl", "".join(block).encode(), times)
        run([self.gpusign, "convert", "--quiet", "in.jsonl", "-o", "in.gsa"])
        words = ["sign", *self.key(algorithm), "--format", "archive", "in.gsa"]
        return Job(words, len(block) * times)

    def sign(self, count: int, block: list[str], options: list[str], path: str) -> Job:
        """Signing is hedged, so a repeated message has a new signature."""
        Path("block").write_text("".join(block))
        times = count // len(block)
        run([self.gpusign, "sign", "--quiet", *options, "-o", path, *["block"] * times])
        return Job(["verify", "-k", "bench", path], len(block) * times)

    def signed(self, count: int, algorithm: str, suffix: str, message_bytes: int = 32) -> Job:
        block = list(records(count, message_bytes))
        return self.sign(count, block, self.key(algorithm), f"signed.{suffix}")

    def lines(self, count: int, output_format: str) -> Job:
        options = [*self.key("ml-dsa-65"), "--lines", "--format", output_format]
        return self.sign(count, list(claims(count)), options, "signed")

    def certificates(self, count: int, kind: str) -> Job:
        run([str(Path(self.gpusign).with_name("make_leaves")), kind, str(count)])
        return Job(["verify-certs", "--ca", "ca.pem", "leaves.pem"], count)

    def tree(self, count: int, size: int | None = None) -> Job:
        """Without a `size`, sizes are log-normal."""
        chance = random.Random(1)
        sizes = (min(int(chance.lognormvariate(9, 2.2)), LARGEST_FILE) for _ in range(count))
        write_tree([size] * count if size else list(sizes))
        return Job(["sign-files", *self.key("ml-dsa-65"), "-C", "tree"], count)

    def listed_tree(self, count: int, size: int | None = None) -> Job:
        run([self.gpusign, *self.tree(count, size).words, "--quiet", "-o", "sigs"])
        return Job(["verify-files", "-k", "bench", "-C", "tree", "sigs"], count)

    def one_file(self, mebibytes: int) -> Job:
        os.mkdir("tree")
        repeat("tree/image", os.urandom(FILE_BLOCK), mebibytes)
        digest = ["--digest", "fsverity-sha512"]
        return Job(["sign-files", *self.key("ml-dsa-65"), *digest, "-C", "tree"], 1)
