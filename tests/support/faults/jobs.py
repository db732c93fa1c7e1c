"""The commands that are put to the test, each with small inputs."""

import subprocess
import sys
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

OLD = b"the old output\n"
BULK = "--threads 3 --backend cpu"
LOCKED = "--passphrase-file passphrase"
XMSS = "xmss-sha2_10_256"
SHARDS = 3


@dataclass(frozen=True)
class Job:
    name: str
    command: str
    files: dict  # What is there before it.
    check: str = ""  # A command whose output shows that the file `out` is whole.
    is_sharded: bool = False  # The command is the whole job, and each of its shards is tried.


def shard_command(command, index):
    return f"{command} --shard {index}/{SHARDS} -o part-{index}"


def records(count, more=""):
    return "".join(f'{{"id":{n},"msg":"{n}"{more}}}\n' for n in range(count)).encode()


def make_certificates(stage):
    """A post-quantum chain with a CRL, and a certificate that is OpenSSL's to check."""
    make_pki = Path(__file__).parents[1] / "make_pki.py"
    for command in (
        [sys.executable, "-B", make_pki, stage.gpusign, "bulk", "3"],
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -subj /CN=root "
        "-keyout ec.key -out ec-root.pem".split(),
        "openssl req -x509 -new -key ec.key -subj /CN=leaf -CA ec-root.pem -CAkey ec.key "
        "-out ec-leaf.pem".split(),
    ):
        subprocess.run(command, cwd=stage.directory, check=True, capture_output=True)


def make_files(stage):
    """All that any job starts from."""
    # A file over 16 KiB is streamed. Padding spreads the records over chunks, and so over threads.
    padded = records(5, f',"pad":"{"x" * 20000}"')
    stage.set_files(
        {
            "passphrase": b"sesame\n",
            "one.jsonl": records(1),
            "few.jsonl": records(3),
            "in.jsonl": padded + b'{"file":"tree/small"}\n{"file":"tree/sub/large"}\n',
            "prehash.jsonl": records(1, ',"hash":"sha2-512"'),
            "tree/small": b"small",
            "tree/sub/large": bytes(20000),
            "names": b"small\nsub\n",
            "out": OLD,
        }
    )
    for command in (
        "keygen falcon",
        "keygen dsa -a ml-dsa-44",
        f"keygen locked -a ml-dsa-44 --encrypt {LOCKED}",
        f"keygen xmss -a {XMSS}",
        "sign -k falcon in.jsonl -o signed.jsonl",
        "sign -k falcon in.jsonl -o signed.gsa.zst",
        "sign-files -k falcon -C tree -o sigs",
        "sign-files -k falcon -C tree --detached",
    ):
        stage.output_of(command)
    make_certificates(stage)
    files = stage.files()
    return files | {"certs/leaves.pem": files["leaves.pem"], "certs/ca.pem": files["ca.pem"]}


def make_sharded_jobs(stage, files):
    """Each has failures to lose: in every shard's part, and beneath a directory that they share."""
    keys = {name: files[name] for name in files if name.startswith(("keyring/dsa.", "root.pem"))}
    tree = {f"set/a/{n}": b"%d" % n for n in range(9)}
    stage.set_files(keys | tree | {"many.jsonl": records(9)})
    for command in (
        "sign -k dsa many.jsonl -o signed.jsonl",
        "sign-files -k dsa -C set -o list",
        "sign-files -k dsa -C set --detached",
    ):
        stage.output_of(command)
    made = stage.files()
    forged = made["signed.jsonl"].replace(b'"msg":"4"', b'"msg":"x"')
    stage.set_files({"forged.jsonl": forged})
    for name in ("forged.gsa", "forged.jsonl.zst"):
        stage.output_of(f"convert forged.jsonl -o {name}")
    forgeries = stage.files()
    changed = tree | {"set/a/4": b"changed", "set/a/4a": b"added", "set/a/9": b"added"}
    detached = {name: made[name] for name in made if name.endswith(".sig")}
    leaves, ca = files["leaves.pem"], files["ca.pem"]
    bundles = {"certs/a.pem": leaves, "certs/b/c.pem": leaves * 2, "certs/d.pem": ca}
    jobs = [
        ("sign", "sign -k dsa --deterministic many.jsonl", {"many.jsonl": records(9)}),
        ("verify", "verify -k dsa forged.jsonl", forgeries),
        ("verify-archive", "verify -k dsa forged.gsa", forgeries),
        ("verify-zstd", "verify -k dsa forged.jsonl.zst forged.jsonl", forgeries),
        ("sign-files", "sign-files -k dsa -C set", tree),
        ("verify-files", "verify-files -C set list", changed | {"list": made["list"]}),
        ("verify-detached", "verify-files -k dsa -C set --detached", changed | detached),
        ("verify-certs", "verify-certs --at 2030-01-01 --ca root.pem certs", bundles),
    ]
    return [
        Job(f"shard-{name}", f"{command} --threads 1 --backend cpu", keys | needs, is_sharded=True)
        for name, command, needs in jobs
    ]


def make_merge_job(stage, sharded):
    stage.set_files(sharded.files | {"out": OLD})
    for index in range(1, SHARDS + 1):
        stage.output_of(shard_command(sharded.command, index))
    check = "verify-files -C set out" if "files" in sharded.name else "verify out"
    name = sharded.name.replace("shard", "merge")
    return Job(name, "merge part-1 part-2 part-3 -o out", stage.files(), check)


def make_jobs(stage):
    files = make_files(stage)
    sharded = make_sharded_jobs(stage, files)
    merges = [make_merge_job(stage, each) for each in sharded if "sign" in each.name]

    def job(name, command, needs, check=""):
        patterns = needs.split()
        chosen = {path: files[path] for path in files if any(fnmatch(path, p) for p in patterns)}
        return Job(name, command, chosen, check)

    falcon, dsa, locked = (f"keyring/{name}.*" for name in ("falcon", "dsa", "locked"))
    xmss = "keyring/xmss.* *.state *.tree"
    tree = "tree/small tree/sub/large"
    signing = f"{falcon} {tree} in.jsonl out"
    new_key = "passphrase one.jsonl"
    certs = "--at 2030-01-01 --ca root.pem --crl ca.crl certs"
    return [
        job("keygen", "keygen new", new_key),
        job("keygen-encrypted", f"keygen new -a ml-dsa-44 --encrypt {LOCKED}", new_key),
        job("keygen-many", "keygen new -a ml-dsa-44 -n 3 --threads 3", new_key),
        job("keygen-xmss", f"keygen new -a {XMSS} --threads 3", new_key),
        job("import", "keys import new keyring/dsa.key", f"{new_key} {dsa}"),
        job(
            "import-encrypted",
            f"keys import new keyring/locked.key {LOCKED}",
            f"{new_key} {locked}",
        ),
        job("export", "keys export dsa --private", dsa),
        job("list", "keys list --json", f"{dsa} {xmss}"),
        job("remove", "keys remove xmss", f"{new_key} {dsa} {xmss}"),
        job(
            "sign", f"sign -k falcon {BULK} in.jsonl -o out --report report", signing, "verify out"
        ),
        job(
            "sign-prehash",
            f"sign -k locked {LOCKED} --deterministic prehash.jsonl",
            f"{locked} passphrase prehash.jsonl",
        ),
        job("sign-xmss", f"sign -k xmss {BULK} one.jsonl few.jsonl", f"{xmss} one.jsonl few.jsonl"),
        job("verify", f"verify {BULK} signed.jsonl -o out", f"{signing} signed.jsonl"),
        job("verify-archive", f"verify -k falcon {BULK} signed.gsa.zst", f"{signing} *.zst"),
        job("convert", "convert --threads 3 signed.jsonl -o new.gsa.zst", "signed.jsonl"),
        job(
            "sign-files",
            f"sign-files -k falcon {BULK} -C tree --files-from names -o out",
            f"{falcon} {tree} names out",
            "verify-files -C tree out",
        ),
        job("sign-detached", f"sign-files -k falcon {BULK} -C tree --detached", f"{falcon} tree/*"),
        job("verify-files", f"verify-files {BULK} -C tree sigs -o out", f"{signing} sigs"),
        job(
            "verify-detached",
            f"verify-files -k falcon {BULK} -C tree --detached",
            f"{falcon} tree/*",
        ),
        job("verify-certs", f"verify-certs {BULK} {certs} -o out", "root.pem ca.crl certs/* out"),
        job("verify-ecdsa", f"verify-certs {BULK} --ca ec-root.pem ec-leaf.pem", "ec-*.pem"),
        *merges,
        *sharded,
    ]
