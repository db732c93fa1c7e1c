"""Cases for verify-certs."""

import base64
import re
import shlex
import sys
from collections.abc import Iterator
from pathlib import Path

from cases import (
    Case,
    chance,
    encode,
    file_numbers,
    one_in,
    operands,
    output_of,
    sometimes,
    store,
    verdict_case,
)

MAKER = shlex.join([sys.executable, "-B", str(Path(__file__).resolve().parents[1] / "make_pki.py")])
JOB = "verify-certs --at 2030-01-01T00:00:00Z"


def make_certificates() -> None:
    for kind, count in (("cases", ""), ("oddities", ""), ("bulk", 2500)):
        output_of(f"mkdir {kind}; cd {kind}; GPUSIGN_KEYRING=keys {MAKER} gpusign {kind} {count}")
    # The names that make_case looks for.
    output_of("cd bulk; mv ca.pem untrusted.pem; mv root.pem ca.pem")
    crl = base64.encodebytes(Path("bulk/ca.crl").read_bytes())
    Path("bulk/crl.pem").write_bytes(b"-----BEGIN X509 CRL-----\n%s-----END X509 CRL-----\n" % crl)


def blocks(*paths: Path) -> list[bytes]:
    text = b"".join(path.read_bytes() for path in paths if path.exists())
    return re.findall(rb"-----BEGIN[^-]*-----[^-]*-----END[^-]*-----\n", text)


def to_der(block: bytes) -> bytes:
    return base64.b64decode(b"".join(block.splitlines()[1:-1]))


def bundle(objects: list[bytes], dirty: bool) -> bytes:
    if one_in(4):
        return encode(b"".join(map(to_der, objects)), dirty, is_text=False)
    text = chance.choice([b"", b"", b"\n", b"# A comment\nsubject=CN = leaf\n"]).join(objects)
    return encode(text.replace(b"\n", b"\r\n") if one_in(6) else text, dirty)


def make_directory(objects: list[bytes], dirty: bool) -> str:
    root = Path(f"bundles-{next(file_numbers)}")
    (root / "below").mkdir(parents=True)
    for start, name in enumerate(["a.pem", "b.crt", "below/c.der"]):
        if objects[start::3]:
            (root / name).write_bytes(bundle(objects[start::3], dirty))
    return f"../{root}"


def make_case(folder: Path, leaves: list[bytes], dirty: bool) -> Case:
    """The folder has the anchors, and perhaps intermediates and CRLs."""
    anchors, chain, crls = (blocks(folder / f"{name}.pem") for name in ("ca", "untrusted", "crl"))
    if one_in(2):  # The issuers come in the input, mostly after their leaves.
        leaves, chain = [*leaves, *chain], []
        if one_in(3):
            chance.shuffle(leaves)
    options = [
        f"{option} {store(bundle(objects, dirty and one_in(8)))}"
        for option, objects in (("--ca", anchors), ("--untrusted", chain), ("--crl", crls))
        if objects
    ]
    if one_in(10):
        options = ["--signature-only", *options[: chance.randrange(3)]]
    if one_in(5):
        source = make_directory(leaves, dirty)
    else:
        source = operands(lambda: store(bundle(leaves, dirty)), dirty)
    return verdict_case(f"{JOB} {' '.join(options)} {sometimes('--failures-only')} {source}")


def fixed_cases() -> Iterator[Case]:
    """Each rule of path validation, and each odd certificate."""
    for folder in sorted(Path("cases/cases").iterdir()):
        yield make_case(folder, blocks(folder / "leaf.pem"), dirty=False)
    for path in sorted(Path("oddities/odd").iterdir()):
        yield verdict_case(f"{JOB} --ca ../oddities/odd/root.pem ../{path}")


def cases() -> Iterator[Case]:
    folders = sorted(Path("cases/cases").iterdir())
    mixed = blocks(
        *(folder / f"{name}.pem" for folder in folders for name in ("leaf", "untrusted"))
    )
    leaves = blocks(Path("bulk/leaves.pem"))
    for dirty in [False, True, True] * 4:
        folder = chance.choice(folders)
        strays = blocks(folder / "crl.pem") if dirty and one_in(4) else []
        yield make_case(folder, chance.sample(mixed, chance.choice([2, 10, 60])) + strays, dirty)
        count = len(leaves) if one_in(5) else chance.choice([1, 10, 200])
        yield make_case(Path("bulk"), chance.sample(leaves, count), dirty)
