"""The fewest bytes that turn what a terminal shows into what it should show."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import compress, count, groupby, pairwise
from operator import ne, or_

from harness.host.outer import restyle
from state.types.frames import Cursor
from tui.terminal.cells import Line

Band = tuple[int, int]  # a first column, and the one after the last

JUMP_COST = 8  # bytes to move the cursor; shorter gaps between changes are written over
LEAST_SCROLLED_ROWS = 3


class Painter:
    """Remembers what it has drawn. Expects a cleared screen with autowrap off."""

    def __init__(self, width: int, height: int) -> None:
        self.has_side_margins = False
        self._width = width
        self._shown = [Line.blank(width)] * height
        self._out: list[str] = []
        self._at: tuple[int, int] | None = None
        self._style = ""
        self._cursor_visible, self._cursor_shape = False, 0

    def paint(self, lines: dict[int, Line], band: Band, cursor: Cursor) -> str:
        """`lines` may have changed, most of them within `band`. They must not be changed later."""
        lines = {y: line for y, line in lines.items() if line != self._shown[y]}
        several = len(lines) > 1
        if several:
            self._out.append("\x1b[?2026h")
            self._show_cursor(False)
        if len(lines) >= LEAST_SCROLLED_ROWS:
            lines = self._scroll(lines, band)
        for y in sorted(lines):
            for start, end in _changes(self._shown[y], lines[y]):
                self._draw(y, lines[y], start, end)
            self._shown[y] = lines[y]
        self._restyle("")
        self._move(cursor.x, cursor.y)
        if cursor.visible and cursor.shape != self._cursor_shape:
            self._cursor_shape = cursor.shape
            self._out.append(f"\x1b[{cursor.shape} q")
        self._show_cursor(cursor.visible)
        out, self._out = "".join(self._out) + "\x1b[?2026l" * several, []
        return out

    def _scroll(self, lines: dict[int, Line], band: Band) -> dict[int, Line]:
        """Have the terminal move rows if that saves bytes. Returns the lines left to draw."""
        if not (found := _shift(self._shown, lines, band)):
            return lines
        rows, by = found
        shown, blank = self._shown, Line.blank(self._width)
        wanted = {y: lines.get(y, shown[y]) for y in rows}
        moved = {y: shown[y + by] if y + by in rows else blank for y in rows}
        margins = ""
        if self.has_side_margins and all(_cuts_cleanly(shown[y], band) for y in rows):
            margins = f"\x1b[?69h\x1b[{band[0] + 1};{band[1]}s"
            moved = {y: _spliced(shown[y], moved[y], band) for y in rows}
        saving = sum(_cost(shown[y], wanted[y]) - _cost(moved[y], wanted[y]) for y in rows)
        if saving < 4 * JUMP_COST + 2 * abs(by):
            return lines
        edge, step = (rows.stop, "\n") if by > 0 else (rows.start + 1, "\x1bM")
        self._out.append(
            f"\x1b[{rows.start + 1};{rows.stop}r{margins}\x1b[{edge};{band[0] + 1}H{step * abs(by)}"
            + "\x1b[?69l" * bool(margins)
            + "\x1b[r"
        )
        self._at = None
        for y, line in moved.items():
            shown[y] = line
        return lines | wanted

    def _draw(self, y: int, line: Line, x: int, end: int) -> None:
        for style, same in groupby(line.styles[x:end]):
            stop = x + len(list(same))
            cells = line.texts[x:stop]
            text = "".join(cells)
            self._move(x, y)
            self._restyle(style)
            if text.isascii() or not _is_risky(cells, text):
                self._write(text, stop, y)
            else:
                self._write_with_care(line, x, stop, y)
            x = stop

    def _write(self, text: str, stop: int, y: int) -> None:
        blanks = 0 if self._style else len(text) - len(text.rstrip(" "))
        if blanks > JUMP_COST:
            erase = "\x1b[K" if stop == self._width else f"\x1b[{blanks}X"
            text, stop = text[:-blanks] + erase, stop - blanks
        self._out.append(text)
        self._at = (stop, y) if stop < self._width else None

    def _write_with_care(self, line: Line, start: int, stop: int, y: int) -> None:
        """Terminals disagree on the width of emoji, so none may push its neighbours along."""
        for x in range(start, stop):
            if text := line.texts[x]:
                width = 1 + (line.texts[x + 1 : x + 2] == [""])
                risky = _is_risky(line.texts[x : x + width], text)
                self._move(x, y)
                self._out.append("\x1b[2X" * (risky and width == 2) + text)
                self._at = None if risky or x + width == self._width else (x + width, y)

    def _move(self, x: int, y: int) -> None:
        if self._at != (x, y):
            same_row = self._at and self._at[1] == y
            self._out.append(f"\x1b[{x + 1}G" if same_row else f"\x1b[{y + 1};{x + 1}H")
            self._at = (x, y)

    def _restyle(self, style: str) -> None:
        if style != self._style:
            self._out.append(restyle(self._style, style))
            self._style = style

    def _show_cursor(self, visible: bool) -> None:
        if visible != self._cursor_visible:
            self._cursor_visible = visible
            self._out.append("\x1b[?25h" if visible else "\x1b[?25l")


def _changes(old: Line, new: Line) -> Iterator[tuple[int, int]]:
    differing = map(ne, old.texts, new.texts)
    if old.styles != new.styles:
        differing = map(or_, differing, map(ne, old.styles, new.styles))
    spans: list[list[int]] = []
    for x in compress(count(), differing):
        if spans and x - spans[-1][1] <= JUMP_COST:
            spans[-1][1] = x + 1
        else:
            spans.append([x, x + 1])
    width = len(new.texts)
    for start, end in spans:
        start -= bool(start) and not new.texts[start]
        end += end < width and not new.texts[end]
        cells = new.texts[start:end]
        if not (text := "".join(cells)).isascii() and _is_risky(cells, text):
            yield start, width  # it may spill over what follows
            return
        yield start, end


def _is_risky(cells: list[str], text: str) -> bool:
    """Whether a cell holds several code points, or an emoji."""
    if max(text) >= "\U0001f000" or len(text) != len(cells) - cells.count(""):
        return True
    return "" in cells and any(not after and cell < "\u2e80" for cell, after in pairwise(cells))


def _shift(shown: list[Line], lines: dict[int, Line], band: Band) -> tuple[range, int] | None:
    """The rows whose text seems to have moved, and how far up."""
    start, end = band
    before = {"".join(shown[y].texts[start:end]): y for y in range(min(lines), max(lines) + 1)}
    moves = defaultdict(list)
    for y, line in lines.items():
        text = "".join(line.texts[start:end])
        if (by := before.get(text, y) - y) and not text.isspace():
            moves[by].append(y)
    if not moves:
        return None
    by = max(moves, key=lambda each: len(moves[each]))
    return range(min(moves[by]) + min(by, 0), max(moves[by]) + max(by, 0) + 1), by


def _cost(old: Line, new: Line) -> int:
    return 0 if old.texts == new.texts else JUMP_COST + int(sum(map(ne, old.texts, new.texts)))


def _cuts_cleanly(line: Line, band: Band) -> bool:
    return band[1] - band[0] > 1 and all(line.texts[x : x + 1] != [""] for x in band)


def _spliced(outside: Line, inside: Line, band: Band) -> Line:
    line = outside.copy()
    line.paste(band[0], inside, *band)
    return line
