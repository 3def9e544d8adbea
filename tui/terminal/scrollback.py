"""A pane's history and screen, held still: its text, and the places in it.

Rows count back from the end, -1 being the last, so that older ones can arrive at any time.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

from state.types.frames import Page, Row, text_of
from tui.terminal.cells import line_of_row

# A path or an address is one word, less the punctuation that ends its sentence.
WORD = re.compile(r"[\w~./@#$-](?:[\w~./:@%+=?&#-]*[\w/=])?|\S")


class Place(NamedTuple):
    y: int
    x: int


Span = tuple[Place, Place]  # its first and its last cell


class Scrollback:
    def __init__(self, screen: Page) -> None:
        self.rows: list[Row] = screen.rows
        self._wrapped = screen.wrapped

    @property
    def first(self) -> int:
        return -len(self.rows)

    def add_older(self, page: Page) -> None:
        self.rows = page.rows + self.rows
        self._wrapped = page.wrapped + self._wrapped

    def cells(self, y: int) -> list[str]:
        cells = line_of_row(self.rows[y]).texts
        # A wide character that did not fit leaves a gap, which is not part of the text.
        if self._wrapped[y] and y < -1 and cells[-1:] == [" "]:
            return cells[:-1] if line_of_row(self.rows[y + 1]).texts[1:2] == [""] else cells
        return cells

    def last_column(self, y: int) -> int:
        cells = self.cells(y)
        return next((x for x in reversed(range(len(cells))) if cells[x].strip()), 0)

    def line_around(self, y: int) -> range:
        """The rows that the program printed as one line."""
        top = bottom = y
        while top > self.first and self._wrapped[top - 1]:
            top -= 1
        while bottom < -1 and self._wrapped[bottom]:
            bottom += 1
        return range(top, bottom + 1)

    def text(self, span: Span) -> str:
        start, end = span
        parts = []
        for y in range(start.y, end.y + 1):
            cells = self.cells(y)
            left = start.x - (cells[start.x : start.x + 1] == [""]) if y == start.y else 0
            parts.append("".join(cells[left : end.x + 1 if y == end.y else None]))
            parts.append("" if self._wrapped[y] or y == end.y else "\n")
        return "\n".join(line.rstrip(" ") for line in "".join(parts).split("\n"))

    def matches(self, pattern: re.Pattern[str], rows: range) -> list[Span]:
        """Within one line, as `line_around` gives it."""
        if len(rows) == 1 and not pattern.search(text_of(self.rows[rows.start])):
            return []
        by_row = [self.cells(y) for y in rows]
        cells = [cell for row in by_row for cell in row]
        row_starts = [0, *accumulate(map(len, by_row))]
        cell_ends = list(accumulate(map(len, cells)))

        def place(offset: int) -> Place:
            cell = bisect_right(cell_ends, offset)
            row = bisect_right(row_starts, cell) - 1
            return Place(rows[row], cell - row_starts[row])

        found = pattern.finditer("".join(cells))
        return [(place(each.start()), place(each.end() - 1)) for each in found]

    def onward(self, pattern: re.Pattern[str], y: int, *, back: bool) -> Iterator[Span]:
        """The matches in the line at `y`, and then in each line below it, or above."""
        while self.first <= y < 0:
            rows = self.line_around(y)
            yield from self.matches(pattern, rows)[:: -1 if back else 1]
            y = rows.start - 1 if back else rows.stop
