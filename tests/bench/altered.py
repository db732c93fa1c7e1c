#!/usr/bin/env python3
"""Alters some of many mixed signed records, and checks that verify reports exactly those.

The records are ordinary ones, so the engine decodes them. They go in as JSONL, and as an archive.
"""

import argparse
import json
import os
import random
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

# Each algorithm, and its share of the records.
SHARES = {"falcon-512": 40, "falcon-1024": 10, "ml-dsa-44": 10, "ml-dsa-65": 30, "ml-dsa-87": 10}
SHARES |= {"mitaka-512": 5, "hawk-512": 5, "slh-dsa-sha2-128f": 1}
KEYS_EACH = 8

chance = random.Random(1)


def make_record(number: int) -> dict:
    (algorithm,) = chance.choices(list(SHARES), list(SHARES.values()))
    message = chance.randbytes(16384 if number % 1000 == 0 else chance.randrange(1, 300))
    key = f"{algorithm}-{chance.randrange(KEYS_EACH)}"
    return {"id": number, "key": key, chance.choice(["msg", "msg_hex"]): message.hex()[:16384]}


def alter(record: dict) -> str:
    """Changes one character of the signature or the message, and gives the reason to expect."""
    field = chance.choice(["sig_b64", "sig_b64", "msg" if "msg" in record else "msg_hex"])
    text = record[field]
    place = chance.randrange(len(text) - 4 * (field == "sig_b64"))
    is_digit = field == "msg" or chance.randrange(4) > 0
    new = chance.choice("0123456789abcdef".replace(text[place], "") if is_digit else "*. ")
    record[field] = text[:place] + new + text[place + 1 :]
    return "bad_signature" if is_digit else "malformed"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gpusign", type=os.path.abspath, help="the binary")
    parser.add_argument("--records", type=int, default=140_000)
    parser.add_argument("--altered", type=int, default=20_000)
    parser.add_argument("--backend", default="gpu")
    parser.add_argument("--under", nargs="+", default=[""], help="such as 'compute-sanitizer'")
    arguments = parser.parse_args()

    def gpusign(*words: str) -> None:
        subprocess.run([arguments.gpusign, *words, "--quiet"], check=True, capture_output=True)

    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        os.environ["GPUSIGN_KEYRING"] = "keys"
        for algorithm in SHARES:
            for number in range(KEYS_EACH):
                gpusign("keygen", f"{algorithm}-{number}", "-a", algorithm, "--allow-research")
        with open("in.jsonl", "w") as out:
            out.writelines(json.dumps(make_record(n)) + "\n" for n in range(arguments.records))
        gpusign("sign", "--backend", arguments.backend, "in.jsonl", "-o", "signed.jsonl")

        chosen, expected = set(chance.sample(range(arguments.records), arguments.altered)), {}
        with open("signed.jsonl") as signed, open("altered.jsonl", "w") as out:
            for record in map(json.loads, signed):
                if record["id"] in chosen:
                    expected[record["id"]] = alter(record)
                print(json.dumps(record), file=out)
        gpusign("convert", "altered.jsonl", "-o", "altered.gsa")

        for under in arguments.under:
            for path in ("altered.jsonl", "altered.gsa"):
                verify = [arguments.gpusign, "verify", "--backend", arguments.backend, "--quiet"]
                command = [*shlex.split(under), *verify, path, "-o", "verdicts"]
                status = subprocess.run(command, stderr=subprocess.DEVNULL).returncode
                verdicts = [json.loads(line) for line in Path("verdicts").read_text().splitlines()]
                os.unlink("verdicts")
                reported = {each["id"]: each["reason"] for each in verdicts if "reason" in each}
                if (status, len(verdicts), reported) != (2, arguments.records, expected):
                    wrong = sorted(reported.items() ^ expected.items())
                    sys.exit(
                        f"{path}: status {status}, {len(verdicts)} verdicts, wrong: {wrong[:9]}"
                    )
                print(f"{path}: exactly the {len(reported)} altered of {len(verdicts)} {under}")


if __name__ == "__main__":
    main()
