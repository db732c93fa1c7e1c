"""Drives pqcrypto (PQClean's Falcon and ML-DSA) over gpusign's JSONL.

pqcrypto_peer.py sign ALG COUNT   signed records, with new keys inline
pqcrypto_peer.py verify PUBLIC    how many records of standard input the raw key file accepts
"""

import base64
import importlib
import json
import os
import sys
from pathlib import Path


def scheme(alg):
    return importlib.import_module("pqcrypto.sign." + alg.replace("-", "_"))


def sign(alg, count):
    peer = scheme(alg)
    keys = [peer.generate_keypair() for _ in range(5)]
    for number in range(count):
        public, secret = keys[number % len(keys)]
        message = os.urandom(number % 300)
        record = {
            "alg": alg,
            "pk_hex": public.hex(),
            "sk_hex": secret.hex(),
            "msg_hex": message.hex(),
            "sig_hex": peer.sign(secret, message).hex(),
        }
        print(json.dumps(record))


def verify(public):
    records = (json.loads(line) for line in sys.stdin)
    print(
        sum(
            scheme(record["alg"]).verify(
                public, bytes.fromhex(record["msg_hex"]), base64.b64decode(record["sig_b64"])
            )
            for record in records
        )
    )


if sys.argv[1] == "sign":
    sign(sys.argv[2], int(sys.argv[3]))
else:
    verify(Path(sys.argv[2]).read_bytes())
