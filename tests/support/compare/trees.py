"""Cases for sign-files and verify-files."""

import os
from collections.abc import Iterator
from pathlib import Path

from cases import (
    Case,
    chance,
    encode,
    file_numbers,
    job_options,
    one_in,
    output_of,
    sharded,
    sometimes,
    store,
    verdict_case,
)

KEYS = ["falcon-512", "falcon-512", "ml-dsa-44", "ml-dsa-65"]
ODD_NAMES = [
    b"a b",
    b"line\nfeed",
    b"\xff\xfe",
    "é".encode(),
    b"-o",
    b'"\\',
    b"\x1b[2J",
    b"n" * 200,
]
PATHS = ["", "", ".", ".", "a", "a a.txt", "./a/ a/z", "B"]
BAD_PATHS = ["absent", "../outside", "link", "link/z", "a.txt/"]
TAMPERING = [
    "echo more >>a.txt",
    "printf X | dd of=a/z conv=notrunc status=none",
    "rm a/z",
    "rm -r a",
    "echo new >a/new",
    "mkdir -p new/empty",
    "mv B C",
    "ln -sfn B link",
    "rm B; ln -s a.txt B",
    "rm B; mkdir B",
    "mv a moved; ln -s moved a",
    "mkfifo a/fifo",
]
SIGNATURE_TAMPERING = ["rm B.sig", "cp B.sig a.txt.sig", ": >B.sig", "cp B.sig orphan.sig"]


def make_tree(count: int, links: bool) -> str:
    root = Path(f"tree-{next(file_numbers)}")
    names = ["B", "a/z", "a.txt", *map(os.fsdecode, chance.sample(ODD_NAMES, 4))]
    for number in range(count):
        folders = chance.choices(["a", "b", "c.d"], k=chance.randrange(4))
        names.append("/".join([*folders, f"file-{number}"]))
    for name in names:
        size = 1_200_000 if one_in(count + 20) else chance.choice([0, 1, 100, 5000])
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(chance.randbytes(size))
    (root / "empty").mkdir()
    if links:
        (root / "link").symlink_to("a")
    if links and one_in(3):
        (root / "a/stray").symlink_to(chance.choice(["absent", "../../message"]))
    return str(root)


def copy(tree: str, changes: list[str]) -> str:
    return f"cp -a ../{tree} tree; cd tree; {'; '.join(changes)}"


def some_paths(dirty: bool) -> str:
    paths = chance.choice(PATHS)
    return f"{paths} {chance.choice(BAD_PATHS)}" if dirty and one_in(4) else paths


def signing_case(tree: str, dirty: bool) -> Case:
    detached = one_in(3)
    changes = chance.sample(TAMPERING, 2 * dirty)
    steps = [copy(tree, changes)] if changes or detached else []
    root = "tree" if steps else f"../{tree}"
    paths = some_paths(dirty)
    if one_in(4):
        listing = f"cd {root}; find . -type f {{}} | LC_ALL=C sort {{}}"
        paths = chance.choice(
            [
                f"-0 --files-from - < <({listing.format('-print0', '-z')})",
                f"--files-from <({listing.format('-name file-[0-9]', '')})",
            ]
        )
    mode = "--detached" if detached else sometimes("--seal-only")
    key = chance.choice(KEYS)
    job = f"sign-files -k {key} -C {root} {mode} {paths}"
    name = chance.choice(["list.jsonl", "list.jsonl.zst", "tree/SIGS" if steps else "SIGS"])
    output = chance.choice([f"-o {name}", f"-o {name}", ">list.jsonl"])
    options = f"{job_options()} {output}"
    steps += sharded(job, options) if one_in(3) else [f"gpusign {job} {options}"]
    steps.append(f"other verify-files -C {root} {name if '-o' in output else 'list.jsonl'} .")
    if detached:
        steps.append(f"other verify-files -C {root} -k {key} --detached .")
    return Case(steps, hedged=True)


def spoil(text: bytes) -> bytes:
    lines = text.splitlines(keepends=True)
    at = chance.randrange(len(lines))
    edits = [(b'"size":', b'"size":1'), (b'"sig_b64":"', b'"sig_b64":"AAAA'), (b'"v":1', b'"v":2')]
    lines[at] = chance.choice([b"", lines[at] * 2, *(lines[at].replace(*edit) for edit in edits)])
    return b"".join(lines)


def list_case(tree: str, dirty: bool) -> Case:
    key = chance.choice(KEYS)
    paths = chance.choice(["", "", "", "a B"])
    text = output_of(f"gpusign sign-files -k {key} -C {tree} {sometimes('--seal-only')} {paths}")
    if dirty and one_in(3):
        text = spoil(text)
    source = chance.choice(["{}", "{}", "- < <(cat {})"]).format(
        store(encode(text, dirty and one_in(4)))
    )
    changes = chance.sample(TAMPERING, chance.randrange(4) * dirty)
    steps = [copy(tree, changes)] if changes else []
    trust = chance.choice(["", f"-k {key}", f"-k ../keys/{key}.pub", "-k dilithium2" * dirty])
    options = f"{trust} {sometimes('--allow-added', '--failures-only')}"
    root = "tree" if steps else f"../{tree}"
    return verdict_case(f"verify-files -C {root} {options} {source} {some_paths(dirty)}", *steps)


def detached_case(tree: str, dirty: bool) -> Case:
    changes = chance.sample(TAMPERING + SIGNATURE_TAMPERING * 2, 3 * dirty)
    trust = chance.choice(["-k falcon-512", "-k ml-dsa-44 -k falcon-512"])
    job = f"verify-files --detached -C tree {trust} {sometimes('--failures-only')}"
    return verdict_case(f"{job} {some_paths(dirty)}", copy(tree, changes))


def cases() -> Iterator[Case]:
    for count, repeats in ((0, 1), (10, 2), (60, 1)):
        tree, signed = make_tree(count, links=count > 0), make_tree(count, links=False)
        output_of(f"gpusign sign-files -k falcon-512 --detached -C {signed}")
        for dirty in [False, True, True] * repeats:
            yield signing_case(tree, dirty)
            yield list_case(tree, dirty)
            yield list_case(tree, dirty)
            yield detached_case(signed, dirty)
    large = make_tree(2500, links=True)
    yield signing_case(large, one_in(2))
    yield list_case(large, one_in(2))
