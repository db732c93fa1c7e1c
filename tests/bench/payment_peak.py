#!/usr/bin/env python3
"""Times a second of peak payment traffic: one process signs, then one verifies twice as many."""

import argparse
import json
import statistics
import sys
from pathlib import Path

from jobs import add_job_arguments, run, scratch_keyring, write_archive


def measure(gpusign: str, count: int, suffix: str, runs: int) -> None:
    """Half of what is verified was signed just now, and half beforehand."""
    source, earlier, signed = (f"{name}.{suffix}" for name in ("in", "earlier", "signed"))
    sign = [gpusign, "sign", "-k", "bench", "--quiet", source, "-o"]
    verify = [gpusign, "verify", "-k", "bench", "--quiet", "--report", "report.json"]
    write_archive(gpusign, count)
    run([*sign, earlier])
    write_archive(gpusign, count)
    results = []
    for _ in range(runs):
        signing = run([*sign, signed])
        verifying = run([*verify, earlier, signed, "-o", "verdicts.jsonl"])
        if json.loads(Path("report.json").read_text())["verdicts"]["valid"] != 2 * count:
            sys.exit("not every signature was checked")
        results.append((signing + verifying, signing, verifying))
        for output in (signed, "verdicts.jsonl"):
            Path(output).unlink()
    Path(earlier).unlink()
    total, signing, verifying = statistics.median_low(results)
    print(
        f"{suffix:5} sign {count} in {signing:.3f} s, verify {2 * count} in {verifying:.3f} s, "
        f"together {total:.3f} s (from {min(results)[0]:.3f} to {max(results)[0]:.3f})",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_job_arguments(parser, [583_000])
    arguments = parser.parse_args()
    with scratch_keyring(arguments) as gpusign:
        for count in arguments.records:
            for suffix in ("gsa", "jsonl"):
                measure(gpusign, count, suffix, arguments.runs)


if __name__ == "__main__":
    main()
