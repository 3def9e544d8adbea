"""Scrolling, searching and selecting in a pane's history, with vim's keys."""

import re
from collections.abc import Callable
from functools import lru_cache

from state.types.frames import Cursor, Run
from tui.terminal.cells import Line, cells_of, line_of_row
from tui.terminal.scrollback import WORD, Place, Scrollback, Span

HINTS = (
    ("v V", "select"),
    ("y", "copy"),
    ("q", "back"),
    ("/ ?", "search up, down"),
    ("n N", "next match"),
    ("g G", "top, end"),
)
# These need rows that may still be on their way from the host.
FAR_REACHING = ("g", "n", "N", "enter")
SELECTED, MATCH, NOTICE = "7", "4;30;43", "1;7"
_SYNONYMS = {
    **dict(zip(("left", "down", "up", "right", "home", "end"), "hjkl0$", strict=True)),
    "pageup": "ctrl+b",
    "pagedown": "ctrl+f",
    " ": "v",
    "enter": "y",
    "ctrl+c": "q",
}
_END_OF_LINE = 1 << 16


class CopyMode:
    def __init__(self, scrollback: Scrollback, size: tuple[int, int], cursor: Cursor) -> None:
        self.scrollback = scrollback
        self.width, self.height = size
        self.finished = False
        self.copied = ""
        self.top = self._lowest_top
        self.at = self.place_at(cursor.x, cursor.y)
        self._anchor: Place | None = None
        self._whole_lines = False
        self._count = ""
        self._query: str | None = None  # while it is being typed
        self._pattern: re.Pattern[str] | None = None
        self._back = True
        self._notice = ""
        self._matches = lru_cache(128)(self._matches_in)

    @property
    def at_bottom(self) -> bool:
        return self.top == self._lowest_top

    @property
    def _lowest_top(self) -> int:
        return max(-self.height, self.scrollback.first)

    # Drawing

    @property
    def cursor(self) -> Cursor:
        if self._query is not None:
            return Cursor(min(len(cells_of(self._prompt)), self.width - 1), self.height - 1, True)
        return Cursor(self.at.x, self.at.y - self.top, True)

    @property
    def _prompt(self) -> str:
        return f"Search {'up' if self._back else 'down'}: {self._query}"

    def line_at(self, row: int) -> Line:
        if self._query is not None and row == self.height - 1:
            return line_of_row((Run(NOTICE, cells_of(self._prompt)),), self.width)
        if (y := self.top + row) >= 0:
            return Line.blank(self.width)
        line = line_of_row(self.scrollback.rows[y], self.width)
        if self._pattern:
            for span in self._matches(self._pattern, self.scrollback.line_around(y)):
                _mark(line, y, span, MATCH)
        if selection := self.selection:
            _mark(line, y, selection, SELECTED)
        if row == 0 and not (self.at.y == y and self._anchor):
            above = self._lowest_top - self.scrollback.first
            label = cells_of(f" {self._notice}{self._lowest_top - self.top:,}/{above:,} ")
            source = Line(list(label), [NOTICE] * len(label))
            line.paste(max(0, self.width - len(label)), source, 0, len(label))
        return line

    def _matches_in(self, pattern: re.Pattern[str], rows: range) -> list[Span]:
        return self.scrollback.matches(pattern, rows)

    # Selecting

    @property
    def selection(self) -> Span | None:
        if self._anchor is None:
            return None
        start, end = sorted((self._anchor, self.at))
        if self._whole_lines:
            top, bottom = (self.scrollback.line_around(each.y) for each in (start, end))
            return Place(top.start, 0), Place(bottom[-1], _END_OF_LINE)
        return start, end

    def place_at(self, x: int, row: int) -> Place:
        y = max(self.scrollback.first, min(self.top + row, -1))
        return Place(y, max(0, min(x, self.width - 1)))

    def select(self, anchor: Place | None, *, whole_lines: bool = False) -> None:
        self._anchor, self._whole_lines = anchor, whole_lines

    def select_word(self) -> None:
        for start, end in self.scrollback.matches(WORD, self.scrollback.line_around(self.at.y)):
            if start <= self.at <= end or start == (self.at.y, self.at.x - 1):
                self.select(start)
                self.at = end

    def copy(self) -> None:
        """The selection; without one, the line under the cursor."""
        if self._anchor is None:
            self.select(self.at, whole_lines=True)
        if selection := self.selection:
            self.copied = self.scrollback.text(selection)
        self.select(None)

    # Moving

    def go(self, y: int, x: int) -> None:
        self.at = self.place_at(x, y - self.top)
        self.top = max(min(self.top, self.at.y), self.at.y - self.height + 1)

    def scroll(self, rows: int, *, carry: bool = False) -> None:
        """The cursor stays on its text while it can, unless it is carried along."""
        self.top = max(self.scrollback.first, min(self.top + rows, self._lowest_top))
        y = max(self.top, min(self.at.y + rows * carry, self.top + self.height - 1))
        self.go(y, self.at.x)

    def _jump(self, pattern: re.Pattern[str], *, back: bool, edge: int = 0) -> bool:
        spans = self.scrollback.onward(pattern, self.at.y, back=back)
        places = (span[edge] for span in spans)
        found = next(
            (each for each in places if each != self.at and (each < self.at) == back), None
        )
        if found:
            self.go(*found)
        return found is not None

    def _find(self, *, back: bool) -> None:
        if not self._pattern:
            return
        top = self.top
        if not self._jump(self._pattern, back=back):
            other_end = -1 if back else self.scrollback.first
            again = self.scrollback.onward(self._pattern, other_end, back=back)
            self._notice = "no match  "
            for start, _ in again:
                self._notice = f"from the {'end' if back else 'top'} again  "
                self.go(*start)
                break
        if self.top != top:
            self.scroll(self.at.y - self.top - self.height // 2)

    # Keys

    def paste(self, text: str) -> None:
        if self._query is not None:
            self._query += " ".join(text.splitlines())[:1000]

    def press(self, key: str) -> None:
        """`key` is a character, or the name of another key."""
        self._notice = ""
        if self._query is not None:
            self._edit_query(self._query, key)
        elif key in tuple("0123456789") and (self._count or key != "0"):
            self._count = (self._count + key)[:4]
        else:
            times, self._count = int(self._count or 1), ""
            key = _SYNONYMS.get(key, key)
            if command := self._commands().get(key):
                command()
            elif key in self._motions():
                for _ in range(times):
                    self._motions()[key]()

    def _edit_query(self, query: str, key: str) -> None:
        if key == "enter":
            self._query = None
            if query:
                self._pattern = re.compile(re.escape(query), re.I * (query == query.lower()))
            self._find(back=self._back)
        elif key in ("escape", "ctrl+c") or (key == "backspace" and not query):
            self._query = None
        else:
            edits = {"backspace": query[:-1], "ctrl+u": ""}
            self._query = edits.get(key, query + key * (len(key) == 1))

    def _motions(self) -> dict[str, Callable[[], object]]:
        (y, x), page = self.at, self.height
        cells = self.scrollback.cells(y)
        return {
            "h": lambda: self.go(y, x - 1 - (cells[max(x - 1, 0) : x] == [""])),
            "l": lambda: self.go(y, x + 1 + (cells[x + 1 : x + 2] == [""])),
            "j": lambda: self.go(y + 1, x),
            "k": lambda: self.go(y - 1, x),
            "w": lambda: self._jump(WORD, back=False),
            "b": lambda: self._jump(WORD, back=True),
            "e": lambda: self._jump(WORD, back=False, edge=1),
            "ctrl+e": lambda: self.scroll(1),
            "ctrl+y": lambda: self.scroll(-1),
            "ctrl+d": lambda: self.scroll(page // 2, carry=True),
            "ctrl+u": lambda: self.scroll(-(page // 2), carry=True),
            "ctrl+f": lambda: self.scroll(page, carry=True),
            "ctrl+b": lambda: self.scroll(-page, carry=True),
        }

    def _commands(self) -> dict[str, Callable[[], object]]:
        y, x = self.at
        cells = self.scrollback.cells(y)
        return {
            "0": lambda: self.go(y, 0),
            "^": lambda: self.go(y, next((n for n, cell in enumerate(cells) if cell.strip()), 0)),
            "$": lambda: self.go(y, self.scrollback.last_column(y)),
            "g": lambda: self.go(self.scrollback.first, 0),
            "G": lambda: self.go(-1, 0),
            "H": lambda: self.go(self.top, x),
            "M": lambda: self.go(self.top + self.height // 2, x),
            "L": lambda: self.go(self.top + self.height - 1, x),
            "v": lambda: self._toggle(whole_lines=False),
            "V": lambda: self._toggle(whole_lines=True),
            "o": self._swap_ends,
            "/": lambda: self._ask(back=True),
            "?": lambda: self._ask(back=False),
            "n": lambda: self._find(back=self._back),
            "N": lambda: self._find(back=not self._back),
            "y": self._copy_and_finish,
            "q": self._finish,
            "escape": lambda: self.select(None) if self._anchor else self._finish(),
        }

    def _toggle(self, *, whole_lines: bool) -> None:
        again = self._anchor and self._whole_lines == whole_lines
        self.select(None if again else self._anchor or self.at, whole_lines=whole_lines)

    def _swap_ends(self) -> None:
        if anchor := self._anchor:
            self._anchor = self.at
            self.go(*anchor)

    def _ask(self, *, back: bool) -> None:
        self._query, self._back = "", back

    def _copy_and_finish(self) -> None:
        self.copy()
        self._finish()

    def _finish(self) -> None:
        self.finished = True


def _mark(line: Line, y: int, span: Span, style: str) -> None:
    start, end = span
    if start.y <= y <= end.y:
        left = start.x if y == start.y else 0
        right = min(end.x + 1 if y == end.y else _END_OF_LINE, len(line.texts))
        left -= line.texts[left : left + 1] == [""]
        right += line.texts[right : right + 1] == [""]
        line.styles[left:right] = [style] * (right - left)
