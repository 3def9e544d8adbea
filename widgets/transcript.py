"""A conversation on screen. Only entries near the view are laid out; the others count as a row."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import ClassVar

from textual.binding import Binding, BindingType

from state.types.markdown import fences
from state.types.sessions import Entry
from widgets.document import WIDEST_TEXT
from widgets.lines import Lines, Row
from widgets.transcript_rows import BLANK, EntryRow, can_fold, entry_rows

Place = tuple[int, int]  # an entry, and a row of it

LAST_ROW = 1 << 30
PAGES_AHEAD = 2


class TranscriptLines(Lines):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter,space", "fold", "fold", id="transcript.fold"),
        Binding("z", "fold_all", "fold all", show=False, id="transcript.fold_all"),
        Binding("y", "copy", "copy message", id="transcript.copy"),
        Binding("c", "copy_code", "copy code", id="transcript.copy_code"),
        Binding("right_square_bracket", "prompt(1)", "next prompt", False, id="transcript.next"),
        Binding(
            "left_square_bracket", "prompt(-1)", "previous prompt", False, id="transcript.previous"
        ),
    ]

    def __init__(self, *, cursor: bool = True) -> None:
        super().__init__(empty="Reading…", cursor=cursor)
        self.entries: Sequence[Entry] = ()
        self._agent = ""
        self._blocks: dict[int, list[EntryRow]] = {}
        self._heights: list[int] = []
        self._starts = [0]
        self._unfolded: set[int] = set()
        self._peeked: int | None = None  # unfolded only for as long as a match is in it
        self._stand_in = (-1, "")  # a row, for a match that is not drawn as it was written
        self._laid_width = 0
        self._arranging = False
        self._wanted: tuple[int, str] | None = None

    def load(self, entries: Sequence[Entry], agent: str) -> None:
        """Show the conversation as it now stands. A reader at its end stays at the end."""
        place = self._place_of(self.cursor) if self.cursor < self.count - 1 else None
        old, self.entries, self._agent = self.entries, entries, agent
        self._blocks = {
            at: rows
            for at, rows in self._blocks.items()
            if at < len(entries)
            and old[max(at - 1, 0) : at + 1] == entries[max(at - 1, 0) : at + 1]
        }
        self._arrange(place or (len(entries) - 1, LAST_ROW), to_end=not place)

    def reveal(self, position: int, text: str) -> None:
        """Go to an entry, and to `text` within it."""
        if not (self._laid_width and self.entries):
            self._wanted = (position, text)
            return
        position = min(position, len(self.entries) - 1)
        self._arrange((position, 0), height=self.size.height // 3)
        self.search(text)
        if self._not_found or self.position != position:
            self.search("" if self._not_found else text)
            self._arrange((position, 1), height=self.size.height // 3)

    @property
    def position(self) -> int:
        """The index of the entry under the cursor."""
        return self._place_of(self.cursor)[0]

    @property
    def entry(self) -> Entry | None:
        return self.entries[self.position] if self.count else None

    @property
    def chosen_text(self) -> str:
        """The selected rows, else the whole entry under the cursor."""
        if not self.selecting:
            return _whole(self.entry) if self.entry else ""
        lines: dict[tuple[int, int], str] = {}
        for row in self.selection:
            at, offset = self._place_of(row)
            if at not in self._blocks:
                lines[at, 0] = _whole(self.entries[at])
            elif line := self._blocks[at][offset].line:
                lines[at, line] = "".join(self.entries[at].text.split("\n", line)[line - 1 : line])
            else:
                lines[at, -offset] = self.row_text(row).rstrip()
        return "\n".join(lines.values()).strip("\n")

    # Layout

    def _place_of(self, row: int) -> Place:
        at = max(0, min(bisect_right(self._starts, row), len(self._starts) - 1) - 1)
        return at, row - self._starts[at]

    def _row_of(self, place: Place) -> int:
        at = min(place[0], len(self._heights) - 1)
        return self._starts[at] + min(place[1], self._heights[at] - 1) if at >= 0 else 0

    def _draw_row(self, row: int) -> Row:
        at, offset = self._place_of(row)
        return self._blocks[at][offset].draw() if at in self._blocks else ()

    def _block(self, at: int) -> list[EntryRow]:
        if at not in self._blocks:
            before = self.entries[at - 1] if at else None
            unfolded = at in self._unfolded or at == self._peeked
            rows = entry_rows(self.entries[at], before, self._agent, self._laid_width, unfolded)
            self._blocks[at] = list(rows) or [BLANK]
        return self._blocks[at]

    def _lay_out_around(self, centre: int) -> None:
        centre = max(0, min(centre, len(self.entries) - 1))
        self._block(centre)
        for side in (range(centre + 1, len(self.entries)), range(centre - 1, -1, -1)):
            room = (PAGES_AHEAD + 1) * self.size.height
            for at in side:
                if (room := room - len(self._block(at))) < 0:
                    break

    def _arrange(
        self,
        cursor: Place,
        *,
        top: Place | None = None,
        height: int | None = None,
        to_end: bool = False,
    ) -> None:
        """Lay out what is near, and show it with the cursor at a `height` on screen or as it is."""
        if not self._laid_width:
            return
        if self.entries:
            self._lay_out_around((top or cursor)[0])
            self._block(max(0, min(cursor[0], len(self.entries) - 1)))
        height = self.cursor - self.top if height is None else height
        marks = [
            m if m is None else self._place_of(m) for m in (self._range_start, self._typing_from)
        ]
        self._heights = [1] * len(self.entries)
        for at, rows in self._blocks.items():
            self._heights[at] = len(rows)
        self._starts = [0, *accumulate(self._heights)]
        self._arranging = True
        self.show(self._starts[-1], self._draw_row, cursor=self._row_of(cursor))
        self._range_start, self._typing_from = (m and self._row_of(m) for m in marks)
        self._set_top(self.count if to_end else self._row_of(top) if top else self.cursor - height)
        self._arranging = False
        if self._wanted and self.entries:
            wanted, self._wanted = self._wanted, None
            self.reveal(*wanted)

    def _fill_in(self) -> None:
        """After a move, lay out what has come near."""
        if self._arranging or not self.count:
            return
        top, laid = self._place_of(self.top), len(self._blocks)
        self._lay_out_around(top[0])
        if len(self._blocks) != laid:
            in_view = self.top <= self.cursor < self.top + self.size.height
            self._arrange(self._place_of(self.cursor), top=None if in_view else top)

    def move_to(self, index: int, *, top: bool = False) -> None:
        self._arranging, was = True, self._arranging
        super().move_to(index, top=top)
        self._arranging = was
        self._fill_in()

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        if not self._arranging:
            self.call_next(self._fill_in)

    def on_resize(self) -> None:
        at_end = self.cursor >= self.count - 1
        if (width := min(self.row_width, WIDEST_TEXT)) != self._laid_width:
            self._laid_width, self._blocks = width, {}
        place = (len(self.entries) - 1, LAST_ROW) if at_end else self._place_of(self.cursor)
        self._arrange(place, to_end=at_end)

    # Search

    def rows_to_search(self, pattern: re.Pattern[str], start: int, step: int) -> Iterator[int]:
        if not self.count:
            return
        first, offset = self._place_of(start % self.count)
        count = len(self.entries)
        for turn in range(count + 1):
            at = (first + step * turn) % count
            if found := pattern.search(_whole(self.entries[at], every_part=True)):
                rows = self._matching_rows(at, found)[::step]
                ahead = (row for row in rows if turn or (row - offset) * step >= 0)
                yield from (self._starts[at] + row for row in ahead)

    def _matching_rows(self, at: int, found: re.Match[str]) -> list[int]:
        """The entry's rows that show the match. It is unfolded if none does."""

        def matching() -> list[int]:
            texts = ("".join(each.text for each in row.draw()) for row in self._block(at))
            return [row for row, text in enumerate(texts) if found.re.search(text)]

        cursor = self._place_of(self.cursor)
        if not (rows := matching()) and can_fold(self.entries[at]):
            for each in (at, self._peeked):
                self._blocks.pop(each, None)  # type: ignore[arg-type]
            self._peeked = at
            rows = matching()
        self._lay_out_around(at)
        self._arrange(cursor)
        if not rows:
            line = found.string.count("\n", 0, found.start()) + 1
            rows = [next((n for n, row in enumerate(self._block(at)) if row.line >= line), 0)]
            self._stand_in = (self._starts[at] + rows[0], found[0])
        return rows

    def row_text(self, index: int) -> str:
        (row, text), self._stand_in = self._stand_in, (-1, "")
        return text if row == index else super().row_text(index)

    # Keys

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action == "fold":
            return bool(self.entry and can_fold(self.entry))
        if action == "copy_code":
            return bool(self._code())
        return super().check_action(action, parameters)

    def on_lines_highlighted(self) -> None:
        self.refresh_bindings()

    def on_lines_selected(self) -> None:
        self.action_fold()

    def action_last(self) -> None:
        self._arrange((len(self.entries) - 1, LAST_ROW), to_end=True)

    def action_fold(self) -> None:
        at, offset = self._place_of(self.cursor)
        if not (self.entry and can_fold(self.entry)):
            return
        height = None
        if at in self._unfolded or at == self._peeked:
            self._unfolded.discard(at)
            self._peeked = None if at == self._peeked else self._peeked
            height = max(self._starts[at] - self.top, 0)
        else:
            self._unfolded.add(at)
        self._blocks.pop(at)
        if height is not None:  # back to the row that unfolds it
            offset = self._handle(at)
            height += offset
        self._arrange((at, offset), height=height)

    def _handle(self, at: int) -> int:
        rows = (row.draw() for row in self._block(at))
        return next((n for n, row in enumerate(rows) if row and "▸" in row[0].text), 0)

    def action_fold_all(self) -> None:
        place = self._place_of(self.cursor)
        tools = {at for at, entry in enumerate(self.entries) if entry.kind == "tool"}
        self._unfolded, self._peeked, self._blocks = set() if self._unfolded else tools, None, {}
        self._arrange(place)

    def action_prompt(self, step: int) -> None:
        ahead = range(self.position + step, len(self.entries) if step > 0 else -1, step)
        if (at := next((n for n in ahead if self.entries[n].kind == "user"), None)) is not None:
            self._arrange((at, int(at > 0)), height=1)

    def action_copy(self) -> None:
        self.app.copy_to_clipboard(self.chosen_text)
        self.end_range()

    def action_copy_code(self) -> None:
        self.app.copy_to_clipboard(self._code())

    def _code(self) -> str:
        """The entry's diff, or its code block that is nearest to the cursor."""
        if (
            not (entry := self.entry)
            or entry.diff
            or not ("```" in entry.text or "~~~" in entry.text)
        ):
            return entry.diff if entry else ""
        at, offset = self._place_of(self.cursor)
        here = max((row.line for row in self._block(at)[: offset + 1]), default=0) - 1
        lines = entry.text.split("\n")
        blocks = sorted(fences(lines), key=lambda block: max(block[0] - here, here - block[1]))
        for start, end, _ in blocks[:1]:
            indent = len(lines[start]) - len(lines[start].lstrip(" "))
            return "\n".join(
                each[:indent].lstrip(" ") + each[indent:] for each in lines[start + 1 : end]
            )
        return ""


def _whole(entry: Entry, *, every_part: bool = False) -> str:
    parts = (entry.text, entry.output, entry.diff, entry.tool)
    if every_part:
        return "\n".join(parts) if entry.tool else entry.text
    return "\n".join(filter(None, (entry.text, entry.diff or entry.output)))
