#!/usr/bin/env python3
"""Measures the engine's latency and rate by batch size, with one batch at a time and one key."""

import argparse
import json
import subprocess


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gpusign", help="the binary")
    parser.add_argument("--algorithms", nargs="+", default=["falcon-512", "ml-dsa-65"])
    parser.add_argument("--sizes", type=int, nargs="+", default=[1, 32, 1024, 16384, 262144])
    parser.add_argument("--backend", default="gpu")
    arguments = parser.parse_args()
    command = [arguments.gpusign, "bench", "--json", "--backend", arguments.backend]
    command += ["--op", "sign", "--op", "verify", "--keys", "one", "--threads", "1"]
    command += [f"--algorithm={name}" for name in arguments.algorithms]
    for size in arguments.sizes:
        bench = json.loads(subprocess.check_output([*command, "--batch", str(size)]))
        for result in bench["results"]:
            rate = result["ops_per_s"]
            print(
                f"{result['alg']:18} {result['op']:6} batch {size:6} "
                f"{1000 * size / rate:8.3f} ms {rate:10.0f} /s",
                flush=True,
            )


if __name__ == "__main__":
    main()
