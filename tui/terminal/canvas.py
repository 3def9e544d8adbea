"""What the terminal should show: Textual's picture, with panes showing through holes in it.

A pane's output therefore never passes through the compositor, and still lies under dialogs.
"""

from collections import Counter
from collections.abc import Iterable
from itertools import groupby
from typing import Protocol

from textual.geometry import Region

from tui.terminal.cells import FIRST_HOLE, Line
from tui.terminal.painter import Band


class Layer(Protocol):
    place: Region

    def line_at(self, y: int) -> Line:
        """At least as wide as its place."""


class Canvas:
    def __init__(self) -> None:
        self.size = (0, 0)
        self._layers: dict[str, Layer] = {}
        self._lines: list[Line] = []
        self._holes: list[list[tuple[int, int, str]] | None] = []
        self._stale: set[int] = set()
        self._bands: Counter[Band] = Counter()

    def add(self, layer: Layer) -> str:
        """Returns the character that stands for a cell of the layer."""
        hole = FIRST_HOLE
        while hole in self._layers:
            hole = chr(ord(hole) + 1)
        self._layers[hole] = layer
        return hole

    def remove(self, hole: str) -> None:
        self._layers.pop(hole, None)

    def resize(self, width: int, height: int) -> None:
        before, self.size = self._lines, (width, height)
        self._lines = [Line.blank(width) for _ in range(height)]
        self._holes = [None] * height
        self._stale = set(range(height))
        for y, line in enumerate(before[:height]):
            self.put(0, y, line, len(line.texts))

    def put(self, x: int, y: int, line: Line, width: int) -> None:
        if 0 <= y < len(self._lines):
            self._lines[y].paste(x, line, 0, width + (line.texts[width : width + 1] == [""]))
            self._holes[y] = None
            self.damage((y,), (x, x + width))

    def damage(self, rows: Iterable[int], band: Band) -> None:
        width, height = self.size
        rows = [y for y in rows if 0 <= y < height]
        if (start := max(band[0], 0)) < (end := min(band[1], width)):
            self._stale.update(rows)
            self._bands[start, end] += len(rows) * (end - start)

    def take_changes(self) -> tuple[dict[int, Line], Band]:
        """The lines that may have changed, and the columns in which most of that happened."""
        lines = {y: self._composed(y) for y in self._stale}
        band = max(self._bands, key=self._bands.__getitem__, default=(0, self.size[0]))
        self._stale.clear()
        self._bands.clear()
        return lines, band

    def _composed(self, y: int) -> Line:
        line = self._lines[y].copy()
        if (holes := self._holes[y]) is None:
            holes = self._holes[y] = _holes_in(line)
        for start, end, hole in holes:
            line.styles[start:end] = [""] * (end - start)
            if (layer := self._layers.get(hole)) and layer.place.contains(start, y):
                left, top, width, _ = layer.place
                line.paste(start, layer.line_at(y - top), start - left, min(end - left, width))
        return line


def _holes_in(line: Line) -> list[tuple[int, int, str]]:
    holes, x = [], 0
    for style, same in groupby(line.styles):
        start, x = x, x + len(list(same))
        if style >= FIRST_HOLE:
            holes.append((start, x, style))
    return holes
