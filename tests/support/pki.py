"""Builds certificates and CRLs byte by byte, sound or not, and has gpusign sign them."""

import base64
import hashlib
import json
import subprocess
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import count

OIDS = {
    "ml-dsa-44": "2.16.840.1.101.3.4.3.17",
    "ml-dsa-65": "2.16.840.1.101.3.4.3.18",
    "mldsa65-ecdsa-p256-sha512": "1.3.6.1.5.5.7.6.45",
    "falcon-512": "1.3.9999.3.11",
    "mitaka-512": "2.25.61880633421376150116489561653762138649",
    "hawk-512": "2.25.19043975957696174385033939942104373175",
}
START, END = "20200101000000Z", "21200101000000Z"
DIGITAL_SIGNATURE, KEY_CERT_SIGN, CRL_SIGN = 0x80, 0x04, 0x02


def der(tag: int, *parts: bytes) -> bytes:
    content = b"".join(parts)
    if len(content) < 0x80:
        return bytes([tag, len(content)]) + content
    length = len(content).to_bytes((len(content).bit_length() + 7) // 8, "big")
    return bytes([tag, 0x80 | len(length)]) + length + content


def sequence(*parts: bytes) -> bytes:
    return der(0x30, *parts)


def integer(value: int) -> bytes:
    size = (value + (value < 0)).bit_length() // 8 + 1
    return der(0x02, value.to_bytes(size, "big", signed=True))


def oid(dotted: str) -> bytes:
    first, second, *rest = map(int, dotted.split("."))
    content = b""
    for arc in (40 * first + second, *rest):
        shifts = range((max(arc, 1).bit_length() - 1) // 7 * 7, -1, -7)
        content += bytes(arc >> shift & 0x7F | (0x80 if shift else 0) for shift in shifts)
    return der(0x06, content)


def time(text: str) -> bytes:
    return der(0x17, text[2:].encode()) if text < "2050" else der(0x18, text.encode())


def name(common_name: str | bytes, tag: int = 0x0C) -> bytes:
    text = common_name.encode() if isinstance(common_name, str) else common_name
    return sequence(der(0x31, sequence(oid("2.5.4.3"), der(tag, text))))


def extension(dotted: str, value: bytes, critical: bool = False) -> bytes:
    return sequence(oid(dotted), b"\x01\x01\xff" * critical, der(0x04, value))


def pem(encoded: bytes, label: str = "CERTIFICATE") -> bytes:
    text = base64.b64encode(encoded)
    body = b"\n".join([text[at : at + 64] for at in range(0, len(text), 64)])
    return b"-----BEGIN %s-----\n%s\n-----END %s-----\n" % (label.encode(), body, label.encode())


def envelope(tbs: bytes, algorithm: bytes, signature: bytes) -> bytes:
    return sequence(tbs, algorithm, der(0x03, b"\0", signature))


@dataclass(frozen=True)
class Party:
    """A name with a key. The key is in the keyring under `key`."""

    name: bytes
    key: str
    algorithm: bytes
    public_key: bytes

    @property
    def key_id(self) -> bytes:
        return hashlib.sha256(self.public_key).digest()[:20]


def tbs_certificate(
    subject: Party,
    issuer: Party,
    serial: int,
    *,
    ca: bool | None = False,
    path_length: int | None = None,
    usage: int | None = None,
    key_ids: bool = True,
    valid: tuple[str, str] = (START, END),
    extra: Iterable[bytes] = (),
    version: int = 3,
) -> bytes:
    """A `ca` of None leaves out the basic constraints, and a `usage` of 0 the key usage."""
    extensions = list(extra)
    if ca is not None:
        limit = b"" if path_length is None else integer(path_length)
        extensions.append(extension("2.5.29.19", sequence(b"\x01\x01\xff" * ca, limit), True))
    if usage is None:
        usage = KEY_CERT_SIGN | CRL_SIGN if ca else DIGITAL_SIGNATURE
    if usage:
        unused = (usage & -usage).bit_length() - 1
        extensions.append(extension("2.5.29.15", der(0x03, bytes([unused, usage])), True))
    if key_ids:
        extensions.append(extension("2.5.29.14", der(0x04, subject.key_id)))
        extensions.append(extension("2.5.29.35", sequence(der(0x80, issuer.key_id))))
    return sequence(
        der(0xA0, integer(version - 1)) if version > 1 else b"",
        integer(serial),
        issuer.algorithm,
        issuer.name,
        sequence(*map(time, valid)),
        subject.name,
        sequence(subject.algorithm, der(0x03, b"\0", subject.public_key)),
        der(0xA3, sequence(*extensions)) if version > 1 else b"",
    )


def tbs_crl(
    issuer: Party,
    serials: Iterable[int] = (),
    valid: tuple[str, ...] = (START, END),
    extra: Iterable[bytes] = (),
    entry_extension: bytes = b"",
    number: int = 1,
) -> bytes:
    tail = sequence(entry_extension) if entry_extension else b""
    entries = [sequence(integer(serial), time(START), tail) for serial in serials]
    return sequence(
        integer(1),
        issuer.algorithm,
        issuer.name,
        *map(time, valid),
        sequence(*entries) if entries else b"",
        der(0xA0, sequence(extension("2.5.29.20", integer(number)), *extra)),
    )


class Pki:
    """Keys go to the keyring that $GPUSIGN_KEYRING names."""

    def __init__(self, gpusign: str) -> None:
        self.gpusign = gpusign
        self.serials = count(1000)

    def run(self, *arguments: str, data: bytes = b"") -> bytes:
        command = [self.gpusign, *arguments]
        return subprocess.run(command, input=data, stdout=subprocess.PIPE, check=True).stdout

    def party(self, common_name: str, key: str = "", algorithm: str = "ml-dsa-44") -> Party:
        key = key or common_name.replace(" ", "-")
        self.run("keygen", key, "-a", algorithm, "--allow-research", "--quiet")
        public_key = self.run("keys", "export", key, "--raw")
        return Party(name(common_name), key, sequence(oid(OIDS[algorithm])), public_key)

    def sign_all(self, work: list[tuple[bytes, Party]]) -> list[bytes]:
        manifest = "".join(f'{{"key":"{by.key}","msg_hex":"{tbs.hex()}"}}\n' for tbs, by in work)
        lines = self.run("sign", "--quiet", data=manifest.encode()).splitlines()
        return [
            envelope(tbs, by.algorithm, base64.b64decode(json.loads(line)["sig_b64"]))
            for (tbs, by), line in zip(work, lines, strict=True)
        ]

    def issue(self, subject: Party, issuer: Party, serial: int | None = None, **options) -> bytes:
        """The options are those of tbs_certificate."""
        serial = next(self.serials) if serial is None else serial
        return self.sign_all([(tbs_certificate(subject, issuer, serial, **options), issuer)])[0]

    def revoke(self, issuer: Party, *arguments, **options) -> bytes:
        """The arguments are those of tbs_crl."""
        return self.sign_all([(tbs_crl(issuer, *arguments, **options), issuer)])[0]
