"""Encodes the extensions of RFC 5280 that path validation reads."""

import ipaddress

from pki import der, extension, integer, oid, sequence

ANY = "any"
SERVER, CLIENT, CODE, EMAIL, TIMESTAMP = (f"1.3.6.1.5.5.7.3.{n}" for n in (1, 2, 3, 4, 8))
ANY_PURPOSE = "2.5.29.37.0"
POISON = extension("1.3.6.1.4.1.11129.2.4.3", der(0x05), True)
# ReasonFlags: the two compromises, and all the others.
COMPROMISES, OTHER_REASONS = b"\x05\x60", b"\x07\x1f\x80"
KEY_COMPROMISE, ON_HOLD, REMOVE_FROM_CRL = 1, 6, 8
ATTRIBUTES = {"CN": "2.5.4.3", "O": "2.5.4.10", "E": "1.2.840.113549.1.9.1"}


def rdn(text, tag=0x31):
    pairs = [attribute.split("=") for attribute in text.split("+")]
    strings = [(kind, der(0x16 if kind == "E" else 0x0C, value.encode())) for kind, value in pairs]
    return der(tag, *(sequence(oid(ATTRIBUTES[kind]), value) for kind, value in strings))


def dn(text):
    """As in "O=a/CN=b+CN=c"."""
    return sequence(*map(rdn, text.split("/")))


def email(text):
    return der(0x81, text.encode())


def dns(text):
    return der(0x82, text.encode())


def directory(name):
    return der(0xA4, name)


def uri(text):
    return der(0x86, text.encode())


def ip(text):
    if "/" not in text:
        return der(0x87, ipaddress.ip_address(text).packed)
    network = ipaddress.ip_network(text)
    return der(0x87, network.network_address.packed, network.netmask.packed)


def other_name(kind, text):
    return der(0xA0, oid(kind), der(0xA0, der(0x0C, text.encode())))


def alt_names(*names):
    return extension("2.5.29.17", sequence(*names))


def name_constraints(permitted=(), excluded=()):
    lists = ((0xA0, permitted), (0xA1, excluded))
    fields = [der(tag, *map(sequence, bases)) for tag, bases in lists if bases]
    return extension("2.5.29.30", sequence(*fields), True)


def policy_oid(number):
    return "2.5.29.32.0" if number == ANY else f"2.999.{number}"


def policies(*numbers):
    return extension("2.5.29.32", sequence(*(sequence(oid(policy_oid(n))) for n in numbers)))


def mappings(*pairs):
    encoded = (sequence(*(oid(policy_oid(number)) for number in pair)) for pair in pairs)
    return extension("2.5.29.33", sequence(*encoded), True)


def policy_constraints(require=None, inhibit_mapping=None):
    counts = ((0x80, require), (0x81, inhibit_mapping))
    fields = [der(tag, bytes([count])) for tag, count in counts if count is not None]
    return extension("2.5.29.36", sequence(*fields), True)


def inhibit_any_policy(count):
    return extension("2.5.29.54", integer(count), True)


def purposes(*oids, critical=False):
    return extension("2.5.29.37", sequence(*map(oid, oids)), critical)


def point_name(name):
    """A general name, or a relative one from rdn(text, 0xA1)."""
    if not name:
        return b""
    return der(0xA0, name if name[0] == 0xA1 else der(0xA0, name))


def point(name=b"", reasons=b"", crl_issuer=b""):
    issuer = crl_issuer and der(0xA2, directory(crl_issuer))
    return sequence(point_name(name), reasons and der(0x81, reasons), issuer)


def distribution_points(*points):
    return extension("2.5.29.31", sequence(*points))


def scope(name=b"", users=False, cas=False, reasons=b"", indirect=False):
    fields = [point_name(name), b"\x81\x01\xff" * users, b"\x82\x01\xff" * cas]
    fields += [reasons and der(0x83, reasons), b"\x84\x01\xff" * indirect]
    return extension("2.5.29.28", sequence(*fields), True)


def delta_of(number):
    return extension("2.5.29.27", integer(number), True)


def freshest_crl():
    return extension("2.5.29.46", sequence(point(uri("http://example.org/delta"))))


def reason(code):
    return extension("2.5.29.21", der(0x0A, bytes([code])))


def certificate_issuer(name):
    return extension("2.5.29.29", sequence(directory(name)), True)
