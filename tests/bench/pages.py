"""Puts what figures.py has measured into gpusign-performance(7), and draws the charts."""

import json
import re
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

MAN = Path(__file__).resolve().parents[2] / "man"
PAGE = MAN / "gpusign-performance.7.md"

SLH_DSA_SETS = [f"{bits}{speed}" for bits in (128, 192, 256) for speed in "sf"]
WITH_DISTINCT_KEYS = ["ml-dsa-44", "ml-dsa-65", "ml-dsa-87", "falcon-512", "falcon-1024"]
WITH_DISTINCT_KEYS += ["slh-dsa-sha2-128f"]
ALGORITHMS = [
    *("ml-dsa-44", "ml-dsa-65", "ml-dsa-87", "falcon-512", "falcon-1024"),
    *(f"slh-dsa-{family}-{name}" for family in ("sha2", "shake") for name in SLH_DSA_SETS),
    *("xmss-sha2_10_256", "xmss-sha2_16_256", "mitaka-512", "mitaka-1024", "hawk-512", "hawk-1024"),
]

Figures = dict[str, Any]
Table = Iterable[list[str]]


def spell(number: float) -> str:
    """Three significant digits, with M for a million and k for a thousand."""
    number = float(f"{number:.3g}")
    scale, prefix = (1e6, " M") if number >= 1e6 else (1e3, " k") if number >= 1e3 else (1, "")
    return f"{number / scale:#.3g}".rstrip(".") + prefix


def job_table(figures: Figures) -> Table:
    jobs: dict[str, Figures] = defaultdict(dict)
    for result in figures["jobs"]:
        jobs[result["job"]][result["by"]] = result
    for name, by in jobs.items():
        auto, rival = by["auto"], by.get("rival")
        rates = {who: spell(result["count"] / result["s"]) for who, result in by.items()}
        count = f"{auto['count']:,} {auto['unit']}".strip()
        other = f"{rates['rival']}, {rival['name']}" if rival else ""
        yield [name, count, f"{auto['s']:.2f}", rates["auto"], rates.get("cpu", ""), other]


def engine_table(figures: Figures, names: list[str], columns: list[tuple[str, str, str]]) -> Table:
    rates = {
        (result["alg"], result["backend"], result["op"], result["keys"]): result["ops_per_s"]
        for result in figures["results"]
    }
    return ([f"`{name}`", *(spell(rates[name, *column]) for column in columns)] for name in names)


def replace_table(page: str, first_heading: str, table: Table) -> str:
    """Replaces the rows of the table whose first column has that heading."""
    rows = "".join(f"| {' | '.join(cells)} |\n" for cells in table)
    pattern = rf"^(\| {first_heading} \|.*\n\|-.*\n)(\|.*\n)*"
    page, found = re.subn(pattern, lambda match: match[1] + rows, page, flags=re.M)
    if found != 1:
        sys.exit(f"{PAGE} has {found} tables of {first_heading}")
    return page


def publish(figures: Figures) -> None:
    both = ("sign", "verify")
    one_key = [(backend, op, "one") for backend in ("gpu", "cpu") for op in both]
    one_key += [("cpu", "keygen", "distinct")]
    distinct = [("gpu", op, "distinct") for op in both]
    page = replace_table(PAGE.read_text(), "Job", job_table(figures))
    page = replace_table(page, "One key", engine_table(figures, ALGORITHMS, one_key))
    page = replace_table(page, "Distinct keys", engine_table(figures, WITH_DISTINCT_KEYS, distinct))
    PAGE.write_text(page)

    given = json.dumps({"device": figures["devices"]["gpus"][0]["name"], **figures}).encode()
    for chart in ("jobs", "rates", "peers"):
        draw = [sys.executable, "-B", str(MAN / f"draw_{chart}.py")]
        (MAN / f"{chart}.svg").write_bytes(subprocess.check_output(draw, input=given))
