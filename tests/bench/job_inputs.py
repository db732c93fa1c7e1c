"""The inputs of against.py, made quickly: a block of distinct items is repeated to the full count.

Each maker writes to the current directory, and gives the job's arguments and its count of records.
The last argument is the input.
"""

import os
import random
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from certificates import make_leaves
from jobs import run

RECORD_BLOCK, LEAF_BLOCK, CLASSICAL_BLOCK, FILE_BLOCK = 100_000, 10_000, 8, 1 << 20
LARGEST_FILE = 60 << 20
# The key and the hash of each kind of classical certificate, as options of openssl req.
CLASSICAL = {
    "p-256": "-newkey ec -pkeyopt ec_paramgen_curve:P-256 -sha256",
    "p-384": "-newkey ec -pkeyopt ec_paramgen_curve:P-384 -sha384",
    "rsa-2048": "-newkey rsa:2048 -sha256",
}

Job = tuple[list[str], int]


class Unavailable(Exception):
    """An input cannot be made on this machine."""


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


def make_classical(kind: str, directory: Path) -> None:
    def request(subject: str, *options: str) -> bytes:
        command = ["openssl", "req", "-x509", "-noenc", "-days", "3650", "-subj", f"/CN={subject}"]
        command += [*CLASSICAL[kind].split(), *options]
        return subprocess.run(command, check=True, capture_output=True).stdout

    if not shutil.which("openssl"):
        raise Unavailable(f"there is no openssl command, and no {directory}")
    Path("ca.pem").write_bytes(request("bench ca", "-keyout", "ca.key"))
    options = ["-keyout", "leaf.key", "-CA", "ca.pem", "-CAkey", "ca.key"]
    options += ["-addext", "basicConstraints=critical,CA:FALSE"]
    leaves = b"".join(request(f"leaf {number}", *options) for number in range(CLASSICAL_BLOCK))
    directory.mkdir(parents=True)
    shutil.copy("ca.pem", directory)
    (directory / "leaves.pem").write_bytes(leaves)


@dataclass
class Maker:
    gpusign: str
    backend: str
    classical: Path  # Keeps the classical certificates, in a directory for each kind.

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
        if kind in CLASSICAL:
            source, size = self.classical / kind, CLASSICAL_BLOCK
            if not source.exists():
                make_classical(kind, source)
        else:
            source, size = Path(), min(count, LEAF_BLOCK)
            make_leaves(self.gpusign, size)
        times = max(count // size, 1)
        repeat("bundle.pem", (source / "leaves.pem").read_bytes(), times)
        return ["verify-certs", "--ca", str(source / "ca.pem"), "bundle.pem"], size * times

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
