"""What must hold after a job, however it ended. Each rule is an assertion."""

import base64
import json
import re
from hashlib import sha256
from pathlib import PurePath

TEMPORARY = re.compile(r"(.*/)?\.gpusign-[0-9a-f]{16}\.tmp")
FINGERPRINT = re.compile(r"[0-9a-f]{64}")


def masked(text):
    """A new key's fingerprint differs from run to run."""
    return FINGERPRINT.sub("FINGERPRINT", text)


def xmss_indices(output):
    """A line that was cut short has given its index away too."""
    heads = re.findall(rb'"sig_b64":"(.{8})', output)
    return {base64.b64decode(head)[:4] for head in heads}


class Judge:
    """Compares runs of a job with one in which nothing went wrong."""

    def __init__(self, stage, job):
        self.stage, self.job = stage, job
        stage.set_files(job.files)
        self.clean = stage.run(job.command)
        assert self.clean.status == 0, f"{job.name}: {self.clean.stderr}"
        self.clean_files = stage.files()
        self.clean_check = stage.output_of(job.check) if job.check else None
        self.sound = set()  # Leavings that have passed, since most runs leave the same.

    def run(self, meanwhile=None, **faults):
        self.stage.set_files(self.job.files)
        return self.stage.run(self.job.command, meanwhile, **faults)

    def require_success(self, outcome):
        assert outcome.status == 0, "it should have succeeded"
        stdout, expected = (masked(each.stdout.decode()) for each in (outcome, self.clean))
        assert stdout == expected, "the output is wrong"
        files = self.stage.files()
        assert sorted(map(masked, files)) == sorted(map(masked, self.clean_files)), sorted(files)
        for name, old in self.job.files.items():
            if self.clean_files.get(name) != old:
                assert files.get(name) != old, f"{name} was not written"
        self.require_no_harm(outcome)

    def require_no_harm(self, outcome, may_leave_temporary=False):
        """Each file is as it was or whole, and no key is lost or unsafe."""
        files = self.stage.files()
        if may_leave_temporary:
            files = {name: files[name] for name in files if not TEMPORARY.fullmatch(name)}
        leavings = (frozenset(files.items()), outcome.stdout)
        if leavings in self.sound:
            return
        for name in self.job.files.keys() & self.clean_files.keys():
            assert name in files, f"{name} is lost"
        for name, content in files.items():
            if content not in (self.job.files.get(name), self.clean_files.get(name)):
                self.require_whole(name, content)
        if self.job.name == "sign-xmss":
            later = self.stage.output_of(self.job.command)
            assert not xmss_indices(outcome.stdout) & xmss_indices(later), "an index is used twice"
        elif self.job.name.startswith(("keygen", "import")) and outcome.status != 0:
            self.require_repeat_to_finish(files)
        elif self.job.name == "remove" and "keyring/xmss.key" in files:
            self.require_key_to_sign("xmss")
        self.sound.add(leavings)

    def require_whole(self, name, content):
        path = PurePath(name)
        assert masked(name) in map(masked, self.clean_files), f"{name} is left behind"
        if path.suffix in (".key", ".pub"):
            self.require_key_to_sign(path.stem)
        elif path.suffix in (".state", ".tree"):
            assert content[-32:] == sha256(content[:-32]).digest(), f"{name} is damaged"
        elif path.suffix == ".sig":
            self.stage.output_of(f"verify-files -k falcon --detached {name}")
        elif path.suffix == ".zst":
            assert self.stage.output_of(f"convert {name}") == self.job.files["signed.jsonl"]
        elif name == "report":
            assert json.loads(content)["records"] > 0
        else:
            assert self.job.check, f"{name} is wrong"
            assert self.stage.output_of(self.job.check) == self.clean_check, f"{name} is not whole"

    def require_key_to_sign(self, name):
        """Signing checks the private key, its public half and the signature."""
        self.stage.output_of(f"sign -k {name} --passphrase-file passphrase one.jsonl")

    def require_repeat_to_finish(self, files):
        self.stage.set_files(files)
        self.stage.output_of(self.job.command)
        after = self.stage.files()
        assert files.items() <= after.items(), "a second run replaces a file"
        lacking = set(map(masked, self.clean_files)) - set(map(masked, after))
        assert not lacking, f"a second run does not make {lacking}"
