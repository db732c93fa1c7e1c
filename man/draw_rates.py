#!/usr/bin/env python3
"""Draws the rate of each algorithm: gpusign bench --json | draw_rates.py >rates.svg"""

import json
import math
import sys

from chart import HOLLOW, SOLID, add_heading, make_panels, mark, print_svg
from matplotlib.figure import Figure

Rates = dict[str, dict[tuple[str, str], float]]  # by algorithm, then by operation and back end

OPERATIONS = ("sign", "verify")
MARKS = {"cpu": HOLLOW, "gpu": SOLID}


def chart(rates: Rates, legend: dict[str, str]) -> Figure:
    logs = [math.log10(rate) for measured in rates.values() for rate in measured.values()]
    decades = range(max(math.floor(min(logs)), 0), math.floor(max(logs)) + 2)
    figure, panels = make_panels(list(rates), decades, len(OPERATIONS))
    for operation, panel in zip(OPERATIONS, panels):
        panel.set_title(operation.capitalize())
        for row, measured in enumerate(rates.values()):
            marks = [(rate, MARKS[by]) for (op, by), rate in measured.items() if op == operation]
            mark(panel, row, marks)
    names = {name: MARKS[backend] for backend, name in sorted(legend.items())}
    add_heading(figure, "Operations a second with one key, on a log scale", names)
    return figure


def main() -> None:
    bench = json.load(sys.stdin)
    rates: Rates = {}
    legend: dict[str, str] = {}
    for result in bench["results"]:
        if result["keys"] != "one" or result["op"] not in OPERATIONS:
            continue
        backend = result["backend"]
        rates.setdefault(result["alg"], {})[result["op"], backend] = result["ops_per_s"]
        cores = "one core" if result["threads"] == 1 else f"{result['threads']} cores"
        legend[backend] = bench["device"] if backend == "gpu" else f"CPU, {cores}"
    if not rates:
        sys.exit("the input has no rate of signing or verifying with one key")
    print_svg(chart(rates, legend))


if __name__ == "__main__":
    main()
