"""Eight signers at a time share a new XMSS key, and are killed at random moments.

xmss_race.py KEY KILLS RELEASED: every whole record that any of them wrote goes to RELEASED.
"""

import base64
import json
import random
import re
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

SIGNERS = 8
BATCHES = (1, 2, 1, 1)  # The key is enough for 204 signers that finish them all.
key, kills, released_path = sys.argv[1], int(sys.argv[2]), sys.argv[3]


def live(number):
    """What one signer wrote before it died."""
    chance = random.Random(number)
    # Each input is a batch, with a reservation of its own. Standard input then keeps it alive.
    inputs = [Path(f"race-{number}-{batch}.jsonl") for batch in range(len(BATCHES))]
    for path, count in zip(inputs, BATCHES, strict=True):
        path.write_text("".join(f'{{"msg":"{path} {i}"}}\n' for i in range(count)))
    command = ["gpusign", "sign", "-k", key, "--backend", "cpu", "--threads", "2", *inputs, "-"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as signer:
        # Starting takes far longer than signing, so most kills are timed from a signature.
        output = b"".join(signer.stdout.readline() for _ in range(chance.choice([0, 1, 1, 3, 4])))
        time.sleep(10 ** chance.uniform(-5.5, -1.5))
        signer.kill()
        output += signer.stdout.read()
    assert signer.returncode == -signal.SIGKILL, signer.returncode
    return output


def indices_in(output):
    """A line that was cut short has given its index away too."""
    heads = re.findall(rb'"sig_b64":"(.{8})', output)
    return [int.from_bytes(base64.b64decode(head)[:4], "big") for head in heads]


with ThreadPoolExecutor(SIGNERS) as pool:
    outputs = list(pool.map(live, range(kills)))

lives = [indices_in(output) for output in outputs]
released = [index for life in lives for index in life]
midway = sum(0 < len(life) < sum(BATCHES) for life in lives)
shown = subprocess.check_output(["gpusign", "keys", "show", key, "--json"])
spent = 1024 - json.loads(shown)["signatures_left"]
print(f"{kills} kills, {midway} between two signatures: {len(released)} released, {spent} spent")

assert len(set(released)) == len(released), "an index was released twice"
assert max(released) < spent, "an index was released that the state does not cover"
assert len(released) >= kills and midway > 0, "the kills did not fall among signatures"
assert spent > len(released), "no kill fell between a reservation and its release"

Path(released_path).write_bytes(b"".join(output[: output.rfind(b"\n") + 1] for output in outputs))
