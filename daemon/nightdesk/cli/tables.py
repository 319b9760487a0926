"""Tables. A pipe gets every cell in full; a terminal gets what fits its width."""

import os
import sys
import textwrap
import unicodedata
from collections.abc import Sequence

from nightdesk.cli.console import harmless

_GAP = 2
_NARROWEST_LAST, _WIDEST_WHEN_TIGHT, _MOST_LINES_BELOW = 16, 24, 4

Column = Sequence[str]
"""Its heading, then its cells."""


def table(
    headings: Sequence[str],
    rows: Sequence[Sequence[object]],
    empty: str,
    *,
    spare: Sequence[str] = (),
    prose: bool = False,
) -> str:
    """Where it is too wide, the `spare` columns go, in their order, and the last column is shortened.

    With `prose`, the last column goes below each row instead. No other cell is cut, since ids get typed back.
    """
    if not rows:
        return empty
    columns = [[_one_line(cell) for cell in column] for column in zip(headings, *rows, strict=True)]
    if screen := _screen_width():
        return _fitted(columns, screen - 1, spare, prose)
    widths = _widths(columns)
    return "\n".join(_row(cells, widths) for cells in zip(*columns, strict=True))


def _fitted(columns: Sequence[Column], screen: int, spare: Sequence[str], prose: bool) -> str:
    below = [""] * len(columns[0])
    if prose and _span(_widths([column for column in columns if any(column[1:])])) > screen:
        columns, below = columns[:-1], ["", *columns[-1][1:]]
    columns = [column for column in columns if any(column[1:])]

    def too_wide() -> bool:
        *first, last = _widths(columns)
        return _span([*first, last if prose else min(last, _NARROWEST_LAST)]) > screen

    for heading in spare:
        if too_wide():
            columns = [column for column in columns if column[0] != heading]
    widths = _widths(columns, _WIDEST_WHEN_TIGHT if too_wide() else None)
    room = max(screen - _span([*widths[:-1], 0]), _NARROWEST_LAST)
    lines = []
    for *first, last, text in zip(*columns, below, strict=True):
        lines.append(_row([*first, _shortened(last, room)], widths))
        wrapped = textwrap.wrap(text, max(screen - 4, _NARROWEST_LAST), max_lines=_MOST_LINES_BELOW, placeholder="…")
        lines += [f"    {line}" for line in wrapped]
    return "\n".join(lines)


def _row(cells: Sequence[str], widths: Sequence[int]) -> str:
    """After a cell that is wider than its column, the row goes on in the next line."""
    line, edge = "", 0
    for cell, width in zip(cells[:-1], widths, strict=False):
        edge += width + _GAP
        line += cell + ("\n" + " " * edge if _width(cell) > width else " " * (width + _GAP - _width(cell)))
    return (line + cells[-1]).rstrip()


def _widths(columns: Sequence[Column], most: int | None = None) -> list[int]:
    return [max(width for width in map(_width, column) if most is None or width <= most) for column in columns]


def _span(widths: Sequence[int]) -> int:
    return sum(widths) + _GAP * (len(widths) - 1)


def _shortened(text: str, room: int) -> str:
    if _width(text) <= room:
        return text
    text = text[:room]
    while _width(text) >= room:
        text = text[:-1]
    return text + "…"


def _one_line(cell: object) -> str:
    return " ".join(harmless("" if cell is None else str(cell)).split())


def _screen_width() -> int:
    return os.get_terminal_size().columns if sys.stdout.isatty() else 0


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in text if not unicodedata.combining(c))
