"""Cases for the key commands, for help, and for mistakes in usage."""

import json
from collections.abc import Iterator

from cases import Case, chance, damage, output_of, store

COMMANDS = """keygen keys sign verify convert inspect merge sign-files verify-files verify-certs
algorithms devices selftest bench completions help""".split()
KEY_COMMANDS = ["list", "show", "remove", "export", "import"]
LINES = """
--help
--version
sing
--unknown
help absent
algorithms
algorithms --json
devices
devices --json
completions bash
completions zsh
completions fish
completions csh
keys
keys lst
keys list
keys show absent
keygen ../k
keygen k -a rsa
keygen k -a ml-dsa
keygen k -a hawk-512
keygen k --seed 00
keygen k -n 0
bench -a rsa
bench --op hash
bench --backend gpu
sign
sign -k absent
sign -k ../keys/ml-dsa-44.pub
sign -k falcon-512 --deterministic
sign --shard 3/2
sign --shard 1
sign --threads 0
sign --format xml
sign --backend gpu
sign --devices x
sign --ouput out
sign -o absent/out ../message
sign -C absent
verify ../keys/ml-dsa-44.pub
verify -k ../message
verify ../bulk/ca.pem
verify ../message -o ../message
convert one two
inspect
merge
merge ../message
sign-files
sign-files -k falcon-512
sign-files -k falcon-512 --detached --seal-only
sign-files -k falcon-512 -0
verify-files
verify-files ../message
verify-certs ../bulk/ca.pem
verify-certs --ca absent
verify-certs --ca ../bulk/crl.pem ../bulk/ca.pem
verify-certs --ca ../bulk/ca.pem --at tomorrow
verify-certs --ca ../bulk/ca.pem ../keys/ml-dsa-44.pub
""".splitlines()
OWN = "gpusign --keyring ring"


def key_case(algorithm: str) -> Case:
    seed = f"--seed {chance.randbytes(32).hex()} --allow-research"
    raw = f"-a {algorithm} --allow-research"
    steps = [
        f"keygen k -a {algorithm} {seed}",
        f"keygen k -a ml-dsa-87 {seed}",
        "keys show k",
        "keys export k >public.pem",
        "keys export k --raw >public.raw",
        "keys export k --private >private.pem",
        "keys export k --private --raw >private.raw",
        "keys show public.pem --json",
        "keys remove k",
        "keys import a public.pem --allow-research",
        "keys import b - --allow-research <private.pem",
        f"keys import c public.raw {raw}",
        f"keys import d private.raw {raw}",
        f"keys list {chance.choice(['', '--json'])}",
    ]
    return Case([f"{OWN} {step}" for step in steps])


def passphrase_case() -> Case:
    """The encrypted file is salted, so the other binary opens it and it is then removed."""
    seed = chance.randbytes(32).hex()
    sign = """--keyring ring sign -k k --deterministic --passphrase-fd 3 <<<'{"msg":"m"}'"""
    return Case(
        [
            f"{OWN} keygen k -a ml-dsa-44 --seed {seed} --encrypt --passphrase-file <(echo right)",
            f"{OWN} keys list --json",
            f"other {sign} 3<<<right",
            f"gpusign {sign} 3<<<wrong",
            f"{OWN} keys remove k",
        ]
    )


def stateful_case() -> Case:
    output_of("gpusign --keyring stateful keygen k -a xmss-sha2_10_256")
    sign = f"""{OWN} sign -k k <<<'{{"msg":"m"}}'"""
    steps = [sign, f"{sign} --shard 1/2", f"{OWN} keys show k", f"{OWN} keys export k --private"]
    return Case(["cp -a ../stateful ring", *steps])


def fixed_cases() -> Iterator[Case]:
    for command in COMMANDS + [f"keys {word}" for word in KEY_COMMANDS]:
        yield Case([f"gpusign {command} --help", f"gpusign help {command}"])
    yield from (Case([f"gpusign {line}"]) for line in LINES)
    for line in output_of("gpusign algorithms --json").splitlines():
        algorithm = json.loads(line)["alg"]
        # XMSS and composites take no seed, and the keys of SLH-DSA's small sets are slow to make.
        if not algorithm.startswith(("xmss", "mldsa")) and not algorithm.endswith("s"):
            yield key_case(algorithm)
    yield passphrase_case()
    yield stateful_case()


def cases() -> Iterator[Case]:
    """Damaged key files."""
    for key in ("falcon-512", "ml-dsa-44", "slh-dsa-sha2-128f"):
        for form in ("", "--private"):
            path = store(damage(output_of(f"gpusign keys export {key} {form}")))
            yield Case([f"gpusign keys show {path}", f"{OWN} keys import k {path}"])
