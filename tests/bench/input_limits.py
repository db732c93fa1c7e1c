#!/usr/bin/env python3
"""Measures CPU time and peak memory for input past each limit, and for ever more input within them.

Every run has 512 MiB of address space and two threads.
"""

import argparse
import base64
import itertools
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

CAPPED = ["prlimit", f"--as={512 << 20}"]
OPTIONS = ["--backend", "cpu", "--threads", "2", "--quiet"]


def measure(title: str, command: list[str], parts: Iterable[bytes], expected: int) -> None:
    """Feeds `parts` to the command for as long as it reads."""
    # Through time(1), since a child of this process would be charged with Python's memory.
    timed = ["time", "--quiet", "-o", "usage", "-f", "%U %S %M", *CAPPED, *command, *OPTIONS]
    null = subprocess.DEVNULL
    with subprocess.Popen(timed, bufsize=0, stdin=subprocess.PIPE, stdout=null, stderr=null) as job:
        try:
            job.stdin.writelines(parts)
        except BrokenPipeError:
            pass
    if job.returncode != expected:
        sys.exit(f"{title}: exit status {job.returncode}, not {expected}")
    user, system, resident = map(float, Path("usage").read_text().split())
    print(f"{title:40} {user + system:7.2f} s {resident / 1024:5.0f} MiB", flush=True)


def endless(opening: bytes, part: bytes) -> Iterator[bytes]:
    return itertools.chain([opening], itertools.repeat(part * 65536))


def refusals(gpusign: str) -> None:
    sign = [gpusign, "sign", "-k", "bench"]
    frame = subprocess.check_output(["zstd", "-1", "--long=27"], input=bytes(64 << 20))
    for title, parts in {
        "an endless string": endless(b'{"msg":"', b"a"),
        "an endless array": endless(b'{"id":[', b"1,"),
        "endless fields": endless(b"{", b'"a":1,'),
        "endless nesting": endless(b'{"id":', b"["),
        "endless blank lines": endless(b"", b"\n"),
        "a zstd bomb": itertools.repeat(frame),
        "a zstd frame of 2^60 bytes": [bytes.fromhex("28b52ffde00000000000000010010000")],
    }.items():
        measure(title, sign, parts, 2)
    certs = [gpusign, "verify-certs", "--signature-only"]
    measure("a certificate of 2^60 bytes", certs, [bytes.fromhex("308810" + "00" * 7)], 2)
    names = [gpusign, "sign-files", "-k", "bench", "--files-from", "-", "-0"]
    measure("endless empty names", names, endless(b"", b"\0"), 2)

    maker = Path(__file__).parent.parent / "support" / "make_pki.py"
    subprocess.run([sys.executable, "-B", maker, gpusign, "mazes"], check=True)
    refused = "one-name many-keys too-deep constraint-forks policy-forks many-names".split()
    solved = {"closed": 1, "unsigned": 1, "policy-tree": 0, "many-constraints": 0}
    for maze, expected in (solved | dict.fromkeys(refused, 2)).items():
        ca, untrusted, leaf = (f"mazes/{maze}/{name}.pem" for name in ("ca", "untrusted", "leaf"))
        command = [gpusign, "verify-certs", "--ca", ca, "--untrusted", untrusted, leaf]
        measure(f"the certificate maze '{maze}'", command, [], expected)


def lines(count: int, line: Callable[[int], bytes]) -> Iterator[bytes]:
    for first in range(0, count, 256):
        yield b"".join(map(line, range(first, min(count, first + 256))))


def growth(gpusign: str, counts: list[int]) -> None:
    signed = subprocess.check_output(
        [gpusign, "sign", "-k", "bench", "--quiet"], input=b'{"msg":""}'
    )
    public_key = subprocess.check_output([gpusign, "keys", "export", "bench", "--raw"])
    tail = b'%s","alg":"falcon-512","msg":"","sig_b64":"%s"}\n' % (
        base64.b64encode(public_key[15:]),
        json.loads(signed)["sig_b64"].encode(),
    )

    def with_new_key(number: int) -> bytes:
        """The number is two coefficients of a well-formed key, so all the work is done."""
        head = b"\x09" + (number >> 13 << 14 | number & 0x1FFF).to_bytes(14, "big")
        return b'{"pk_b64":"' + base64.b64encode(head) + tail

    verify = [gpusign, "verify", "--inline-keys"]
    for title, line, expected in (
        ("one key", lambda _: signed, 0),
        ("a new key on every line", with_new_key, 1),
    ):
        for count in counts:
            measure(f"{title}, {count}", verify, lines(count, line), expected)

    for mebibytes in (1, 256, 4096):
        Path("file").touch()
        os.truncate("file", mebibytes << 20)
        sign = [gpusign, "sign", "-k", "bench", "-o", "signed"]
        measure(f"sign a file of {mebibytes} MiB", sign, [b'{"file":"file"}'], 0)
        measure(f"verify a file of {mebibytes} MiB", [*verify, "signed"], [], 0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gpusign", type=Path, help="the binary")
    parser.add_argument("--records", type=int, nargs="*", default=[1, 10**5, 10**6, 10**7])
    arguments = parser.parse_args()
    gpusign = str(arguments.gpusign.resolve())
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        os.environ["GPUSIGN_KEYRING"] = "keys"
        subprocess.run([gpusign, "keygen", "bench"], check=True, capture_output=True)
        refusals(gpusign)
        if arguments.records:
            growth(gpusign, arguments.records)


if __name__ == "__main__":
    main()
