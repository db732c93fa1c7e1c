#!/usr/bin/env python3
"""Draws the chart of gpusign-performance(7): gpusign bench --json | draw_peers.py >peers.svg

The peers' rates are those in that page's table.
"""

import json
import math
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from svg import HOLLOW, SOLID, line, mark, opening, power_of_ten, text

LABELS, PANEL, MARGIN, TOP, ROW = 270, 560, 60, 56, 22  # pixels
DECADES = range(3, 9)
TABLE_ROW = re.compile(r"^\| (\S+) (sign|verify) \| (one|distinct) \| (.+?) \| ([\d.]+) \|$", re.M)


class Contest(NamedTuple):
    work: str
    peer: str
    theirs: float
    ours: float


def x_of(rate: float) -> float:
    return LABELS + PANEL * (math.log10(rate) - DECADES[0]) / (DECADES[-1] - DECADES[0])


def chart(contests: list[Contest], device: str) -> Iterator[str]:
    bottom = TOP + ROW * len(contests)
    yield from opening(LABELS + PANEL + MARGIN, bottom + 30)
    yield text(LABELS, 20, f"Operations a second on one {device}, on a log scale", "start", "bold")
    for place, (style, name) in enumerate(((HOLLOW, "Peer"), (SOLID, "gpusign, and its lead"))):
        yield mark(LABELS + 5 + 80 * place, 37, style)
        yield text(LABELS + 16 + 80 * place, 41, name, "start")
    for decade in DECADES:
        yield line(x_of(10**decade), TOP, x_of(10**decade), bottom, "#e2e2e2")
        yield text(x_of(10**decade), bottom + 16, power_of_ten(decade))
    for row, contest in enumerate(contests):
        y, theirs, ours = TOP + ROW * (row + 0.5), x_of(contest.theirs), x_of(contest.ours)
        yield text(LABELS - 12, y + 4, contest.work, "end")
        yield line(theirs, y, ours, y, "#999")
        yield mark(theirs, y, HOLLOW)
        yield text(theirs - 10, y + 4, contest.peer, "end")
        yield mark(ours, y, SOLID)
        yield text(ours + 10, y + 4, f"{contest.ours / contest.theirs:.1f}×", "start")
    yield "</svg>"


def main() -> None:
    bench = json.load(sys.stdin)
    ours = {
        (result["alg"], result["op"], result["keys"]): result["ops_per_s"]
        for result in bench["results"]
        if result["backend"] == "gpu"
    }
    page = Path(__file__).with_name("gpusign-performance.7.md").read_text()
    contests = [
        Contest(
            f"{alg} {op}, {keys} key{'s' * (keys != 'one')}",
            peer,
            1e6 * float(millions),
            ours[alg, op, keys],
        )
        for alg, op, keys, peer, millions in TABLE_ROW.findall(page)
        if (alg, op, keys) in ours
    ]
    if not contests:
        sys.exit("the input has no GPU rate for which there is a peer")
    print("\n".join(chart(contests, bench["device"])))


if __name__ == "__main__":
    main()
