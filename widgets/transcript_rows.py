"""One entry of a transcript as rows."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from rich.segment import Segment
from rich.style import Style

from state.types.diff import parse_patch
from state.types.sessions import Entry
from state.types.text import MARKER, counted, one_line
from widgets import palette
from widgets.board import Span, spread
from widgets.diff_rows import FileRows, line_counts
from widgets.markdown_rows import MarkdownRow, code_rows, markdown_rows

FOLDED_CHARACTERS = 30_000
UNFOLDED_CHARACTERS = 1_000_000
FOLDED_DIFF_ROWS = 24


class EntryRow(NamedTuple):
    draw: Callable[[], list[Segment]]
    line: int = 0  # of the entry's text, from 1; 0 for a row that shows none of it


BLANK = EntryRow(list)


def can_fold(entry: Entry) -> bool:
    if entry.kind == "compaction":
        return bool(entry.text)
    return entry.kind == "tool" or len(entry.text) > FOLDED_CHARACTERS


def entry_rows(
    entry: Entry, before: Entry | None, agent: str, width: int, unfolded: bool
) -> Iterator[EntryRow]:
    if before and not (entry.kind == before.kind == "tool" and not before.diff):
        yield BLANK
    if entry.kind == "compaction":
        yield from _compaction(entry, width, unfolded)
        return
    if entry.kind == "user":
        yield _heading("You", palette.HEADING, entry.at)
    elif before is None or before.kind in ("user", "compaction"):
        yield _heading(agent, palette.SPECIAL + palette.STRONG, entry.at)
    if entry.kind == "tool":
        yield from _tool(entry, width, unfolded)
    elif entry.kind == "error":
        rows = code_rows(f"✗ {entry.text[:FOLDED_CHARACTERS]}", width, "")
        yield from (EntryRow(partial(_inked, row, palette.BAD), row.line) for row in rows)
    else:
        yield from _message(entry, width, unfolded)


def _fixed(spans: list[Span]) -> EntryRow:
    return EntryRow(lambda: [Segment(span.text, span.style) for span in spans])


def _inked(row: MarkdownRow, style: Style) -> list[Segment]:
    return list(Segment.apply_style(row.draw(), style))


def _behind(margin: Segment, draw: Callable[[], list[Segment]]) -> list[Segment]:
    return [margin, *draw()]


def _heading(name: str, style: Style, at: float) -> EntryRow:
    when = time.strftime("  %d %b %H:%M", time.localtime(at)) if at else ""
    return _fixed([Span(name, style), Span(when, palette.MUTED)])


def _message(entry: Entry, width: int, unfolded: bool) -> Iterator[EntryRow]:
    limit = UNFOLDED_CHARACTERS if unfolded else FOLDED_CHARACTERS
    margin = Segment("│ ", palette.ACCENT) if entry.kind == "user" else Segment("")
    for row in markdown_rows(MARKER.sub("", entry.text[:limit]), width - len(margin.text)):
        yield EntryRow(partial(_behind, margin, row.draw), row.line)
    if (rest := len(entry.text) - limit) > 0:
        note = f"… {rest:,} more characters, which a copy includes" if unfolded else "▸ more"
        yield _fixed([Span(note, palette.MUTED)])


def _compaction(entry: Entry, width: int, unfolded: bool) -> Iterator[EntryRow]:
    sign = "" if not entry.text else "▾ " if unfolded else "▸ "
    yield _fixed([Span(f" {sign}compacted ".center(width, "─"), palette.MUTED)])
    if unfolded:
        yield from _message(entry, width, unfolded)


def _tool(entry: Entry, width: int, unfolded: bool) -> Iterator[EntryRow]:
    files = parse_patch(entry.diff) if entry.diff else []
    left = [
        Span("▾ " if unfolded else "▸ ", palette.MUTED),
        Span(one_line(entry.tool), palette.KEY),
    ]
    left.append(Span(f" {one_line(entry.text)}"))
    right = line_counts(sum(each.added for each in files), sum(each.removed for each in files))
    if entry.failed:
        right.append(Span(" ✗ failed", palette.BAD))
    elif entry.child:
        right.append(Span(" subagent", palette.SPECIAL))
    elif entry.output.strip() and not files:
        lines = entry.output.strip("\n").count("\n") + 1
        right.append(Span(f" {counted(lines, 'line')}", palette.MUTED))
    yield _fixed(spread(left, right, width))
    for file in files:
        rows = FileRows(file)
        shown = len(rows) if unfolded else min(len(rows), FOLDED_DIFF_ROWS)
        naming = [0] if len(files) > 1 or file.path not in entry.text else []
        for row in (*naming, *range(2, shown)):  # row 1 is the rule above the first hunk
            yield EntryRow(partial(_behind, Segment("  "), partial(rows.draw, row, width - 2)))
        if shown < len(rows):
            yield _fixed([Span(f"  ▸ {counted(len(rows) - shown, 'more line')}", palette.MUTED)])
    if unfolded:
        is_cut = len(entry.text) > width // 2
        text = "\n\n".join(filter(None, [entry.text * is_cut, entry.output])) or "No output."
        margin = Segment("  │ ", palette.MUTED)
        yield from (
            EntryRow(partial(_behind, margin, r.draw)) for r in code_rows(text, width - 4, "")
        )
