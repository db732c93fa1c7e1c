"""Merged shards give exactly the whole job's output and status, or merge refuses."""

import json

from jobs import SHARDS, shard_command

MERGE = "merge " + " ".join(f"part-{index}" for index in range(1, SHARDS + 1))


def meaning(output):
    """A list's signatures are hedged, so they differ from run to run."""
    lines = [json.loads(line) for line in output.splitlines()]
    return [line | {"sig_b64": None} if "v" in line else line for line in lines]


class ShardJudge:
    """Runs one shard again and again beside the others' sound outputs."""

    def __init__(self, stage, job, index, whole, parts):
        self.stage, self.job, self.whole = stage, job, whole
        self.command = shard_command(job.command, index)
        self.files = job.files | {name: parts[name] for name in parts if name != f"part-{index}"}
        self.run()
        merged = stage.run(MERGE)
        assert self.is_whole_job(merged), f"{job.name}: {merged.stderr}"

    def run(self, meanwhile=None, **faults):
        self.stage.set_files(self.files)
        return self.stage.run(self.command, meanwhile, **faults)

    def is_whole_job(self, merged):
        expected = (self.whole.status, meaning(self.whole.stdout))
        return (merged.status, meaning(merged.stdout)) == expected

    def require_whole_job_or_refusal(self, shard):
        assert shard.status in (0, 1, 2, 3), "the shard crashed"
        merged = self.stage.run(MERGE)
        if self.is_whole_job(merged):
            return
        assert merged.status == 2, f"merge gives another result, with status {merged.status}"
        # The whole job, too, reports what it cannot read and goes on.
        reported = shard.status == 2 and "unreadable" in merged.stderr
        assert reported or not merged.stdout, "merge neither refuses nor reports the failure"


def shard_judges(stage, job):
    stage.set_files(job.files)
    whole = stage.run(job.command)
    for index in range(1, SHARDS + 1):
        stage.run(shard_command(job.command, index))
    parts = {name: content for name, content in stage.files().items() if name.startswith("part-")}
    for index in range(1, SHARDS + 1):
        yield ShardJudge(stage, job, index, whole, parts)
