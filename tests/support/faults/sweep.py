#!/usr/bin/env python3
"""Makes each call of each gpusign command fail in turn, and kills commands with signals.

It needs a build with the tests, for libfault_injector.so. With no options it tries everything,
which takes a quarter of an hour; the test suite takes samples.
"""

import argparse
import os
import random
import re
import signal
import sys
import tempfile
import time
from collections import Counter
from fnmatch import fnmatch
from pathlib import Path

from jobs import Job, make_jobs
from judge import Judge
from shard_judge import shard_judges
from stage import Stage

FOR_EVER = 2**63
# Calls that learn about an input.
READING = ("read", "list", "stat", "seek", "access")
# Each kind of call that can fail, and the cause that the message must then name.
CAUSES = {
    "write": "No space left on device",
    "fsync": "Input/output error",
    "name": "No space left on device|Input/output error",
    "lock": "No locks available",
    "random": "random source failed",
    **dict.fromkeys(READING, "Input/output error"),
    "close": "Input/output error",
    "open": "Too many open files",
    "allocate": "out of memory|Cannot allocate memory",
    "map": "out of memory",
}
# The job never notices, or has another way. Each of the other failures must end it.
SURVIVABLE = {"close", "open", "allocate", "stat", "access"}
HARMLESS = ("interrupt", "shorten", "thread")
SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGKILL)


class Sweep:
    def __init__(self, stage, most):
        self.stage, self.most = stage, most
        self.endings = Counter()
        self.faults = 0
        # Every command makes these before it reads its arguments, so one job tries them for all.
        self.early_allocations = stage.run("--version", calls="allocate").calls - 100

    def numbers(self, judge, at_most=FOR_EVER, **faults):
        """Of the calls to try: all, or a sample that is spread evenly."""
        shared = faults["calls"] == "allocate" and judge.job.name != "version"
        every = range(self.early_allocations if shared else 1, judge.run(**faults).calls + 1)
        count = min(len(every), self.most, at_most)
        return [every[(2 * i + 1) * len(every) // (2 * count)] for i in range(count)]

    def trial(self, judge, rule, meanwhile=None, **faults):
        outcome = judge.run(meanwhile, **faults)
        self.endings[outcome.status] += 1
        try:
            rule(judge, outcome, faults)
        except AssertionError as broken:
            self.faults += 1
            print(
                f"{judge.job.name} {faults}: {broken}; {outcome.status}, {outcome.stderr!r}",
                flush=True,
            )

    def calls(self, judge):
        """One call fails; then it fails, and so does each of its kind after it."""
        for kind in (*sorted(CAUSES.keys() - {"allocate"}), *HARMLESS):
            for n in self.numbers(judge, calls=kind):
                self.trial(judge, after_failure, calls=kind, first=n, last=n)
                if kind != "interrupt":
                    self.trial(judge, after_failure, calls=kind, first=n, last=FOR_EVER)

    def allocations(self, judge):
        for n in self.numbers(judge, calls="allocate"):
            last = FOR_EVER if n % 8 == 0 else n
            self.trial(judge, after_failure, calls="allocate", first=n, last=last)

    def temporaries(self, judge):
        """Where files have a temporary name from the start, every way out must remove it."""
        for kind in ("change", "allocate"):
            for n in self.numbers(judge, at_most=100, calls=kind, no_tmpfile=1):
                self.trial(judge, after_failure, calls=kind, first=n, last=n, no_tmpfile=1)

    def steps(self, judge):
        """A signal comes just before each change to the disk."""
        for system in ({}, {"no_tmpfile": 1}):
            for n in self.numbers(judge, calls="change", **system):
                for number in (signal.SIGTERM, signal.SIGKILL):
                    faults = {"calls": "change", "first": n, "last": n, "signal": int(number)}
                    self.trial(judge, after_signal, **faults, **system)

    def moments(self, judge):
        """Each signal comes at random moments, until 200 have struck a running process."""
        chance = random.Random(judge.job.name)
        for number in SIGNALS:
            wanted = self.endings[-number] + min(self.most, 200)
            longest = judge.clean.seconds
            while self.endings[-number] < wanted and self.faults == 0:
                delay = chance.uniform(0, longest)

                def strike(process, delay=delay, number=number):
                    time.sleep(delay)
                    process.send_signal(number)

                system = chance.choice([{}, {"no_tmpfile": 1}])
                successes = self.endings[0]
                self.trial(judge, after_signal, strike, signal=int(number), **system)
                # The moments keep covering the whole run, as the machine's load changes.
                longest *= 0.9 if self.endings[0] > successes else 1.02

    def shards(self, judge):
        """One call of one shard fails; then it fails, and so does each of its kind after it."""
        for kind in (*READING, "open"):
            for n in self.numbers(judge, calls=kind):
                for last in (n, FOR_EVER):
                    self.trial(judge, after_shard, calls=kind, first=n, last=last)


def after_shard(judge, outcome, _faults):
    judge.require_whole_job_or_refusal(outcome)


def after_failure(judge, outcome, faults):
    kind = faults["calls"]
    struck = outcome.calls >= faults["first"]
    survivable = kind in SURVIVABLE
    if kind == "close" and faults["last"] == FOR_EVER and faults["first"] == 1:
        survivable = not judge.clean.stdout  # This is how NFS reports a write that was lost.
    if struck and kind in READING and outcome.status == 0 and judge.job.name == "remove":
        # A key that cannot be read can be removed. In doubt, its state stays.
        assert "keyring/xmss.key" not in judge.stage.files(), "the key is still there"
        judge.require_no_harm(outcome)
    elif kind in HARMLESS or not struck or (outcome.status == 0 and survivable):
        judge.require_success(outcome)
    elif kind in READING and outcome.status == 2:
        # The manual gives this to an input that cannot be read, and to a --ca or --crl.
        is_whole_input = re.match(
            r"gpusign: (cannot read |(ec-)?root.pem|ca.crl|part-)", outcome.stderr
        )
        assert is_whole_input or "unreadable" in outcome.stderr, "the summary has no `unreadable`"
        assert re.search(CAUSES[kind], outcome.stderr), "the cause is not named"
    else:
        assert outcome.status == 3, "the exit status is not 3"
        cause = CAUSES["name" if kind == "change" else kind]
        # Inputs that were found unreadable before the end have a line each.
        lines = "+" if kind in READING and faults["last"] == FOR_EVER else ""
        pattern = f"(gpusign: .*({cause}).*\n){lines}"
        assert re.fullmatch(pattern, outcome.stderr), "not one clear line"
        judge.require_no_harm(outcome)


def after_signal(judge, outcome, faults):
    number = faults["signal"]
    if outcome.status == 0:
        assert "first" not in faults or outcome.calls < faults["first"], "the signal is ignored"
        judge.require_success(outcome)
    else:
        assert outcome.status == -number, "the signal is not what ended it"
        judge.require_no_harm(outcome, may_leave_temporary=number == signal.SIGKILL)


PARTS = ("calls", "allocations", "temporaries", "steps", "moments", "shards")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gpusign", type=Path)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--jobs", nargs="+", default=["*"], help="patterns for names in jobs.py")
    parser.add_argument("--most", type=int, default=FOR_EVER, help="trials of each kind and job")
    options = parser.parse_args()
    # A shell's background job would pass on that it ignores this.
    signal.signal(signal.SIGINT, signal.default_int_handler)

    # On a disk, most of the time would go to waiting for fsync.
    memory = "/dev/shm" if os.access("/dev/shm", os.W_OK) else None
    with tempfile.TemporaryDirectory(dir=memory) as scratch:
        stage = Stage(options.gpusign.resolve(), Path(scratch))
        jobs = [Job("version", "--version", {}), *make_jobs(stage)]
        sweep = Sweep(stage, options.most)
        for job in jobs:
            if not any(fnmatch(job.name, pattern) for pattern in options.jobs):
                continue
            if job.is_sharded:
                for judge in shard_judges(stage, job) if "shards" in options.parts else ():
                    sweep.shards(judge)
                continue
            judge = Judge(stage, job)
            for part in set(options.parts) - {"shards"}:
                if part != "moments" or job.name.startswith(("keygen", "sign")):
                    getattr(sweep, part)(judge)
    endings = ", ".join(f"{status}: {count}" for status, count in sorted(sweep.endings.items()))
    print(f"{sweep.endings.total()} trials, {sweep.faults} faults. By exit status: {endings}")
    # Were the injector to have no effect, every trial would succeed.
    return sweep.faults > 0 or sweep.endings.total() == sweep.endings[0]


if __name__ == "__main__":
    sys.exit(main())
