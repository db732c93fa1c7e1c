"""A directory in which gpusign runs again and again, each time from the same files."""

import os
import shlex
import shutil
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

HANG_SECONDS = 60


@dataclass(frozen=True)
class Outcome:
    status: int  # Negative for a signal.
    stdout: bytes
    stderr: str
    calls: int  # Of the kind that the injector counted.
    seconds: float


class Stage:
    def __init__(self, gpusign, scratch):
        self.gpusign = gpusign
        self.injector = gpusign.with_name("libfault_injector.so")
        self.scratch = scratch
        self.directory = scratch / "stage"
        self.directory.mkdir()

    def run(self, command, meanwhile=None, **faults):
        """Each of `faults` is a FAULT_ variable of injector.cpp. `meanwhile` gets the process."""
        counter, stdout = self.scratch / "counter", self.scratch / "stdout"
        for path in (counter, stdout):
            path.unlink(missing_ok=True)
        counter.write_bytes(bytes(8))
        environment = {f"FAULT_{name.upper()}": str(value) for name, value in faults.items()} | {
            "FAULT_COUNTER": counter,
            "LD_PRELOAD": self.injector,
            "GPUSIGN_KEYRING": "keyring",
            "TMPDIR": ".",
        }
        began = time.monotonic()
        with (
            stdout.open("wb") as output,
            subprocess.Popen(
                [self.gpusign, *shlex.split(command)],
                cwd=self.directory,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.PIPE,
                text=True,
                errors="replace",
            ) as process,
        ):
            if meanwhile:
                meanwhile(process)
            try:
                stderr = process.communicate(timeout=HANG_SECONDS)[1]
            except subprocess.TimeoutExpired:
                process.kill()
                stderr = "it hung"
        calls = int.from_bytes(counter.read_bytes(), "little")
        seconds = time.monotonic() - began
        return Outcome(process.returncode, stdout.read_bytes(), stderr, calls, seconds)

    def output_of(self, command):
        outcome = self.run(command)
        assert outcome.status == 0, f"then '{command}' fails: {outcome.stderr}"
        return outcome.stdout

    def files(self):
        """Each file's path and content. The keyring's lock holds nothing, and is left out."""
        found = {}
        for directory, _, names in os.walk(self.directory):
            for name in set(names) - {".lock"}:
                path = os.path.join(directory, name)
                with open(path, "rb") as file:
                    found[path.removeprefix(f"{self.directory}/")] = file.read()
        return found

    def set_files(self, files):
        """Leaves these files and no others, with mode 0600."""
        present = self.files()
        if not any(name.startswith("keyring/") for name in files):
            shutil.rmtree(self.directory / "keyring", ignore_errors=True)
        for name, content in present.items():
            if files.get(name) != content:
                Path(self.directory, name).unlink(missing_ok=True)
        for name, content in files.items():
            if present.get(name) != content:
                path = self.directory / name
                path.parent.mkdir(parents=True, exist_ok=True)
                path.touch(0o600)
                path.write_bytes(content)
