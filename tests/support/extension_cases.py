"""The cases of make_pki.py for constraints, policies, purposes, CRL scopes and slips of encoding.

Each function gets make_pki.py's `case`, and four parties: a root, two CAs and a leaf.
"""

from dataclasses import replace

import pki_extensions as x
from pki import CRL_SIGN, END, START, der, extension, name, oid, sequence, tbs_certificate

# The tests judge at the start of 2030.
STALE, EARLY = (START, "20291231235959Z"), ("20300101000001Z", END)
NEWER = ("20290101000000Z", END)


def names(case, pki, root, ca, sub, end):
    def under(title, reason, *held, subject="CN=leaf", peer="same", **subtrees):
        extra = [x.alt_names(*held)] if held else []
        leaf = pki.issue(replace(end, name=x.dn(subject)), ca, extra=extra)
        chain = [pki.issue(ca, root, ca=True, extra=[x.name_constraints(**subtrees)])]
        case(title, reason, leaf, chain, peer=peer)

    bad, org = "name_constraint", [x.dns("example.org")]
    under("dns-below", "valid", x.dns("WWW.Example.org"), x.dns("example.org"), permitted=org)
    under("dns-beside", bad, x.dns("a.example.org"), x.dns("myexample.org"), permitted=org)
    under("dns-dot", bad, x.dns("example.org"), permitted=[x.dns(".example.org")])
    under("dns-none", bad, x.dns("example.org"), excluded=[x.dns("")])
    under("dns-other-form", "valid", x.ip("10.0.0.1"), permitted=org)
    under("dns-wildcard", "valid", x.dns("*.example.org"), permitted=org)
    www = [x.dns("www.example.org")]
    under("dns-wildcard-too-wide", bad, x.dns("*.example.org"), permitted=www)
    under("dns-wildcard-excluded", bad, x.dns("*.example.org"), excluded=www, peer="accepts")
    under("dns-last-dot", bad, x.dns("example.org."), excluded=org, peer="accepts")
    under("dns-zero-byte", bad, x.dns("evil.com\0.example.org"), permitted=org, peer="accepts")
    under("dns-in-common-name", bad, subject="CN=evil.com", permitted=org)
    under("dns-not-common-name", "valid", *org, subject="CN=evil.com", permitted=org)

    under("dns-common-name-last-dot", bad, subject="CN=evil.com.", permitted=org, peer="accepts")
    under("dns-common-name-zero-byte", bad, subject="CN=evil.com\0.example.org", permitted=org)
    under("dns-only-a-dot", bad, *org, permitted=[x.dns(".")])

    host, bob = [x.email("example.org")], [x.email("bob@example.org")]
    under("email-empty", bad, *bob, permitted=[x.email("")])
    under("email-quoted", bad, x.email('"bob"@example.org'), excluded=bob, peer="accepts")
    under("email-host", "valid", x.email("a@Example.org"), permitted=host)
    under("email-below-host", bad, x.email("a@b.example.org"), permitted=host)
    under("email-domain", "valid", x.email("a@b.example.org"), permitted=[x.email(".example.org")])
    under("email-mailbox", bad, x.email("A@example.org"), permitted=[x.email("a@example.org")])
    under("email-in-subject", bad, subject="CN=leaf/E=a@evil.com", permitted=host)
    under("email-utf8", bad, x.other_name("1.3.6.1.5.5.7.8.9", "é@evil.com"), permitted=host)

    site = [x.uri("example.org")]
    under("uri-port", "valid", x.uri("https://example.org:8443/a"), permitted=site)
    under("uri-user", bad, x.uri("https://example.org@evil.com/"), permitted=site)
    under("uri-no-host", bad, x.uri("urn:example.org"), excluded=site)
    under("uri-address", bad, x.uri("https://10.0.0.1/"), excluded=site, peer="accepts")

    under("uri-hex-address", bad, x.uri("http://0x7f000001/"), excluded=site, peer="accepts")

    private = [x.ip("10.0.0.0/8"), x.ip("fd00::/8")]
    under("ip-inside", "valid", x.ip("10.2.3.4"), x.ip("fd12::1"), permitted=private)
    under("ip-outside", bad, x.ip("11.2.3.4"), permitted=private)
    under("ip-other-family", bad, x.ip("a00::1"), permitted=private[:1])
    under("ip-hole", bad, x.ip("10.9.0.1"), permitted=private, excluded=[x.ip("10.9.0.0/16")])

    firm = [x.directory(x.dn("O=Firm"))]
    under("directory-below", "valid", subject="O=  FIRM/CN=leaf", permitted=firm)
    under("directory-longer-rdn", bad, subject="O=Firm+CN=leaf", permitted=firm)
    under("directory-longer-value", bad, subject="O=Firmer/CN=leaf", permitted=firm)
    pair = [x.directory(x.dn("O=a+CN=b"))]
    under("directory-in-any-order", bad, subject="CN=b+O=a/CN=leaf", excluded=pair)

    login = x.other_name("1.3.6.1.4.1.311.20.2.3", "a@example.org")
    under("other-name", "unsupported", login, permitted=[login])
    under("other-name-unbound", "valid", login, permitted=[x.other_name("2.999", "")])

    outsider = pki.issue(end, ca, extra=[x.alt_names(x.dns("evil.com"))])
    bound = [x.name_constraints(org)]
    case("constrained-root", bad, outsider, anchors=[pki.issue(root, root, ca=True, extra=bound)])
    both = [pki.issue(ca, root, ca=True, extra=bound), *case.chain]
    case("one-path-unconstrained", "valid", outsider, both, peer="refuses")


def policies(case, pki, root, ca, sub, end):
    def path(title, reason, upper, lower, last, options=""):
        chain = [
            pki.issue(ca, root, ca=True, extra=upper),
            pki.issue(sub, ca, ca=True, extra=lower),
        ]
        case(title, reason, pki.issue(end, sub, extra=last), chain, options=options)

    one, two, every = x.policies(1), x.policies(2), x.policies(x.ANY)
    bad, first, second = "bad_policy", "--policy 2.999.1", "--policy 2.999.2"
    mapped, required = [one, x.mappings((1, 2))], x.policy_constraints(0)
    path("policy-not-needed", "valid", [one], [two], [])
    path("policy-wanted", "valid", [one], [every], [one], first)
    path("policy-either", "valid", [every], [every], [two], f"{first} {second}")
    path("policy-other", bad, [every], [every], [two], first)
    path("policy-gap", bad, [one], [], [one], first)
    path("policy-required", bad, [one, required], [one], [two])
    path("policy-required-later", "valid", [one, x.policy_constraints(3)], [one], [])
    path("policy-mapped", "valid", mapped, [two], [two], first)
    path("policy-mapped-away", bad, mapped, [two], [two], second)
    path("policy-mapping-inhibited", bad, [one, x.policy_constraints(0, 0)], mapped, [two])
    path("policy-any-inhibited", bad, [one, required, x.inhibit_any_policy(0)], [every], [one])
    chain = [pki.issue(ca, root, ca=True, extra=[each]) for each in (one, two)]
    leaf = pki.issue(end, ca, extra=[two])
    case("policy-on-second-path", "valid", leaf, chain, peer="refuses", options=second)


def purposes(case, pki, root, ca, sub, end):
    def use(title, reason, purpose, *held, chain=None, peer="same", **options):
        extra = [x.purposes(*held, critical=True)] if held else []
        leaf = pki.issue(end, ca, extra=extra, **options)
        case(title, reason, leaf, chain, peer=peer, options=purpose and f"--purpose {purpose}")

    bad = "bad_purpose"
    use("purpose-not-asked", "valid", "", x.CODE)
    use("purpose-listed", "valid", "client", x.SERVER, x.CLIENT)
    use("purpose-not-listed", bad, "email", x.SERVER)
    use("purpose-unbounded", "valid", "server")
    use("purpose-any", "valid", "server", x.ANY_PURPOSE, peer="refuses")
    use("purpose-code", "valid", "code", x.CODE)
    use("purpose-code-unnamed", bad, "code")
    use("purpose-timestamp", "valid", "timestamp", x.TIMESTAMP)
    use("purpose-timestamp-any", bad, "timestamp", x.ANY_PURPOSE)
    use("purpose-by-oid", "valid", "2.999.5", "2.999.5")
    use("purpose-key-usage", bad, "server", x.SERVER, usage=CRL_SIGN)
    use("purpose-of-intermediate", "valid", "server", ca=True, peer="refuses")
    for_mail = [pki.issue(ca, root, ca=True, extra=[x.purposes(x.EMAIL)])]
    use("purpose-barred-above", bad, "server", x.SERVER, chain=for_mail)

    precertificate, allow = pki.issue(end, ca, extra=[x.POISON]), "--allow-precert"
    case("precertificate", bad, precertificate, peer="refuses")
    case("precertificate-allowed", "valid", precertificate, peer="refuses", options=allow)
    poisoned = [pki.issue(ca, root, ca=True, extra=[x.POISON])]
    case("precertificate-as-ca", bad, chain=poisoned, peer="refuses", options=allow)

    month, soon = (START, "20300131000000Z"), "expires_soon"
    brief, brief_ca = pki.issue(end, ca, valid=month), pki.issue(ca, root, ca=True, valid=month)
    case("lasts", "valid", brief, options="--expires-within 30")
    within = {"options": "--expires-within 31"}
    case("ends-soon", soon, brief, peer="accepts", **within)
    case("ca-ends-soon", soon, chain=[brief_ca], peer="accepts", **within)
    case("ca-ends-soon-but-is-renewed", "valid", chain=[brief_ca, *case.chain], **within)


def scopes(case, pki, root, ca, sub, end):
    revoke, above = pki.revoke, pki.revoke(root)

    def check(title, reason, *crls, points=(), chain=None, peer="same", options="--require-crl"):
        leaf = pki.issue(end, ca, 7, extra=[x.distribution_points(*points)] if points else [])
        case(title, reason, leaf, chain, crls=[above, *crls], peer=peer, options=options)

    check("required", "valid", revoke(ca))
    check("required-but-absent", "no_crl")
    check("required-but-stale", "no_crl", revoke(ca, valid=STALE))
    case("required-above", "no_crl", crls=[revoke(ca)], options="--require-crl")
    beside = [revoke(ca, [7], valid=STALE), revoke(ca), revoke(ca, [7], valid=EARLY)]
    check("old-and-future-beside", "valid", *beside, options="")
    held = revoke(ca, [7], entry_extension=x.reason(x.ON_HOLD))
    check("newest-releases", "valid", held, revoke(ca, valid=NEWER))
    check("newest-revokes", "revoked", revoke(ca, [7], valid=NEWER), revoke(ca))
    lapsed = revoke(ca, [7], valid=(NEWER[0], STALE[1]), number=2)
    check("newest-has-lapsed", "bad_crl", revoke(ca), lapsed, peer="accepts", options="")
    at_odds = [revoke(ca, [7], number=2), revoke(ca, valid=NEWER)]
    check("date-against-number", "revoked", *at_odds, peer="accepts")
    forged = revoke(replace(sub, name=ca.name), [7], valid=NEWER)
    check("unusable-lists-it", "bad_crl", revoke(ca), forged, peer="refuses", options="")

    here, there = x.uri("http://example.org/1"), x.uri("http://example.org/2")
    at_here = {"points": [x.point(here)]}
    own, other = ([x.scope(where)] for where in (here, there))
    check("partition", "valid", revoke(ca, extra=own), revoke(ca, [7], extra=other), **at_here)
    check("partition-revokes", "revoked", revoke(ca, [7], extra=own), **at_here)
    check("partition-absent", "no_crl", revoke(ca, extra=other), **at_here)
    shouted = [x.point(x.uri("HTTP://EXAMPLE.org/1"))]
    listing = revoke(ca, [7], extra=own)
    check("partition-in-any-case", "revoked", listing, points=shouted, peer="refuses")
    stale = revoke(ca, valid=STALE, extra=other)
    check("stale-partition-elsewhere", "valid", revoke(ca, extra=own), stale, **at_here)
    relative = revoke(ca, [7], extra=[x.scope(x.rdn("CN=part", 0xA1))])
    in_full = [x.point(x.directory(x.dn("CN=ca/CN=part")))]
    check("partition-by-relative-name", "revoked", relative, points=in_full)
    check("only-users", "revoked", revoke(ca, [7], extra=[x.scope(users=True)]))
    check("only-cas", "no_crl", revoke(ca, [7], extra=[x.scope(cas=True)]))
    halves = [revoke(ca, extra=[x.scope(reasons=r)]) for r in (x.COMPROMISES, x.OTHER_REASONS)]
    check("all-reasons", "valid", *halves)
    check("some-reasons", "no_crl", halves[0])

    def delta(*serials, base=1, **options):
        return revoke(ca, serials, NEWER, [x.delta_of(base)], number=base + 1, **options)

    base = {"extra": [x.freshest_crl()]}
    check("delta-revokes", "revoked", revoke(ca, **base), delta(7))
    removal = delta(7, entry_extension=x.reason(x.REMOVE_FROM_CRL))
    check(
        "delta-releases",
        "valid",
        revoke(ca, [7], entry_extension=x.reason(x.ON_HOLD), **base),
        removal,
    )
    check("delta-renews", "valid", revoke(ca, valid=STALE, **base), delta())
    check("delta-alone", "bad_crl", delta(), options="")
    check("delta-outdated", "valid", revoke(ca, valid=NEWER, number=3, **base), delta(7))
    check("delta-of-newer-base", "no_crl", revoke(ca, **base), delta(7, base=5), peer="accepts")
    check("older-delta-fits", "revoked", revoke(ca, **base), delta(7), delta(base=5))

    def indirect(title, reason, serials, entry_extension=b"", by=root, anchors=None, **options):
        crl = revoke(sub, serials, extra=[x.scope(indirect=True)], entry_extension=entry_extension)
        leaf = pki.issue(end, ca, 7, extra=[x.distribution_points(x.point(crl_issuer=sub.name))])
        chain = [*case.chain, pki.issue(sub, by, usage=CRL_SIGN)]
        crls = [above, crl, revoke(by)]
        case(title, reason, leaf, chain, anchors, crls, options="--require-crl", **options)

    indirect("indirect", "valid", [7])
    indirect("indirect-revokes", "revoked", [7], x.certificate_issuer(ca.name))
    indirect("indirect-names-another", "valid", [7], x.certificate_issuer(root.name))
    stranger = replace(end, name=name("stranger"))
    anchors = [*case.anchors, pki.issue(stranger, stranger, ca=True)]
    indirect("indirect-under-another-root", "no_crl", [], by=stranger, anchors=anchors)


def slips(case, pki, root, ca, sub, end):
    """Each is signed, and has one meaning."""

    def edited(subject, issuer, old, new, **options):
        tbs = tbs_certificate(subject, issuer, 7, **options)
        assert old in tbs
        return pki.sign_all([(sequence(tbs[4:].replace(old, new)), issuer)])[0]

    # Both flags of the basic constraints at once, since a random key may hold a shorter pattern.
    flags = b"\x01\x01\xff\x04\x05\x30\x03\x01\x01\xff"
    as_one = edited(ca, root, flags, flags.replace(b"\xff", b"\x01"), ca=True)
    case("true-as-1", "valid", chain=[as_one])
    case("long-length", "valid", edited(end, ca, end.name, b"\x30\x82\0" + end.name[1:]))
    case("empty-rdn", "valid", edited(end, ca, end.name, sequence(der(0x31), end.name[2:])))
    case("unknown-twice", "valid", pki.issue(end, ca, extra=[extension("1.2.3", oid("1.2"))] * 2))
    sets = [replace(ca, name=x.dn(text)) for text in ("O=a+CN=b", "CN=b+O=a")]
    case("rdn-in-any-order", "valid", pki.issue(end, sets[0]), [pki.issue(sets[1], root, ca=True)])
