"""Exits 1 if HAYSTACK has a piece of any SECRET: as it is, in reversed words, hex or base64.

Usage: find_secrets.py HAYSTACK PUBLIC_KEY SECRET...
What a secret repeats from the public key, or from its hash, does not count.
"""

import base64
import hashlib
import sys
from pathlib import Path

PIECE = 16


def spellings(piece):
    yield "bytes", piece
    for word in (4, 8, PIECE):
        yield "words", b"".join(piece[i : i + word][::-1] for i in range(0, PIECE, word))
    yield "hex", piece.hex().encode()
    for skip in range(3):
        yield "base64", base64.b64encode(piece[skip : skip + 12])


def pieces(secret, public):
    for at in range(0, len(secret) - PIECE + 1, PIECE):
        piece = secret[at : at + PIECE]
        if piece[:8] not in public and piece[8:] not in public:
            yield at, piece


def main(haystack, public_key, *secrets):
    text = Path(haystack).read_bytes()
    public = Path(public_key).read_bytes()
    public += hashlib.shake_256(public).digest(64)
    # One pass over the text's aligned words rules out nearly every spelling.
    words = set(memoryview(text + bytes(-len(text) % 8)).cast("Q"))
    sought = 0
    found = False
    for name in secrets:
        for at, piece in pieces(Path(name).read_bytes(), public):
            sought += 1
            for form, needle in spellings(piece):
                starts = (int.from_bytes(needle[i : i + 8], sys.byteorder) for i in range(8))
                if any(word in words for word in starts) and needle in text:
                    print(f"{haystack} has byte {at} of {name} on, as {form}")
                    found = True
    if not text or not sought:
        sys.exit("there was nothing to search, or to search for")
    return int(found)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
