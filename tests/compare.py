#!/usr/bin/env python3
"""Runs two gpusign binaries on a seeded mix of clean and dirty input, and prints what differs.

It compares exit statuses, stdout, stderr and every file that a case leaves, apart from times, rates
and hedged signatures. The old binary makes the inputs. They are kept if anything differs, with a
script that repeats each such case. No GPU is used.
"""

import argparse
import itertools
import os
import shutil
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

sys.dont_write_bytecode = True
sys.path.insert(0, str(Path(__file__).resolve().parent / "support" / "compare"))

import bundles  # noqa: E402
import commands  # noqa: E402
import manifests  # noqa: E402
import trees  # noqa: E402
from cases import Case, chance  # noqa: E402
from outcome import Outcome, prelude, run_case  # noqa: E402

MOST_SHOWN = 6  # differences of one case
EXCERPT = 150  # bytes


def make_cases(rounds: int) -> Iterator[Case]:
    manifests.make_keys()
    bundles.make_certificates()
    Path("message").write_bytes(chance.randbytes(70_000))
    yield from commands.fixed_cases()
    yield from bundles.fixed_cases()
    for _ in range(rounds):
        for maker in (manifests, trees, bundles, commands):
            yield from maker.cases()


def first_difference(old: bytes | None, new: bytes | None) -> str:
    if old is None or new is None:
        return f"only with the {'new' if old is None else 'old'} binary"
    pairs = itertools.zip_longest(old.splitlines(True), new.splitlines(True), fillvalue=b"")
    number, lines = next((n, pair) for n, pair in enumerate(pairs, 1) if pair[0] != pair[1])
    start = max(len(os.path.commonprefix(lines)) - EXCERPT // 3, 0)
    was, now = (repr(line[start : start + EXCERPT])[1:] for line in lines)
    return f"line {number}\n    old {was}\n    new {now}"


def differences(old: Outcome, new: Outcome) -> list[str]:
    return [
        f"  {what}: {first_difference(old.get(what), new.get(what))}"
        for what in old | new
        if old.get(what) != new.get(what)
    ]


def write_script(case: Case, directory: Path, old: Path, new: Path) -> Path:
    """The script repeats the case, with the binary that its argument names."""
    lines = [
        f"export GPUSIGN_KEYRING={os.environ['GPUSIGN_KEYRING']} CUDA_VISIBLE_DEVICES=",
        f"rm -rf {directory}; mkdir {directory}; cd {directory}",
        f"if [[ $1 == old ]]; then {prelude(old, new)}else {prelude(new, old)}fi",
        *(f'({step}) </dev/null; echo "status $?" >&2' for step in case.steps),
    ]
    script = directory.with_suffix(".sh")
    script.write_text("\n".join(lines) + "\n")
    return script


def compare(number: int, case: Case, old: Path, new: Path) -> tuple[bytes, str]:
    """Gives the case's highest status with the old binary, and an account of any differences."""
    directory = Path(f"case-{number}").resolve()
    before = run_case(case, directory, old, new)
    found = differences(before, run_case(case, directory, new, old))
    status = max(before[what] for what in before if what.endswith(" status"))
    if not found:
        return status, ""
    lines = [f"Case {number}: bash {write_script(case, directory, old, new)} old|new"]
    lines += [f"  {n}$ {' '.join(step.split())}" for n, step in enumerate(case.steps, 1)]
    lines += found[:MOST_SHOWN]
    if len(found) > MOST_SHOWN:
        lines.append(f"  and {len(found) - MOST_SHOWN} more")
    return status, "\n".join(lines)


def link_as_gpusign(binary: Path, directory: Path) -> Path:
    directory.mkdir()
    (directory / "gpusign").symlink_to(binary.resolve(strict=True))
    return directory / "gpusign"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("old", type=Path, help="a binary")
    parser.add_argument("new", type=Path, help="another")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=1, help="each adds about 160 cases")
    arguments = parser.parse_args()
    scratch = Path(tempfile.mkdtemp(prefix="gpusign-compare-"))
    old = link_as_gpusign(arguments.old, scratch / "old")
    new = link_as_gpusign(arguments.new, scratch / "new")
    os.chdir(scratch)
    os.environ["PATH"] = f"{old.parent}:{os.environ['PATH']}"
    os.environ |= {"GPUSIGN_KEYRING": str(scratch / "keys"), "CUDA_VISIBLE_DEVICES": ""}
    chance.seed(arguments.seed)

    statuses: Counter[bytes] = Counter()
    differing = 0
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        numbered = enumerate(make_cases(arguments.rounds), 1)
        for status, account in pool.map(lambda pair: compare(*pair, old, new), numbered):
            statuses[status] += 1
            if account:
                differing += 1
                print(account, flush=True)
    spread = ", ".join(f"{statuses[status]} exit {status.decode()}" for status in sorted(statuses))
    print(f"{statuses.total()} cases ({spread}): {differing} differ")
    if differing:
        sys.exit(1)
    shutil.rmtree(scratch)


if __name__ == "__main__":
    main()
