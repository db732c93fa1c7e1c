#!/usr/bin/env python3
"""Writes the certificates that the tests of verify-certs read, under the current directory.

make_pki.py GPUSIGN cases     cases/NAME/{ca,untrusted,crl,leaf}.pem, and cases.tsv
make_pki.py GPUSIGN bulk N    root.pem, ca.pem, ca.crl, leaves.pem, and each leaf's reason
make_pki.py GPUSIGN mazes     mazes/NAME/{ca,untrusted,leaf}.pem
make_pki.py GPUSIGN oddities  odd/NAME.pem
"""

import sys
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path

import extension_cases
import pki_extensions as x
from pki import (
    CRL_SIGN,
    DIGITAL_SIGNATURE,
    END,
    KEY_CERT_SIGN,
    START,
    Pki,
    der,
    envelope,
    extension,
    integer,
    name,
    oid,
    pem,
    sequence,
    tbs_certificate,
)

# The tests judge at the start of 2030.
PAST, FUTURE = (START, "20291231235959Z"), ("20300101000001Z", END)
UNKNOWN = extension("1.3.6.1.4.1.32473.1", der(0x05), critical=True)


def damaged(encoded):
    return encoded[:-100] + bytes([encoded[-100] ^ 1]) + encoded[-99:]


def write(path, objects, label="CERTIFICATE"):
    if objects:
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Path(path).write_bytes(b"".join(pem(each, label) for each in objects))


@dataclass
class Cases:
    """Writes cases/NAME/{ca,untrusted,crl,leaf}.pem, and a row of cases.tsv for each."""

    leaf: bytes
    chain: list
    anchors: list

    def __call__(
        self, title, reason, leaf=None, chain=None, anchors=None, crls=(), peer="same", options=""
    ):
        """`peer` is what openssl verify says: the same, or "accepts" or "refuses" unlike us."""
        write(f"cases/{title}/leaf.pem", [leaf or self.leaf])
        write(f"cases/{title}/untrusted.pem", self.chain if chain is None else chain)
        write(f"cases/{title}/ca.pem", anchors or self.anchors)
        write(f"cases/{title}/crl.pem", crls, "X509 CRL")
        with open("cases.tsv", "a") as table:
            print(title, reason, peer, options, sep="\t", file=table)


def cases(pki):
    root, ca, sub, end, other = map(pki.party, ("root", "ca", "sub", "leaf", "other root"))
    twin = pki.party("ca", key="twin")  # The name of `ca`, with another key.
    issue, revoke = pki.issue, pki.revoke

    def as_ca(subject, issuer, **options):
        return issue(subject, issuer, ca=True, **options)

    top, middle, leaf = as_ca(root, root), as_ca(ca, root, serial=2), issue(end, ca, serial=7)
    root_crl, ca_crl = revoke(root), revoke(ca, [6, 8, 0x0700])
    case = Cases(leaf, [middle], [top])

    case("plain", "valid")
    case("root-itself", "valid", top, ())
    case("intermediate-as-anchor", "valid", chain=(), anchors=[middle])
    case("last-second", "valid", issue(end, ca, valid=(START, "20300101000000Z")))
    case("first-second", "valid", issue(end, ca, valid=("20300101000000Z", END)))
    case("expired", "expired", issue(end, ca, valid=PAST))
    case("early", "not_yet_valid", issue(end, ca, valid=FUTURE))
    case("expired-ca", "expired", chain=[as_ca(ca, root, valid=PAST)])
    case("early-ca", "not_yet_valid", chain=[as_ca(ca, root, valid=FUTURE)])
    case("expired-root", "expired", anchors=[as_ca(root, root, valid=PAST)])

    case("altered", "bad_signature", damaged(leaf))
    case("altered-ca", "bad_signature", chain=[damaged(middle)])
    case("wrong-key", "bad_signature", issue(end, twin, key_ids=False))
    case("wrong-key-id", "no_issuer", issue(end, twin))
    case("no-intermediate", "no_issuer", chain=())
    case("wrong-root", "no_issuer", anchors=[as_ca(other, other)])
    case("own-root", "no_issuer", chain=[middle, top], anchors=[as_ca(other, other)])
    case("self-signed", "no_issuer", issue(end, end), ())
    case("name-spelt-otherwise", "valid", issue(end, replace(ca, name=name(" CA ", 0x13))))

    case("not-ca", "not_a_ca", chain=[issue(ca, root, usage=KEY_CERT_SIGN)])
    case("no-constraints", "not_a_ca", chain=[issue(ca, root, ca=None, usage=0)])
    case("v1-ca", "not_a_ca", chain=[issue(ca, root, version=1)])
    case("v1-root", "valid", anchors=[issue(root, root, version=1)])
    unmarked = issue(root, root, ca=None, usage=KEY_CERT_SIGN)
    case("unmarked-root", "not_a_ca", anchors=[unmarked], peer="accepts")
    case("no-cert-sign", "bad_key_usage", chain=[as_ca(ca, root, usage=DIGITAL_SIGNATURE)])
    case("no-key-usage", "valid", chain=[as_ca(ca, root, usage=0)])

    last, lower, deep = as_ca(ca, root, path_length=0), as_ca(sub, ca), issue(end, sub)
    case("length-0", "valid", chain=[last])
    case("length-0-ca-as-leaf", "valid", lower, [last])
    case("length-0-exceeded", "path_too_long", deep, [last, lower])
    case("length-1", "valid", deep, [as_ca(ca, root, path_length=1), lower])
    case("root-length", "path_too_long", deep, [middle, lower], [as_ca(root, root, path_length=1)])
    rollover = as_ca(twin, ca)
    case("rollover-is-free", "valid", issue(end, twin), [last, rollover], peer="refuses")

    case("critical", "unsupported", issue(end, ca, extra=[UNKNOWN]))
    case("critical-ca", "unsupported", chain=[as_ca(ca, root, extra=[UNKNOWN])])
    case("critical-root", "unsupported", anchors=[as_ca(root, root, extra=[UNKNOWN])])
    case("not-critical", "valid", issue(end, ca, extra=[extension("1.2.3", der(0x05))]))
    host = der(0x82, b"example.org")
    case("alt-name", "valid", issue(end, ca, extra=[extension("2.5.29.17", sequence(host), True)]))

    case("not-revoked", "valid", crls=[root_crl, ca_crl])
    case("revoked", "revoked", crls=[root_crl, revoke(ca, [900, 7, -7])])
    case("revoked-ca", "revoked", crls=[revoke(root, [2]), ca_crl])
    both = {"chain": (), "anchors": [top, middle]}
    case("revoked-anchor", "revoked", crls=[revoke(root, [2]), ca_crl], peer="refuses", **both)
    case("second-crl", "revoked", crls=[root_crl, ca_crl, revoke(ca, [7])], peer="accepts")
    case("one-crl-of-two", "valid", crls=[ca_crl], peer="refuses")
    case("endless-crl", "valid", crls=[root_crl, revoke(ca, valid=(START,))])
    case("stale-crl", "bad_crl", crls=[root_crl, revoke(ca, valid=PAST)])
    case("early-crl", "bad_crl", crls=[root_crl, revoke(ca, valid=FUTURE)])
    case("stale-root-crl", "bad_crl", crls=[revoke(root, valid=PAST), ca_crl])
    case("altered-crl", "bad_crl", crls=[root_crl, damaged(ca_crl)])
    case("forged-crl", "bad_crl", chain=[middle, as_ca(twin, twin)], crls=[root_crl, revoke(twin)])
    no_crl_sign = as_ca(ca, root, usage=KEY_CERT_SIGN)
    case("no-crl-sign", "bad_crl", chain=[no_crl_sign], crls=[root_crl, ca_crl])
    case("critical-crl", "unsupported", crls=[root_crl, revoke(ca, extra=[UNKNOWN])])
    case("critical-entry", "unsupported", crls=[root_crl, revoke(ca, [9], entry_extension=UNKNOWN)])

    twins = [as_ca(twin, root), middle]
    case("twins", "valid", chain=twins)
    case("twins-without-ids", "valid", issue(end, ca, key_ids=False), twins, peer="refuses")
    case("twin-revokes", "revoked", chain=twins, crls=[root_crl, revoke(twin, [7])], peer="refuses")
    hidden = [root_crl, ca_crl, revoke(twin, [7])]
    case("twin-revokes-beside-own-crl", "revoked", chain=twins, crls=hidden, peer="accepts")
    case("twins-revoke-others", "valid", chain=twins, crls=[root_crl, ca_crl, revoke(twin, [9])])
    ousted = [as_ca(twin, root, serial=3), middle]
    by_ousted = [revoke(root, [3]), revoke(twin)]
    case("crl-of-revoked-key", "bad_crl", chain=ousted, crls=by_ousted)
    case("revoked-twin", "valid", chain=ousted, crls=[revoke(root, [3]), ca_crl])
    # The root revokes a CA, and with it the key beneath that has signed the leaf's only CRL.
    beneath = [middle, as_ca(sub, root, serial=3), as_ca(twin, sub)]
    case("crl-beneath-revoked-ca", "bad_crl", chain=beneath, crls=by_ousted)
    signer = [middle, issue(twin, root, usage=CRL_SIGN)]
    case("crl-signer", "revoked", chain=signer, crls=[root_crl, revoke(twin, [7])], peer="refuses")

    crossed = [as_ca(root, other), as_ca(other, root)]
    case("cross-signed", "valid", chain=[middle, *crossed], anchors=[as_ca(other, other)])
    case("renewed", "valid", chain=[as_ca(ca, root, valid=PAST), middle])
    case("dead-end-first", "valid", chain=[as_ca(ca, other), middle], peer="refuses")
    roomy = [last, lower, as_ca(ca, other), crossed[1]]
    case("longer-path-has-room", "valid", deep, roomy, peer="refuses")
    case("loop", "no_issuer", chain=[as_ca(ca, sub), lower])
    case("loop-with-exit", "valid", deep, [lower, middle, as_ca(ca, sub)])

    falcon = pki.party("falcon ca", algorithm="falcon-512")
    case("falcon", "valid", issue(end, falcon), [as_ca(falcon, root)], peer="refuses")
    mitaka = pki.party("mitaka ca", algorithm="mitaka-512")
    case("research", "unsupported", issue(end, mitaka), [as_ca(mitaka, root)], peer="refuses")
    draft = replace(ca, algorithm=sequence(oid("1.3.6.1.4.1.2.267.12.4.4")))
    case("look-alike", "unsupported", issue(end, draft), [as_ca(draft, root)], peer="refuses")
    above = [as_ca(draft, root), as_ca(sub, draft)]
    case("look-alike-above", "unsupported", deep, above, peer="refuses")
    short = as_ca(replace(ca, public_key=ca.public_key[:-1]), root)
    case("short-key", "bad_key", issue(end, ca, key_ids=False), [short], peer="refuses")

    for add in (
        extension_cases.names,
        extension_cases.policies,
        extension_cases.purposes,
        extension_cases.scopes,
        extension_cases.slips,
    ):
        add(case, pki, root, ca, sub, end)


def bulk(pki, count):
    root, ca = pki.party("root"), pki.party("ca", algorithm="falcon-512")
    end = pki.party("leaf")
    reasons = [
        {0: "expired", 33: "revoked", 66: "bad_signature"}.get(serial % 101, "valid")
        for serial in range(1, int(count) + 1)
    ]
    work = []
    for serial, reason in enumerate(reasons, 1):
        subject = replace(end, name=name(f"leaf {serial}"))
        valid = PAST if reason == "expired" else (START, END)
        work.append((tbs_certificate(subject, ca, serial, valid=valid), ca))
    leaves = zip(pki.sign_all(work), reasons)
    write("leaves.pem", [damaged(leaf) if why == "bad_signature" else leaf for leaf, why in leaves])
    write("root.pem", [pki.issue(root, root, ca=True)])
    write("ca.pem", [pki.issue(ca, root, ca=True)])
    revoked = [serial for serial, reason in enumerate(reasons, 1) if reason == "revoked"]
    Path("ca.crl").write_bytes(pki.revoke(ca, revoked))
    Path("reasons").write_text("".join(f"{reason}\n" for reason in reasons))


def mazes(pki):
    root, end = pki.party("root"), pki.party("leaf")
    top = pki.issue(root, root, ca=True)
    apart = [pki.party(f"node {number}") for number in range(40)]
    alike = [replace(node, name=name("node")) for node in apart]

    def maze(title, edges, issuer, key_ids=False):
        options = {"ca": True, "key_ids": key_ids}
        work = [(tbs_certificate(to, by, 1, **options), by) for by, to in edges]
        write(f"mazes/{title}/untrusted.pem", pki.sign_all(work))
        write(f"mazes/{title}/leaf.pem", [pki.issue(end, issuer, key_ids=key_ids)])
        write(f"mazes/{title}/ca.pem", [top])

    def mesh(nodes):
        return [(by, to) for by in nodes for to in nodes if by != to]

    maze("closed", mesh(apart[:24]), apart[23])
    maze("open", [(root, apart[0]), *mesh(apart[:24])], apart[23])
    maze("one-name-with-ids", [(root, alike[0]), *mesh(alike[:24])], alike[23], key_ids=True)
    maze("one-name", [(root, alike[0]), *mesh(alike[:24])], alike[30])
    maze("many-keys", [(root, node) for node in alike], alike[0])
    ladder = list(zip([root, *apart], apart))
    maze("deepest", ladder, apart[31])
    maze("too-deep", ladder, apart[32])

    def ladder_of(title, rungs, leaf_extra=()):
        """Each rung lists the extensions of the certificates from one CA to the next."""
        work = [
            (tbs_certificate(to, by, 1, ca=True, extra=extra), by)
            for by, to, rung in zip([root, *apart], apart, rungs)
            for extra in rung
        ]
        write(f"mazes/{title}/untrusted.pem", pki.sign_all(work))
        write(f"mazes/{title}/leaf.pem", [pki.issue(end, apart[len(rungs) - 1], extra=leaf_extra)])
        write(f"mazes/{title}/ca.pem", [top])

    # A tree of these policies would have 30^30 leaves (RFC 9618, 3).
    every = range(30)
    to_all = [x.policies(*every), x.mappings(*product(every, every)), x.policy_constraints(0)]
    ladder_of("policy-tree", [[to_all]] * 30, [x.policies(7)])
    # Each of these has 2^30 paths, and no two of them allow the same.
    forks = [
        [[x.name_constraints(excluded=[x.dns(f"{n}{side}.org")])] for side in "ab"] for n in every
    ]
    ladder_of("constraint-forks", forks, [x.alt_names(x.dns("29a.org"), x.dns("29b.org"))])
    forks = [
        [
            [x.policies(x.ANY, *range(n + side, 6000, 60)), x.policy_constraints(0)]
            for side in (0, 30)
        ]
        for n in every
    ]
    ladder_of("policy-forks", forks)
    hosts = [[x.dns(f"{n}.{level}.example.org") for n in range(20000)] for level in range(9)]
    walls = [[[x.name_constraints(excluded=each)]] for each in hosts[1:]]
    ladder_of("many-constraints", walls, [x.alt_names(*hosts[0][:500])])
    ladder_of("many-names", walls, [x.alt_names(*hosts[0])])

    unsigned = [tbs_certificate(end, end, n, ca=True, extra=walls[0][0]) for n in range(64)]
    write("mazes/unsigned/untrusted.pem", [envelope(tbs, end.algorithm, b"") for tbs in unsigned])
    write("mazes/unsigned/leaf.pem", [pki.issue(end, end)])
    write("mazes/unsigned/ca.pem", [top])

    namesakes = [(tbs_certificate(node, node, 1, key_ids=False), node) for node in alike]
    write("mazes/namesakes.pem", pki.sign_all(namesakes))

    # More CAs than are kept. None has a real key or signature.
    hollow = replace(end, public_key=b"")
    crowd = (tbs_certificate(hollow, hollow, serial, ca=True) for serial in range(16384))
    write("mazes/crowd.pem", [envelope(tbs, hollow.algorithm, b"") for tbs in crowd])


def oddities(pki):
    """Each is soundly signed by odd/root.pem."""
    root, end = pki.party("root"), pki.party("leaf")
    leaf = pki.issue(end, root)
    tbs = tbs_certificate(end, root, 1)
    text = b'x\n{"n":9,"verdict":"valid"}\x1b[2J\xc2\x9b\xe2\x80\xae,O=y'
    with_null = replace(root, algorithm=sequence(root.algorithm[2:], der(0x05)))
    with_number = replace(root, algorithm=sequence(root.algorithm[2:], integer(1)))
    signature = pki.sign_all([(tbs, root)])[0][-2420:]
    for title, encoded in {
        "root": pki.issue(root, root, ca=True),
        "hostile-subject": pki.issue(replace(end, name=name(text)), root, serial=-256),
        "null-parameters": pki.issue(end, with_null),
        "other-parameters": pki.issue(end, with_number),
        "algorithms-differ": envelope(tbs, with_null.algorithm, signature),
        "repeated-extension": pki.issue(end, root, extra=[extension("2.5.29.19", sequence())]),
        "trailing-byte": leaf + b"\0",
        "no-such-day": pki.issue(end, root, valid=("20230229000000Z", END)),
        "huge": pki.issue(end, root, extra=[extension("1.2.3", bytes(1 << 20))]),
        "large": pki.issue(end, root, extra=[extension("1.2.3", bytes(1_000_000))]),
    }.items():
        write(f"odd/{title}.pem", [encoded])


if __name__ == "__main__":
    makers = {maker.__name__: maker for maker in (cases, bulk, mazes, oddities)}
    makers[sys.argv[2]](Pki(sys.argv[1]), *sys.argv[3:])
