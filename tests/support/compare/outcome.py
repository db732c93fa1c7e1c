"""Runs a case, and puts what it did in a form in which two runs can be compared."""

import re
import shutil
import stat
import subprocess
from pathlib import Path

from cases import Case

Outcome = dict[str, bytes]  # by what was looked at, such as a step's stderr or a file

ZSTD_MAGIC, ARCHIVE_MAGIC = b"\x28\xb5\x2f\xfd", b"\x89GSA\r\n\x1a\n"
TIMES = re.compile(rb'(?<=, )[\d.]+ s, [\d.,]+ ?[kM]? \w+/s|(?<="seconds":)[^,]+|(?<="rate":)[^,]+')
# A shard's check covers its signatures.
SIGNATURES = re.compile(rb'(?<="sig_b64":")[^"]+|(?<="check":")[0-9a-f]{16}')
# A list that covers FILE.sig has its size and digest, and the seal's digest covers those.
LISTED_SIGNATURES = re.compile(rb'(?:\.sig|2e736967)","type":"file",[^,]+,[^,]+')
SEAL_DIGEST = re.compile(rb'(?<="count":)(\d+),"sha\d+":"\w+"')


def prelude(binary: Path, other: Path) -> str:
    """Each binary is alone in its directory, under the name gpusign."""
    return f'set -o pipefail; PATH="{binary.parent}:$PATH"; other() {{ "{other}" "$@"; }}\n'


def decode(data: bytes) -> bytes:
    """Frames and chunks may fall anywhere, so only their content counts, after a line on its form."""
    for magic, command in ((ZSTD_MAGIC, ["zstd", "-d"]), (ARCHIVE_MAGIC, ["gpusign", "convert"])):
        if data.startswith(magic):
            done = subprocess.run(command, input=data, capture_output=True)
            return f"{command}: {done.returncode}\n".encode() + decode(done.stdout)
    return data


def mask(data: bytes, hedged: bool) -> bytes:
    data = decode(data)
    if not hedged:
        return data
    data, listed = LISTED_SIGNATURES.subn(b'.sig",*', SIGNATURES.sub(b"*", data))
    return SEAL_DIGEST.sub(rb"\1,*", data) if listed else data


def describe(path: Path, hedged: bool) -> bytes:
    mode = path.lstat().st_mode
    content = b""
    if stat.S_ISLNK(mode):
        content = bytes(path.readlink())
    elif stat.S_ISREG(mode) and not (hedged and path.suffix == ".sig"):
        content = mask(path.read_bytes(), hedged)
    if path.name == "report.json":
        content = TIMES.sub(b"*", content)
    return stat.filemode(mode).encode() + b"\n" + content


def run_case(case: Case, directory: Path, binary: Path, other: Path) -> Outcome:
    outcome = {}
    directory.mkdir()
    for number, step in enumerate(case.steps, 1):
        command = ["bash", "-c", prelude(binary, other) + step]
        done = subprocess.run(command, cwd=directory, input=b"", capture_output=True)
        outcome[f"step {number} status"] = b"%d" % done.returncode
        outcome[f"step {number} stdout"] = mask(done.stdout, case.hedged)
        outcome[f"step {number} stderr"] = TIMES.sub(b"*", done.stderr)
    for path in sorted(directory.rglob("*")):
        outcome[f"file {str(path.relative_to(directory))!r}"] = describe(path, case.hedged)
    shutil.rmtree(directory)
    return outcome
