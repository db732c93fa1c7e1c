"""A manifest over many keys, and damage to it whose verdicts are known.

mixed_manifest.py write COUNT      records for the keys that keygen listed on standard input
mixed_manifest.py damage EXPECTED  alters signed records; EXPECTED gets "id n reason" for each

Either may be followed by a seed.
"""

import base64
import functools
import json
import random
import subprocess
import sys

chance = random.Random(int(sys.argv[3]) if len(sys.argv) > 3 else 1)


def write(count):
    keys = [line.split()[1:] for line in sys.stdin]
    chance.shuffle(keys)
    for number in range(count):
        alg, name = keys[number] if number < len(keys) else chance.choice(keys)
        size = 20000 if chance.randrange(200) == 0 else chance.randrange(300)
        record = {"id": number + 1, "key": name, "msg_hex": chance.randbytes(size).hex()}
        if alg.startswith("ml-dsa"):
            record |= chance.choice([{}, {"ctx": name}, {"hash": "sha2-512"}])
            if chance.randrange(10) == 0:
                record = {"id": number + 1, "key": name, "mu_hex": chance.randbytes(64).hex()}
        print(json.dumps(record))


@functools.cache
def public_key(fingerprint):
    return subprocess.check_output(["gpusign", "keys", "export", "--raw", names()[fingerprint]])


@functools.cache
def names():
    lines = subprocess.check_output(["gpusign", "keys", "list"], text=True).splitlines()
    return {line.split()[0]: line.split()[2] for line in lines}


def flip(data, place):
    return data[:place] + bytes([data[place] ^ 1 << chance.randrange(8)]) + data[place + 1 :]


def alter_signature(record):
    old = base64.b64decode(record.pop("sig_b64"))
    new = chance.choice(
        [
            flip(old, chance.randrange(32)),
            old[: chance.randrange(len(old) // 2)],
            old + b"\1",
            old[:-8] + b"\xff" * 8,  # ML-DSA's counts of hints; the others' end or padding.
            old[:-60] + chance.randbytes(52) + old[-8:],  # Its positions of hints.
            old[:1] + chance.randbytes(len(old) - 1),
            bytes(len(old)),
        ]
    )
    record["sig_hex"] = new.hex()
    return "bad_signature"


def alter_message(record):
    if "mu_hex" in record:
        record["mu_hex"] = flip(bytes.fromhex(record["mu_hex"]), 63).hex()
    else:
        record["msg_hex"] += "00"
    return "bad_signature"


def carry_key(record):
    key = public_key(record.pop("key"))
    # Every string of the right length is a key of these. The others have a form to keep.
    any_bytes = any(part in record["alg"] for part in ("ml-dsa", "dilithium", "slh-dsa", "-ed"))
    key, reason = chance.choice(
        [
            (key, "ok"),
            (key[:-1], "bad_key"),
            (key[:1] + b"\xff" * (len(key) - 1), "bad_signature" if any_bytes else "bad_key"),
        ]
    )
    record["pk_hex"] = key.hex()
    return reason


def damage(expected):
    for number, line in enumerate(sys.stdin, 1):
        record = json.loads(line)
        change = chance.choice([alter_signature, alter_message, carry_key] + [None] * 5)
        print(number, number, change(record) if change else "ok", file=expected)
        print(json.dumps(record))


if sys.argv[1] == "write":
    write(int(sys.argv[2]))
else:
    with open(sys.argv[2], "w") as file:
        damage(file)
