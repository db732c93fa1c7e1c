"""Verifies composite ML-DSA with PyPI's cryptography. A set's parameters come from its name alone.

composite_peer.py PUBLIC   how many records of standard input the raw key file accepts
"""

import base64
import hashlib
import json
import sys
from pathlib import Path

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, ed448, ed25519, mldsa, padding
from cryptography.hazmat.primitives.serialization import load_der_public_key

# The class, and the sizes of a public key and a signature.
ML_DSA = {
    "mldsa44": (mldsa.MLDSA44PublicKey, 1312, 2420),
    "mldsa65": (mldsa.MLDSA65PublicKey, 1952, 3309),
    "mldsa87": (mldsa.MLDSA87PublicKey, 2592, 4627),
}
CURVES = {
    "p256": (ec.SECP256R1, hashes.SHA256),
    "p384": (ec.SECP384R1, hashes.SHA384),
    "p521": (ec.SECP521R1, hashes.SHA512),
    "brainpoolp256r1": (ec.BrainpoolP256R1, hashes.SHA256),
    "brainpoolp384r1": (ec.BrainpoolP384R1, hashes.SHA384),
}
EDWARDS = {"ed25519": ed25519.Ed25519PublicKey, "ed448": ed448.Ed448PublicKey}


def verify_classical(words, public, signature, message):
    if words[0] in EDWARDS:
        EDWARDS[words[0]].from_public_bytes(public).verify(signature, message)
    elif words[0] == "ecdsa":
        curve, digest = CURVES[words[1]]
        key = ec.EllipticCurvePublicKey.from_encoded_point(curve(), public)
        key.verify(signature, message, ec.ECDSA(digest()))
    else:
        key = load_der_public_key(public)
        assert words[0] == f"rsa{key.key_size}"
        digest = hashes.SHA384() if key.key_size == 4096 else hashes.SHA256()
        pss = padding.PSS(padding.MGF1(digest), digest.digest_size)
        key.verify(signature, message, pss if words[1] == "pss" else padding.PKCS1v15(), digest)


def accepts(public, record):
    first, *classical, last = record["alg"].split("-")
    name = record["alg"].replace("brainpool", "b").replace("r1", "").upper().replace("-ED", "-Ed")
    label = b"COMPSIG-" + name.encode()
    message, context = (bytes.fromhex(record.get(field, "")) for field in ("msg_hex", "ctx_hex"))
    if last == "shake256":
        digest = hashlib.shake_256(message).digest(64)
    else:
        digest = hashlib.new(last, message).digest()
    signed = b"CompositeAlgorithmSignatures2025" + label + bytes([len(context)]) + context + digest
    signature = base64.b64decode(record["sig_b64"])
    key_class, key_size, size = ML_DSA[first]
    try:
        key_class.from_public_bytes(public[:key_size]).verify(signature[:size], signed, label)
        verify_classical(classical, public[key_size:], signature[size:], signed)
    except InvalidSignature:
        return False
    return True


public_key = Path(sys.argv[1]).read_bytes()
print(sum(accepts(public_key, json.loads(line)) for line in sys.stdin))
