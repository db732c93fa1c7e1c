#!/usr/bin/env python3
"""Draws the chart of whole jobs from what tests/bench/figures.py measured."""

import json
import math
import sys

from chart import CROSS, HOLLOW, LABEL_GAP, SOLID, add_heading, make_panels, mark, print_svg
from matplotlib.figure import Figure

Rates = dict[str, dict[str, float]]  # by job, then by who ran it

MARKS = {"rival": CROSS, "cpu": HOLLOW, "auto": SOLID}


def chart(rates: Rates, rivals: dict[str, str], device: str) -> Figure:
    logs = [math.log10(rate) for measured in rates.values() for rate in measured.values()]
    decades = range(math.floor(min(logs) - 0.5), math.ceil(max(logs)) + 1)
    figure, (panel,) = make_panels(list(rates), decades, 1)
    for row, (job, measured) in enumerate(rates.items()):
        mark(panel, row, [(measured[who], MARKS[who]) for who in MARKS if who in measured])
        if job in rivals:
            rate = measured["rival"]
            x, side = (
                (rate / LABEL_GAP, "right")
                if rate < measured["cpu"]
                else (rate * LABEL_GAP, "left")
            )
            panel.text(x, row, rivals[job], ha=side, va="center")
    names = {"Another tool": CROSS, "gpusign, CPU alone": HOLLOW, f"gpusign with {device}": SOLID}
    add_heading(figure, "Records or files a second, start-up included, on a log scale", names)
    return figure


def main() -> None:
    figures = json.load(sys.stdin)
    rates: Rates = {}
    rivals: dict[str, str] = {}
    for result in figures["jobs"]:
        job = result["job"] + (f" ({result['unit']})" if result["unit"] else "")
        if result["by"] in MARKS:
            rates.setdefault(job, {})[result["by"]] = result["count"] / result["s"]
        if result["by"] == "rival":
            rivals[job] = result["name"]
    compared = {job: measured for job, measured in rates.items() if "cpu" in measured}
    print_svg(chart(compared, rivals, figures["device"]))


if __name__ == "__main__":
    main()
