"""The diffs of any number of files as one scrolling page."""

import re
from bisect import bisect_right
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from itertools import accumulate, chain, groupby
from time import monotonic
from typing import ClassVar

from rich.segment import Segment
from rich.text import Text
from textual.binding import Binding, BindingType
from textual.geometry import Region
from textual.strip import Strip
from textual.timer import Timer

from state.types.diff import Comment, DiffLine, FileDiff, Part, PlacedComment
from widgets.diff_rows import FileRows, Look, Remark
from widgets.lines import Lines, Row

LEAST_COLUMNS_BESIDE = 130
# Wrapping has to measure every line before the first is drawn, so a large change starts without.
MOST_LINES_WRAPPED_UNASKED = 2000
# In a pause between keys, rows are drawn ahead, in slices too short to delay the next key.
PAUSE_SECONDS, SLICE_SECONDS = 0.03, 0.002


class DiffLines(Lines):
    """Unified, or side by side where there is room. New data keeps the reader's place."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("right_square_bracket", "hunk(1)", "next hunk", False, id="diff.next_hunk"),
        Binding("left_square_bracket", "hunk(-1)", "previous hunk", False, id="diff.previous_hunk"),
        Binding("J,right_curly_bracket", "file(1)", "next file", False, id="diff.next_file"),
        Binding(
            "K,left_curly_bracket", "file(-1)", "previous file", False, id="diff.previous_file"
        ),
        Binding("z", "fold", "fold or unfold the file", False, id="diff.fold"),
        Binding("vertical_line", "sides", "unified or side by side", False, id="diff.sides"),
        Binding("backslash", "wrap", "wrap or cut long lines", False, id="diff.wrap"),
    ]

    def __init__(self, *, empty: str = "No changes.", id: str | None = None) -> None:
        super().__init__(empty=empty, id=id)
        self.files: Sequence[FileDiff] = ()
        # What follows the cursor from here is in the same frame. `Highlighted` comes after that.
        self.moved: Callable[[], None] = lambda: None
        self._comments: Mapping[str, tuple[PlacedComment, ...]] = {}
        self._reviewed: Collection[str] = ()
        self._colour = True
        self._sections: list[FileRows] = []
        self._starts = [0]
        self._folded: dict[str, bool] = {}  # the reader's own choices
        self._beside: bool | None = None
        self._wraps: bool | None = None
        self._laid_out_for = 0  # a width
        self._drawing_ahead: Timer | None = None

    def show_files(
        self,
        files: Sequence[FileDiff],
        *,
        comments: Mapping[str, tuple[PlacedComment, ...]] | None = None,
        reviewed: Collection[str] = (),
        colour: bool = True,
    ) -> None:
        """Reviewed files are folded. `colour=False` spares a first frame the lexers' start."""
        for path in set(reviewed).symmetric_difference(self._reviewed):
            self._folded.pop(path, None)
        self.files, self._comments, self._reviewed = files, comments or {}, reviewed
        self._colour = colour
        self._lay_out()

    def _lay_out(self) -> None:
        before = self._locate(self.cursor) if self.count else None
        known = {each.file.path: each for each in self._sections}
        selected = [known[part.file.path] for part in self._selected()] if self.selecting else []
        order = list(known)
        self._laid_out_for = self.row_width
        wide = self._laid_out_for >= LEAST_COLUMNS_BESIDE
        beside = wide if self._beside is None else self._beside
        small = sum(file.length for file in self.files) <= MOST_LINES_WRAPPED_UNASKED
        wraps = small if self._wraps is None else self._wraps
        plain = Look(beside, wrap_width=self._laid_out_for * wraps)
        self._sections = [self._section(file, plain, known.get(file.path)) for file in self.files]
        self._starts = [0, *accumulate(map(len, self._sections))]
        if any(each not in self._sections for each in selected):
            self.end_range()  # it would cover other lines than those that were chosen
        cursor = self._same_place(*before, order) if before else 0
        self.show(self._starts[-1], self._draw_row, text=self._row_text, cursor=cursor)

    def _section(self, file: FileDiff, plain: Look, known: FileRows | None) -> FileRows:
        reviewed, comments = file.path in self._reviewed, self._comments.get(file.path, ())
        folded = self._folded.get(file.path, reviewed)
        width = self._laid_out_for * bool(comments)
        look = Look(plain.beside, folded, reviewed, comments, width, plain.wrap_width)
        return known if known and (known.file, known.look) == (file, look) else FileRows(file, look)

    def _same_place(self, was: FileRows, row: int, order: list[str]) -> int:
        """The same line if it is still there, else the nearest; for a file that went, the next."""
        index_of = {each.file.path: index for index, each in enumerate(self._sections)}
        if (index := index_of.get(was.file.path)) is None:
            at = order.index(was.file.path)
            others = (path for path in chain(order[at:], order[at::-1]) if path in index_of)
            return next((self._starts[index_of[path]] for path in others), 0)
        now = self._sections[index]
        line = None if now is was else _line_at(was, row)
        return self._starts[index] + (_nearest_row(now, line) if line else min(row, len(now) - 1))

    def _locate(self, row: int) -> tuple[FileRows, int]:
        index = self._index_at(row)
        return self._sections[index], row - self._starts[index]

    def _index_at(self, row: int) -> int:
        return bisect_right(self._starts, row) - 1

    def _draw_row(self, row: int) -> list[Segment]:
        section, inner = self._locate(row)
        return section.draw(inner, self.frame.row_width, self.shift, self._colour)

    def _row_text(self, row: int) -> str:
        section, inner = self._locate(row)
        return section.text(inner)

    def first_row(self, row: int) -> int:
        section, inner = self._locate(row)
        return row - inner + section.first_row(inner)

    def fit(self, row: Row) -> Strip:
        """Rows come harmless and cut to size, and are shifted without their numbers."""
        assert not isinstance(row, Text)
        return Strip(row)

    def render_line(self, y: int) -> Strip:
        """A file's title stays in the top row while its lines scroll by."""
        if y or self.top >= self.count or self.top in self.selection:
            return super().render_line(y)
        title = self._locate(self.top)[0].draw(0, self.frame.row_width)
        return self.finished([Segment(" "), *title])

    def render_lines(self, crop: Region) -> list[Strip]:
        if self._laid_out_for != self.row_width:
            self._lay_out()  # a Resize event would come only after this frame
        if self._drawing_ahead:
            self._drawing_ahead.stop()
        if self._colour and self.count > self.frame.height:
            self._draw_ahead_after(PAUSE_SECONDS, self._likely_rows())
        return super().render_lines(crop)

    def _likely_rows(self) -> Iterator[int]:
        """The screens that one key leads to. Colouring is most of what a jump would cost."""
        page, index = self.frame.height, self._index_at(self.cursor)
        files = self._starts[max(0, index - 1) : index + 2][::-1]
        for top in (self.top + page, *files, self.top - page, self.count - page, 0):
            yield from range(max(0, top), top + page)

    def _draw_ahead_after(self, seconds: float, rows: Iterator[int]) -> None:
        def draw_some() -> None:
            until = monotonic() + SLICE_SECONDS
            for row in rows:
                if row < self.count:
                    self.strip(row)
                if monotonic() > until:
                    self._draw_ahead_after(SLICE_SECONDS, rows)
                    return

        self._drawing_ahead = self.set_timer(seconds, draw_some)

    def rows_to_search(self, pattern: re.Pattern[str], start: int, step: int) -> Iterator[int]:
        if not self.count:
            return
        start %= self.count
        first, total = self._index_at(start), len(self._sections)
        for index in (each % total for each in range(first, first + step * (total + 1), step)):
            section = self._sections[index]
            whole = f"{section.file.path}\n{section.file.hunks.decode(errors='backslashreplace')}"
            if section.look.comments or pattern.search(whole):
                rows = range(self._starts[index], self._starts[index + 1])[::step]
                rows = rows[rows.index(start) :] if start in rows else rows
                yield from (row for row in rows if self.first_row(row) == row)
            start = -1

    # What is under the cursor

    @property
    def file(self) -> FileDiff | None:
        return self._locate(self.cursor)[0].file if self.count else None

    @property
    def line(self) -> DiffLine | None:
        return _line_at(*self._locate(self.cursor)) if self.count else None

    @property
    def comment(self) -> Comment | None:
        section, row = self._locate(self.cursor) if self.count else (None, 0)
        held = section.rows[row] if section and row else None
        return held.placed.comment if isinstance(held, Remark) else None

    def parts(self, *, hunk: bool) -> list[Part]:
        """The selected range; else the cursor's hunk or line, or on a title its file."""
        if self.selecting or not self.count:
            return self._selected()
        section, row = self._locate(self.cursor)
        places: Sequence[int] = _places_at(section, row)
        if not places:
            return [Part(section.file)]
        places = section.hunk_around(places[0]) if hunk else places
        return [Part(section.file, tuple(section.lines[at] for at in places))]

    def _selected(self) -> list[Part]:
        parts = []
        for index, rows in groupby(self.selection, self._index_at):
            section, start = self._sections[index], self._starts[index]
            inner = [row - start for row in rows]
            places = sorted({at for row in inner for at in section.places(row)})
            lines = (
                None if len(inner) == len(section) else tuple(section.lines[at] for at in places)
            )
            parts.append(Part(section.file, lines))
        return parts

    # Moving

    def move_to(self, index: int, *, top: bool = False) -> None:
        super().move_to(index, top=top)
        self.moved()

    def go_to_file(self, path: str) -> None:
        for index, section in enumerate(self._sections):
            if section.file.path == path:
                self.move_to(self._starts[index], top=True)

    def go_to_comment(self, comment: Comment) -> bool:
        for index, section in enumerate(self._sections):
            if any(each.comment.id == comment.id for each in section.look.comments):
                self._folded[section.file.path] = False
                self._lay_out()
                rows = enumerate(self._sections[index].rows, self._starts[index])
                remarks = ((row, each.placed) for row, each in rows if isinstance(each, Remark))
                self.move_to(next(row for row, each in remarks if each.comment.id == comment.id))
                return True
        return False

    def action_file(self, step: int) -> None:
        index = self._index_at(self.cursor) + 1 if step > 0 else self._index_at(self.cursor - 1)
        if 0 <= index < len(self._sections):
            self.move_to(self._starts[index], top=True)

    def action_hunk(self, step: int) -> None:
        for row in range(self.cursor + step, self.count if step > 0 else -1, step):
            section, inner = self._locate(row)
            if any(section.lines[at].sign == "@" for at in section.places(inner)):
                self.move_to(max(0, row - 1), top=True)
                self.move_to(row)
                return

    def action_fold(self) -> None:
        if self.count:
            section, _ = self._locate(self.cursor)
            self._folded[section.file.path] = not section.look.folded
            self._lay_out()

    def action_wrap(self) -> None:
        self._wraps, self.shift = not any(each.look.wrap_width for each in self._sections[:1]), 0
        self._lay_out()

    def action_sides(self) -> None:
        self._beside = not any(each.look.beside for each in self._sections[:1])
        self._lay_out()


def _places_at(section: FileRows, row: int) -> list[int]:
    """Those of the row, or for a comment those of the line that it is under."""
    return next(filter(None, map(section.places, range(row, 0, -1))), [])


def _line_at(section: FileRows, row: int) -> DiffLine | None:
    places = _places_at(section, row)
    return section.lines[places[-1]] if places else None


def _nearest_row(section: FileRows, wanted: DiffLine) -> int:
    """An edit leaves the old side's numbers as they were, and staging the new side's."""

    def distance(row: int, line: DiffLine) -> tuple[bool, int, int, int]:
        gaps = abs(line.old - wanted.old), abs(line.new - wanted.new)
        return (line.sign, line.text) != (wanted.sign, wanted.text), min(gaps), max(gaps), row

    rows = range(len(section))
    found = (distance(row, section.lines[at]) for row in rows for at in section.places(row))
    return min(found, default=(0,))[-1]
