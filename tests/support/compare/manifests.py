"""Cases for sign, verify, convert and inspect."""

import json
import shlex
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from cases import (
    Case,
    chance,
    encode,
    job_options,
    one_in,
    operands,
    output_of,
    sharded,
    sometimes,
    store,
    verdict_case,
)

MIXER = shlex.join([sys.executable, str(Path(__file__).resolve().parents[1] / "mixed_manifest.py")])
# Each key is named after its algorithm. The number is its share of the records.
KEYS = {
    "falcon-512": 100,
    "falcon-padded-1024": 10,
    "ml-dsa-44": 60,
    "ml-dsa-65": 20,
    "dilithium2": 10,
    "mitaka-512": 10,
    "hawk-512": 3,
    "slh-dsa-sha2-128f": 1,
}
POOL = 4000  # records, of which each input takes a sample
OUTPUTS = (".jsonl", ".jsonl", ".gsa", ".jsonl.zst", ".gsa.zst")

SOUND_FIELDS = [
    {"msg": 'é\u2028"\\\n\U0001f600', "id": {"a": [1.5, None, {}]}},
    {"msg": "", "id": "x" * 300, "note": [True, {"b": "}"}]},
    {"msg_b64": "_-8", "alg": "ML_DSA_44"},
    {"msg_hex": "00Ff", "ctx_hex": "00" * 255},
    {"digest_hex": "ab" * 32, "hash": "SHA-256"},
    {"file": "message"},
    {"file": "message", "hash": "shake-256", "ctx": "c"},
    {"file": "message", "key": "slh-dsa-sha2-128f"},
    {"file": "message", "key": "falcon-512"},
    {"msg": "m", "secret_key": "dropped", "sig_hex": "00"},
]
UNSOUND_FIELDS = [
    {},
    {"msg": 1},
    {"msg": "m", "msg_hex": "00"},
    {"msg_hex": "0g"},
    {"msg_b64": "AB=="},
    {"msg": "m", "ctx": "c" * 256},
    {"msg": "m", "ctx": None},
    {"msg": "m", "ctx": "c", "key": "falcon-512"},
    {"msg": "m", "hash": "md5"},
    {"msg": "m", "key": "absent"},
    {"msg": "m", "key": "../keys/ml-dsa-44"},
    {"msg": "m", "alg": "falcon-512"},
    {"msg": "m", "alg": "rsa"},
    {"msg": "m", "sk_hex": "00", "alg": "ml-dsa-44"},
    {"msg": "m", "pk_b64": "AAAA"},
    {"msg": "\ud800"},
    {"digest_hex": "ab", "hash": "sha512"},
    {"mu_hex": "00" * 64, "ctx": "c"},
    {"file": "absent"},
    {"file": "keys"},
    {"file": "../outside"},
]
BROKEN_RECORDS = [
    "17",
    "null",
    '{"msg":"m",}',
    '{"msg":"m"',
    '{"msg":"a\\x"}',
    '{"id":NaN,"msg":"m"}',
    '{"msg":"m","msg":"n"}',
    '{"msg":"m"} text',
    '{"id":' + "[" * 70 + "]" * 70 + "}",
]


def make_keys() -> None:
    for key in KEYS:
        seed = chance.randbytes(32).hex()
        output_of(f"gpusign keygen {key} -a {key} --seed {seed} --allow-research")


def parse(lines: bytes) -> list[dict]:
    return [json.loads(line) for line in lines.splitlines()]


class Pools:
    """Records to sign, the same once signed, and those with some altered."""

    def __init__(self) -> None:
        seed = chance.getrandbits(32)
        keys = "".join(f"- {key} {key}\n" * share for key, share in KEYS.items())
        unsigned = output_of(f"{MIXER} write {POOL} {seed}", keys.encode())
        special = [{"key": "ml-dsa-44"} | fields for fields in SOUND_FIELDS]
        for key in ("falcon-512", "ml-dsa-65"):
            secret = output_of(f"gpusign keys export {key} --private --raw")
            special.append({"msg": "inline", "alg": key, "sk_hex": secret.hex()})
        signed = output_of("gpusign sign", unsigned)
        signed_special = output_of("gpusign sign", "\n".join(map(json.dumps, special)).encode())
        self.unsigned = parse(unsigned) + special * 20
        self.signed = parse(signed) + parse(signed_special) * 20
        self.altered = parse(output_of(f"{MIXER} damage expected {seed}", signed))


def lay_out(records: list[dict], broken: list[str]) -> bytes:
    indent = chance.choice([None, None, None, 2])
    separators = chance.choice([(",", ":"), (",", ":"), (", ", ": ")])
    texts = [json.dumps(record, indent=indent, separators=separators) for record in records]
    for text in broken:
        texts.insert(chance.randint(0, len(texts)), text)
    opening, between, closing = chance.choice(
        [("", "\n", "\n")] * 6
        + [("", "\r\n", ""), ("\n", "\n\n", "\n"), ("", "", "\n"), ("  ", "\n  ", "\n")]
        + [("[", ", ", "]"), ("[\n  ", ",\n  ", "\n]\n")]
    )
    return (opening + between.join(texts) + closing).encode()


def make_manifest(pool: list[dict], dirty: bool) -> str:
    count = len(pool) if one_in(16) else chance.choice([1, 3, 20, 60, 200])
    records = chance.sample(pool, count)
    if dirty:
        for fields in chance.sample(UNSOUND_FIELDS, chance.randrange(5)):
            record = {"key": "ml-dsa-44", "sig_b64": "AAAA"} | fields
            records.insert(chance.randint(0, count), record)
    if one_in(4):
        text = lay_out(records, [])
        archive = output_of("gpusign convert --format archive || (($? == 2))", text)
        return store(encode(archive, dirty, is_text=False))
    broken = chance.sample(BROKEN_RECORDS, chance.randrange(3) * dirty)
    return store(encode(lay_out(records, broken), dirty))


def writing_case(job: str, hedged: bool) -> Case:
    """A job that writes records. If it signs, the other binary verifies what it wrote."""
    name = f"out{chance.choice(OUTPUTS)}"
    output = chance.choice([f"-o {name}"] * 3 + [f">{name}", f"--format archive | cat >{name}"])
    options = f"{job_options()} {output}"
    steps = sharded(job, options, OUTPUTS) if one_in(3) else [f"gpusign {job} {options}"]
    if one_in(8):
        steps.insert(0, f"echo earlier >{name}; chmod 640 {name}")
    if job.startswith("sign"):
        steps.append(f"other verify -q -C .. --failures-only {name}")
    return Case(steps, hedged)


def some_keys() -> str:
    keys = chance.choice([[], [], [], KEYS, ["ml-dsa-44"], ["falcon-512", "ml-dsa-65"]])
    return " ".join(f"-k {key}" for key in keys)


def without_keys(pool: list[dict]) -> list[dict]:
    return [{name: record[name] for name in record if name != "key"} for record in pool]


def cases() -> Iterator[Case]:
    pools = Pools()
    ml_dsa = [record for record in pools.unsigned if record.get("key") == "ml-dsa-44"]

    def inputs(dirty: bool, *choices: list[dict], several: bool = True) -> str:
        return operands(partial(make_manifest, chance.choice(choices), dirty), dirty, several)

    for dirty in [False, True, True] * 4:
        signed = [pools.signed, pools.altered] if dirty else [pools.signed]
        yield writing_case(f"sign -C .. {some_keys()} {inputs(dirty, pools.unsigned)}", True)
        source = inputs(dirty, ml_dsa, without_keys(ml_dsa))
        yield writing_case(f"sign -C .. -k ml-dsa-44 --deterministic {source}", False)
        source = inputs(dirty, pools.unsigned, *signed, several=False)
        yield writing_case(f"convert {source}", False)
        source = inputs(dirty, pools.unsigned, *signed, several=False)
        yield Case([f"gpusign inspect {source} {sometimes('--json')} {job_options()}"])
        for keyless in (False, False, one_in(2)):
            source = inputs(dirty, *map(without_keys if keyless else list, signed))
            job = f"verify -C .. {some_keys()} {sometimes('--inline-keys', '--failures-only')}"
            yield verdict_case(f"{job} {source}")
