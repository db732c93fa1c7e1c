#!/usr/bin/env python3
"""Draws the chart of gpusign-algorithms(7): gpusign bench --json | draw_rates.py >rates.svg"""

import json
import math
import sys
from collections.abc import Iterator

from svg import HOLLOW, SOLID, line, mark, opening, power_of_ten, text

Rates = dict[str, dict[tuple[str, str], float]]  # by algorithm, then by operation and back end

OPERATIONS = ("sign", "verify")
LABELS, PANEL, GAP, TOP, ROW = 150, 330, 34, 74, 20  # pixels
MARKS = {"cpu": HOLLOW, "gpu": SOLID}


def panel(rates: Rates, operation: str, left: int, decades: range) -> Iterator[str]:
    def x_of(rate: float) -> float:
        return left + PANEL * (math.log10(rate) - decades[0]) / (decades[-1] - decades[0])

    bottom = TOP + ROW * len(rates)
    yield text(left + PANEL / 2, TOP - 10, operation.capitalize(), weight="bold")
    for decade in decades:
        yield line(x_of(10**decade), TOP, x_of(10**decade), bottom, "#e2e2e2")
        yield text(x_of(10**decade), bottom + 16, power_of_ten(decade))
    for row, measured in enumerate(rates.values()):
        y = TOP + ROW * (row + 0.5)
        xs = {backend: x_of(rate) for (op, backend), rate in measured.items() if op == operation}
        yield line(min(xs.values(), default=left), y, max(xs.values(), default=left), y, "#999")
        yield from (mark(x, y, MARKS[backend]) for backend, x in xs.items())


def chart(rates: Rates, legend: dict[str, str]) -> Iterator[str]:
    logs = [math.log10(rate) for measured in rates.values() for rate in measured.values()]
    decades = range(max(math.floor(min(logs)), 0), math.floor(max(logs)) + 2)
    yield from opening(LABELS + 2 * (PANEL + GAP), TOP + ROW * len(rates) + 30)
    yield text(LABELS, 20, "Operations a second with one key, on a log scale", "start", "bold")
    for place, (backend, name) in enumerate(sorted(legend.items())):
        yield mark(LABELS + 5 + 150 * place, 37, MARKS[backend])
        yield text(LABELS + 16 + 150 * place, 41, name, "start")
    for row, name in enumerate(rates):
        yield text(LABELS - 12, TOP + ROW * row + 14, name, "end")
    for place, operation in enumerate(OPERATIONS):
        yield from panel(rates, operation, LABELS + place * (PANEL + GAP), decades)
    yield "</svg>"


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
    print("\n".join(chart(rates, legend)))


if __name__ == "__main__":
    main()
