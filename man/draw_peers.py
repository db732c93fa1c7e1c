#!/usr/bin/env python3
"""Draws the comparison with peers: gpusign bench --json | draw_peers.py >peers.svg

The peers' rates are those in the table of gpusign-performance(7).
"""

import json
import re
import sys
from pathlib import Path
from typing import NamedTuple

from chart import HOLLOW, LABEL_GAP, SOLID, add_heading, make_panels, mark, print_svg
from matplotlib.figure import Figure

DECADES = range(3, 9)
TABLE_ROW = re.compile(r"^\| (\S+) (sign|verify) \| (one|distinct) \| (.+?) \| ([\d.]+) \|$", re.M)


class Contest(NamedTuple):
    work: str
    peer: str
    theirs: float
    ours: float


def chart(contests: list[Contest], device: str) -> Figure:
    figure, (panel,) = make_panels([contest.work for contest in contests], DECADES, 1)
    for row, (_, peer, theirs, ours) in enumerate(contests):
        mark(panel, row, [(theirs, HOLLOW), (ours, SOLID)])
        panel.text(theirs / LABEL_GAP, row, peer, ha="right", va="center")
        panel.text(ours * LABEL_GAP, row, f"{ours / theirs:.1f}×", ha="left", va="center")
    names = {"Peer": HOLLOW, "gpusign, and its lead": SOLID}
    add_heading(figure, f"Operations a second on one {device}, on a log scale", names)
    return figure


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
    print_svg(chart(contests, bench["device"]))


if __name__ == "__main__":
    main()
