#!/usr/bin/env python3
"""Makes seeded ML-DSA PKIs under the current directory, and compares verify-certs with OpenSSL.

random_pki.py GPUSIGN OPENSSL SEED COUNT

It leaves out what gpusign-certs(1) lists as a difference.
"""

import json
import random
import subprocess
import sys
from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path

import pki_extensions as x
from extension_cases import EARLY, NEWER, STALE
from openssl_verify import reason_of
from pki import CRL_SIGN, Pki, pem, tbs_certificate, tbs_crl

EXPECTED = "valid revoked no_crl name_constraint bad_policy bad_purpose path_too_long".split()
HOSTS = ["example.org", "a.example.org", "b.a.example.org", "example.com", "anexample.org"]
NETWORKS = ["10.0.0.0/8", "10.1.0.0/16", "192.168.0.0/24", "fd00::/8"]
ADDRESSES = ["10.1.2.3", "10.2.0.1", "192.168.0.9", "fd00::1"]
FIRMS = ["O=one", "O=one/O=unit", "O=two"]
PURPOSES = {"server": x.SERVER, "client": x.CLIENT, "email": x.EMAIL}


@dataclass
class Case:
    options: list = field(default_factory=list)
    # For each file, the signed bytes of its objects with their signers.
    files: dict = field(default_factory=lambda: {"ca": [], "untrusted": [], "crl": [], "leaf": []})


class Maker:
    def __init__(self, parties, seed):
        self.parties = parties
        self.chance = random.Random(seed)

    def maybe(self, odds, make):
        return [make()] if self.chance.random() < odds else []

    def some(self, items, most=2):
        return self.chance.sample(items, self.chance.randint(1, most))

    def subtree(self):
        pick = self.chance.choice
        host = pick(["", "."]) + pick(HOSTS)
        mail = pick([host, "me@" + pick(HOSTS)])
        firm = x.directory(x.dn(pick(FIRMS)))
        return pick([x.dns(host), x.email(mail), x.uri(host), x.ip(pick(NETWORKS)), firm])

    def alt_name(self):
        pick = self.chance.choice
        host, firm = pick(HOSTS), x.directory(x.dn(pick(FIRMS) + "/CN=alias"))
        mail = x.email(pick(["me@", "you@"]) + host)
        return pick([x.dns(host), mail, x.uri(f"https://{host}/"), x.ip(pick(ADDRESSES)), firm])

    def shared_extensions(self):
        listed = self.maybe(0.95, lambda: x.policies(*self.some([1, 2, 3, x.ANY], 4)))
        return listed + self.maybe(0.3, lambda: x.purposes(*self.some([*PURPOSES.values()], 3)))

    def ca_extensions(self):
        count, subtree = (lambda: self.chance.randint(0, 3)), self.subtree
        pairs = [(a, b) for a in (1, 2, 3) for b in (1, 2, 3)]
        permitted, excluded = (
            self.maybe(0.3, subtree) + self.maybe(0.1, subtree),
            self.maybe(0.3, subtree),
        )
        counts = self.chance.choice([(count(), None), (None, count()), (count(), count())])
        return [
            *self.shared_extensions(),
            *([x.name_constraints(permitted, excluded)] if permitted or excluded else []),
            *self.maybe(0.3, lambda: x.mappings(*self.some(pairs))),
            *self.maybe(0.3, lambda: x.policy_constraints(*counts)),
            *self.maybe(0.15, lambda: x.inhibit_any_policy(count())),
        ]

    def crls(self, case, issuer, serial, is_ca, agent):
        """Adds the CRLs for one certificate, and gives the extensions that it needs for them."""
        pick = self.chance.choice

        def add(by=issuer, listed=None, **options):
            serials = [99, *self.maybe(0.1, lambda: serial)] if listed is None else listed
            case.files["crl"].append((tbs_crl(by, serials, **options), by))

        kinds = ["whole", "series", "partition", "kind", "reasons", "delta"] + ["indirect"] * bool(
            agent
        )
        kind, here, there = (
            pick(kinds),
            x.uri("http://example.org/1"),
            x.uri("http://example.org/2"),
        )
        if kind == "whole" and self.chance.random() < 0.9:
            add()
        elif kind == "series":
            for valid in self.chance.sample(
                [STALE, NEWER, EARLY, ("20250101000000Z", NEWER[1])], 3
            ):
                add(valid=valid)
        elif kind == "partition":
            for where in pick([[here], [here], [here, there], [there, here], [there]]):
                add(extra=[x.scope(where)])
            return [x.distribution_points(x.point(here))]
        elif kind == "kind":
            for cas in pick([[is_ca], [is_ca], [True, False], [not is_ca]]):
                add(extra=[x.scope(users=not cas, cas=cas)])
        elif kind == "reasons":
            for reasons in [x.COMPROMISES, *self.maybe(0.8, lambda: x.OTHER_REASONS)]:
                add(extra=[x.scope(reasons=reasons)])
        elif kind == "delta":
            code = pick([x.KEY_COMPROMISE, x.REMOVE_FROM_CRL, x.REMOVE_FROM_CRL])
            add(
                listed=pick([[], [serial]]),
                extra=[x.freshest_crl()],
                entry_extension=x.reason(x.ON_HOLD),
            )
            add(
                listed=pick([[], [serial]]),
                valid=NEWER,
                number=2,
                extra=[x.delta_of(1)],
                entry_extension=x.reason(code),
            )
        elif kind == "indirect":
            whose = x.certificate_issuer(pick([issuer.name, agent.name]))
            add(
                agent, pick([[99], [serial]]), extra=[x.scope(indirect=True)], entry_extension=whose
            )
            return [x.distribution_points(x.point(crl_issuer=agent.name))]
        return []

    def case(self):
        case, pick = Case(), self.chance.choice
        root, agent, *below = self.parties
        checks_crls = self.chance.random() < 0.5
        case.options += ["--require-crl"] * checks_crls
        case.options += sum(self.maybe(0.3, lambda: ["--purpose", pick([*PURPOSES])]), [])
        case.options += sum(
            self.maybe(0.3, lambda: ["--policy", x.policy_oid(pick([1, 2, 3]))]), []
        )
        case.files["ca"].append((tbs_certificate(root, root, 1, ca=True), root))
        if checks_crls:
            case.files["crl"].append((tbs_crl(root), root))
            tbs = tbs_certificate(agent, root, 2, usage=CRL_SIGN, extra=[x.policies(x.ANY)])
            case.files["untrusted"].append((tbs, root))

        issuer, path = root, below[: self.chance.randint(2, len(below))]
        for serial, party in enumerate(path, 10):
            is_ca = party is not path[-1]
            subject = replace(party, name=x.dn(f"{pick(FIRMS)}/CN={party.key}"))
            extra = self.ca_extensions() if is_ca else self.shared_extensions()
            extra += self.maybe(
                0.1 if is_ca else 0.9, lambda: x.alt_names(self.alt_name(), self.alt_name())
            )
            if checks_crls and issuer is not root:
                extra += self.crls(case, issuer, serial, is_ca, None if is_ca else agent)
            limit = pick([None] * 9 + [0, 1]) if is_ca else None
            tbs = tbs_certificate(subject, issuer, serial, ca=is_ca, path_length=limit, extra=extra)
            case.files["untrusted" if is_ca else "leaf"].append((tbs, issuer))
            issuer = subject
        return case


def our_reason(gpusign, case, directory):
    command = [gpusign, "verify-certs", "--at", "2030-01-01", *case.options, "leaf.pem"]
    command += [f"--{role}={role}.pem" for role in ("ca", "untrusted", "crl") if case.files[role]]
    output = subprocess.run(command, cwd=directory, capture_output=True).stdout
    return json.loads(output).get("reason", "valid")


def main(gpusign, openssl, seed, count):
    pki = Pki(gpusign)
    maker = Maker([pki.party(key) for key in "root agent a b c d".split()], int(seed))
    cases = [maker.case() for _ in range(int(count))]
    signed = iter(
        pki.sign_all([job for case in cases for jobs in case.files.values() for job in jobs])
    )
    reasons, wrong = Counter(), 0
    for number, case in enumerate(cases):
        directory = Path(f"random/{number}")
        directory.mkdir(parents=True)
        for role, jobs in filter(lambda item: item[1], case.files.items()):
            label = "X509 CRL" if role == "crl" else "CERTIFICATE"
            (directory / f"{role}.pem").write_bytes(
                b"".join(pem(next(signed), label) for _ in jobs)
            )
        ours, theirs = (
            our_reason(gpusign, case, directory),
            reason_of(openssl, case.options, directory),
        )
        reasons[ours] += 1
        # The two make their checks in different orders, so only the verdicts must agree.
        if (ours == "valid") != (theirs == "valid"):
            wrong += 1
            print(f"{directory} {' '.join(case.options)}: ours is {ours}, theirs {theirs}")
    print(dict(reasons))
    return wrong != 0 or set(reasons) != set(EXPECTED)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
