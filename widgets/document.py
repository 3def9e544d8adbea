"""A Markdown file on screen. The first screenful shows at once, however long the file."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping
from functools import partial
from itertools import chain, groupby, islice
from operator import attrgetter

from rich.segment import Segment
from textual.geometry import Region
from textual.strip import Strip

from widgets.lines import Lines
from widgets.markdown_rows import MarkdownRow, code_rows, markdown_rows
from widgets.palette import WARNING

FIRST_ROWS = 200
ROWS_PER_TURN = 1500  # laid out between two turns of the event loop
WIDEST_TEXT = 120

_line = attrgetter("line")


class Document(Lines):
    """Lines of the source count from 1."""

    _source = ""
    _language = ""
    _notes: Mapping[int, str] = {}
    _laid_width = 0
    _wanted_line: int | None = None
    _rows: list[MarkdownRow] | None = None

    def load(
        self,
        text: str,
        *,
        language: str = "",
        notes: Mapping[int, str] | None = None,
        line: int | None = None,
    ) -> None:
        """Show Markdown, or code in `language`, with each of `notes` under its source line.

        The reader keeps their place unless given a `line`: pass 1 for another file.
        """
        changed = (text, language, notes or {}) != (self._source, self._language, self._notes)
        self._source, self._language, self._notes = text, language, dict(notes or {})
        if changed or line is not None:
            self._wanted_line = line or self._wanted_line
            self._lay_out()

    @property
    def source_line(self) -> int:
        """The line under the cursor."""
        return self._rows[self.cursor].line if self._rows else 1

    @property
    def source_lines(self) -> range:
        """The lines of the selected range, else of the cursor's row."""
        if not self._rows:
            return range(1, 1)
        return range(self._rows[self.selection[0]].line, self._rows[self.selection[-1]].line + 1)

    def on_resize(self) -> None:
        if self._text_width != self._laid_width:
            self._lay_out()

    def render_lines(self, crop: Region) -> list[Strip]:
        self.on_resize()  # the event comes only after a first frame, which would have no text
        return super().render_lines(crop)

    @property
    def _text_width(self) -> int:
        return min(self.row_width, WIDEST_TEXT)

    def _lay_out(self) -> None:
        self._laid_width = self._text_width
        if not self._laid_width:
            return  # hidden: a Resize comes when it is shown
        wanted, self._wanted_line = self._wanted_line, None
        line = wanted or self.source_line
        within = 0 if wanted else self.cursor - bisect_left(self._rows or [], line, key=_line)
        coming, rows = self._all_rows(), []
        for row in coming:
            rows.append(row)
            if row.line >= line:
                break
        cursor = len(rows) - 1 + within
        self._rows = rows
        self._extend(rows, coming, FIRST_ROWS, cursor)
        if wanted:
            self.end_range()
            self.move_to(cursor, top=True)

    def _extend(
        self,
        rows: list[MarkdownRow],
        coming: Iterator[MarkdownRow],
        more: int = ROWS_PER_TURN,
        cursor: int | None = None,
    ) -> None:
        if rows is not self._rows:
            return
        before = len(rows)
        rows += islice(coming, more)
        self.show(len(rows), lambda at: rows[at].draw(), cursor=cursor)
        if len(rows) == before + more:
            self.set_timer(0.001, partial(self._extend, rows, coming))

    def _all_rows(self) -> Iterator[MarkdownRow]:
        if not self._source.strip():
            return iter(())
        if self._language:
            rows = code_rows(self._source, self._laid_width, self._language)
        else:
            rows = markdown_rows(self._source, self._laid_width)
        return self._with_notes(rows) if self._notes else rows

    def _with_notes(self, rows: Iterator[MarkdownRow]) -> Iterator[MarkdownRow]:
        """A note on a line that has no row of its own goes under the next that has."""
        waiting, line = sorted(self._notes, reverse=True), 1
        for line, group in groupby(rows, _line):
            yield from group
            while waiting and waiting[-1] <= line:
                yield from self._note(waiting.pop(), line)
        yield from chain.from_iterable(self._note(each, line) for each in reversed(waiting))

    def _note(self, key: int, line: int) -> Iterator[MarkdownRow]:
        for row in markdown_rows(self._notes[key], self._laid_width - 4):
            segments = Segment.apply_style([Segment("  ┃ "), *row.draw()], WARNING)
            yield MarkdownRow(line, list(segments).copy)

    def action_copy(self) -> None:
        """Copy the source, which pastes better than what is drawn."""
        chosen = self.source_lines
        lines = self._source.split("\n")[chosen.start - 1 : chosen.stop - 1]
        self.app.copy_to_clipboard("\n".join(lines))
        self.end_range()
