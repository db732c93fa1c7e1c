"""What a user would run in gpusign's place, on every core.

Each function prepares the input that a Maker left in the current directory, and gives a command
that fails unless all of it passes.
"""

import argparse
import os
import subprocess
from pathlib import Path

CORES = len(os.sched_getaffinity(0))
PEM_END = b"-----END CERTIFICATE-----\n"

VERIFY_TOKENS = """
import sys
from jwcrypto.jwk import JWK
from jwcrypto.jws import JWS
key = JWK.from_json(open("key.jwk").read())
for path in sys.argv[1:]:
    for line in open(path):
        token = JWS()
        token.allowed_algs = ["ML-DSA-65"]
        token.deserialize(line.strip(), key)
"""


def on_every_core(command: list[str], files: list[str]) -> list[str]:
    Path("names").write_text("\n".join(files))
    each = min(-(-len(files) // CORES), 500)
    xargs = ["xargs", "-a", "names", "-P", str(CORES), "-n", str(each)]
    return ["sh", "-c", 'exec "$@" >>out', "sh", *xargs, *command]


def openssl(arguments: argparse.Namespace) -> list[str]:
    """`openssl verify` checks only the first certificate of a file, so each gets its own."""
    leaves = Path("leaves.pem").read_bytes().split(PEM_END)[:-1]
    files = [f"{number}.pem" for number in range(len(leaves))]
    for file, leaf in zip(files, leaves):
        Path(file).write_bytes(leaf + PEM_END)
    verify = [arguments.openssl, "verify", "-no-CApath", "-no-CAstore", "-CAfile", "ca.pem"]
    return on_every_core(verify, files)


def sha256sum(_: argparse.Namespace) -> list[str]:
    files = [str(path) for path in Path("tree").rglob("*") if path.is_file()]
    return on_every_core(["sha256sum"], files)


def jwcrypto(arguments: argparse.Namespace) -> list[str]:
    export = [arguments.gpusign, "keys", "export", "bench", "--jwk"]
    Path("key.jwk").write_bytes(subprocess.check_output(export))
    subprocess.run(["split", "-n", f"l/{CORES}", "signed", "part-"], check=True)
    parts = [str(path) for path in Path().glob("part-*")]
    return on_every_core([arguments.python, "-c", VERIFY_TOKENS], parts)
