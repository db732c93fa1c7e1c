#!/usr/bin/env python3
"""Times one request at a time through sign and verify as co-processes, on the CPU."""

import argparse
import json
import statistics
import subprocess
import tempfile
import time


def serve(command: list[str], requests: list[bytes]) -> tuple[list[bytes], list[float]]:
    """Each answer, and the milliseconds that it took."""
    answers, times = [], []
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        assert server.stdin and server.stdout
        for request in requests:
            began = time.perf_counter()
            server.stdin.write(request)
            server.stdin.flush()
            answers.append(server.stdout.readline())
            times.append(1000 * (time.perf_counter() - began))
    if server.returncode != 0:
        raise subprocess.CalledProcessError(server.returncode, command)
    return answers, times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gpusign")
    parser.add_argument("--requests", type=int, default=1000)
    arguments = parser.parse_args()
    for algorithm in ("falcon-512", "ml-dsa-65"):
        with tempfile.TemporaryDirectory() as keyring:
            gpusign = [arguments.gpusign, "--keyring", keyring]
            keygen = [*gpusign, "keygen", "bench", "-a", algorithm, "--quiet"]
            subprocess.run(keygen, check=True, stdout=subprocess.DEVNULL)
            messages = ({"msg": f"{n:0200}"} for n in range(arguments.requests))
            lines = [json.dumps(message).encode() + b"\n" for message in messages]
            for name in ("sign", "verify"):
                command = [*gpusign, name, "-k", "bench", "--backend", "cpu", "--quiet"]
                lines, times = serve(command, lines)
                print(
                    f"{algorithm:10} {name:6} median {statistics.median(times):.3f} ms, "
                    f"99th percentile {statistics.quantiles(times, n=100)[-1]:.3f} ms"
                )


if __name__ == "__main__":
    main()
