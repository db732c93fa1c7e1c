"""What the makers of cases share. A case runs in an empty directory beside the inputs' files."""

import gzip
import itertools
import random
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

chance = random.Random()
file_numbers = itertools.count()


@dataclass
class Case:
    """Steps are bash commands. `gpusign` is the binary under test, and `other` the other one."""

    steps: list[str]
    hedged: bool = False  # It makes signatures that differ from run to run.


def output_of(command: str, data: bytes = b"") -> bytes:
    """Runs a command that makes an input. Its `gpusign` is the old binary."""
    done = subprocess.run(["bash", "-c", command], input=data, capture_output=True)
    if done.returncode != 0:
        raise SystemExit(f"{command}: {done.stderr.decode(errors='replace')}")
    return done.stdout


def store(data: bytes) -> str:
    """Writes an input, and gives its path as a case sees it."""
    name = f"input-{next(file_numbers)}"
    Path(name).write_bytes(data)
    return f"../{name}"


def one_in(count: int) -> bool:
    return chance.randrange(count) == 0


def sometimes(*options: str) -> str:
    return " ".join(option for option in options if one_in(4))


def job_options() -> str:
    threads = f"--threads {chance.choice([1, 2, 7])}"
    return f"--report report.json {sometimes(threads, '--quiet', '--allow-empty')}"


def damage(data: bytes) -> bytes:
    at = chance.randrange(len(data) + 1)
    junk = chance.choice([b"\n", b"\0", b"\xff", b'"', b"{", b"]", b",", b"-", b"\njunk\n"])
    return chance.choice(
        [
            data[:at],
            data[:-1],
            data + junk,
            data[:at] + junk + data[at:],
            data[:at] + junk + data[at + len(junk) :],
            data[:at] + data[at + chance.randrange(1, 200) :],
        ]
    )


def compress(data: bytes) -> bytes:
    """As one zstd frame or two."""
    at = chance.randrange(len(data) + 1)
    frames = chance.choice([[data], [data[:at], data[at:]]])
    return b"".join(output_of("zstd -1", frame) for frame in frames)


def encode(data: bytes, dirty: bool, is_text: bool = True) -> bytes:
    """Perhaps as UTF-16, and perhaps compressed. A dirty input may be damaged at either level."""
    if is_text and one_in(6):
        mark = "" if dirty and one_in(8) else "\ufeff"
        encoding = chance.choice(["utf-16-le", "utf-16-be", "utf-8"])
        data = (mark + data.decode(errors="replace")).encode(encoding)
    if dirty and one_in(2):
        data = damage(data)
    if one_in(4):
        data = compress(data)
        return damage(data) if dirty and one_in(3) else data
    return gzip.compress(data, 1, mtime=0) if dirty and one_in(40) else data


def operands(make: Callable[[], str], dirty: bool, several: bool = True) -> str:
    """Gives inputs from `make` to a command: as files, as standard input or through pipes."""
    form = chance.choice(["{}"] * 5 + ["- <{}", "- < <(cat {})", "<(cat {})"])
    words = [form.format(make())]
    if several and one_in(4):
        words += [make() for _ in range(chance.randint(1, 2))]
        if dirty and one_in(5):
            words.append(chance.choice(["absent", store(b""), "."]))
        chance.shuffle(words)
    return " ".join(words)


def sharded(job: str, merge_options: str, suffixes: tuple[str, ...] = (".jsonl",)) -> list[str]:
    """Runs a job as shards, by either binary or by both, and merges them."""
    count = chance.choice([1, 2, 3, 3, 5])
    makers = chance.choice([["gpusign"], ["other"], ["gpusign", "other"]])
    parts = [f"part-{index + 1}{chance.choice(suffixes)}" for index in range(count)]
    steps = [
        f"{chance.choice(makers)} {job} --shard {index}/{count} -o {part}"
        for index, part in enumerate(parts, 1)
    ]
    chance.shuffle(parts)
    if one_in(4):
        first, *rest = parts
        text = f"gpusign convert {first} 2>/dev/null"
        instead = ["", f"{first} {first}", f"<(cat {first})", f"<({text})", f"<({text} | sed 1d)"]
        parts = [*rest, chance.choice(instead)]
    return [*steps, f"gpusign merge {' '.join(parts)} {merge_options}"]


def verdict_case(job: str, *before: str) -> Case:
    """A job that writes verdicts, whole or as shards."""
    options = f"{job_options()} {chance.choice(['', '', '-o out.jsonl', '-o out.jsonl.zst'])}"
    steps = sharded(job, options) if one_in(3) else [f"gpusign {job} {options}"]
    return Case([*before, *steps])
