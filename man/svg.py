"""The shapes that the manual's charts are made of."""

from collections.abc import Iterator
from html import escape

HOLLOW = 'fill="#fff" stroke="#b3541e" stroke-width="2"'
SOLID = 'fill="#1f5fa8"'


def opening(width: int, height: int) -> Iterator[str]:
    yield (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        'font-family="sans-serif" font-size="12" fill="#222">'
    )
    yield '<rect width="100%" height="100%" fill="#fff"/>'


def text(x: float, y: float, words: str, anchor: str = "middle", weight: str = "normal") -> str:
    place = f'x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}" font-weight="{weight}"'
    return f"<text {place}>{escape(words)}</text>"


def line(x1: float, y1: float, x2: float, y2: float, colour: str) -> str:
    return f'<path d="M{x1:.1f} {y1:.1f}L{x2:.1f} {y2:.1f}" stroke="{colour}"/>'


def mark(x: float, y: float, style: str) -> str:
    return f'<circle cx="{x:.1f}" cy="{y:.1f}" r="4.5" {style}/>'


def power_of_ten(decade: int) -> str:
    return f"{10 ** (decade % 3)}{('', 'k', 'M', 'G')[decade // 3]}"
