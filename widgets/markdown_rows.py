"""Markdown as rows of a given width. Rows are made as they are asked for, and drawn later still."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import zip_longest
from typing import NamedTuple

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style

from state.types.markdown import fences, front_matter_end, heading
from state.types.text import printable
from widgets.highlight import Highlighter
from widgets.markdown_inline import breaks, cut, plain, styled
from widgets.palette import ACCENT, BAD, GOOD, HEADING, MUTED, PLAIN, STRONG, SURFACE, WARNING

# Lines up to this long may have been wrapped by their writer, and are joined if they overflow.
HARD_WRAP = 120
TABLE_ROWS_MEASURED = 200
NARROWEST_COLUMN = 4

# An item that starts with a mark of its own needs no bullet.
_STATE_INKS = {"✓ ": GOOD, "✗ ": BAD, "● ": ACCENT, "! ": WARNING, "○ ": MUTED}
_QUOTE = re.compile(r" {0,3}(?:> ?){1,8}")
_ITEM = re.compile(r"( *)(?:([-*+])|(\d{1,9}[.)])) +(?:\[([ xX])\](?: +|$))?")
_RULE = re.compile(r" {0,3}([-*_])(?: *\1){2,} *$")
_TABLE_RULE = re.compile(r"[ |:]*-[-|: ]*$")
_CELL_BORDER = re.compile(r"(?<!\\)\|")
_CONTINUES = re.compile(r" *(?!\*\*|```|~~~)[^\s#>|<=-]")
_COMMENT = re.compile(r"<!-- wipdeck \S+ -->$")
_HEADINGS = {1: HEADING + Style(underline=True), 2: HEADING}
_QUOTED = Style(italic=True)


class MarkdownRow(NamedTuple):
    line: int  # of the source, from 1
    draw: Callable[[], list[Segment]]


def markdown_rows(text: str, width: int) -> Iterator[MarkdownRow]:
    """The rows that show `text`, none wider than `width`."""
    lines, width = _lines(text), max(width, 8)
    position = front_matter_end(lines)
    yield from _front_matter(lines[:position], width)
    blocks = {position + start: (position + end, i) for start, end, i in fences(lines[position:])}
    while position < len(lines):
        if position in blocks:
            end, info = blocks[position]
            yield from _fenced(lines, position, end, info, width)
            position = end + 1
        elif (end := _table_end(lines, position, width)) > position:
            yield from _table(lines, position, end, width)
            position = end
        else:
            end = _paragraph_end(lines, position, width)
            yield from _prose(lines[position:end], position + 1, width)
            position = end


def code_rows(text: str, width: int, language: str) -> Iterator[MarkdownRow]:
    """The rows of a file that is not Markdown."""
    return _code(_lines(text), 1, max(width, 8), language, _bare)


def _lines(text: str) -> list[str]:
    lines = text.replace("\r\n", "\n").rstrip("\n").split("\n")
    return [line if line.isprintable() else printable(line).expandtabs(4) for line in lines]


def _wrapped(
    segments: list[Segment],
    line: int,
    width: int,
    first: Sequence[Segment] = (),
    rest: Sequence[Segment] = (),
) -> Iterator[MarkdownRow]:
    """`first` goes before the first row, and `rest`, as wide, before the others."""
    text, before, counted = plain(segments), first, 0
    for start, end in breaks(text.replace("\n", " "), width - cell_len(plain(first))):
        line, counted = line + text.count("\n", counted, start), start
        yield MarkdownRow(line, partial(_part, before, segments, start, end))
        before = rest


def _part(before: Sequence[Segment], whole: list[Segment], start: int, end: int) -> list[Segment]:
    return [*before, *cut(whole, start, end)]


def _front_matter(lines: list[str], width: int) -> Iterator[MarkdownRow]:
    for number, line in enumerate(lines[:-1], 1):
        if line.strip() not in ("", "---"):
            key, colon, value = line.partition(":")
            segments = [Segment(key + colon, MUTED), Segment(value, MUTED + _QUOTED)]
            yield from _wrapped(segments, number, width)


def _paragraph_end(lines: list[str], start: int, width: int) -> int:
    end = start + 1
    if width < len(lines[start]) and not lines[start].lstrip().startswith(("#", ">")):
        while (
            end < min(len(lines), start + 50)
            and HARD_WRAP // 2 <= len(lines[end - 1]) <= HARD_WRAP
            and _CONTINUES.match(lines[end])
            and not _ITEM.match(lines[end])
        ):
            end += 1
    return end


def _prose(lines: list[str], number: int, width: int) -> Iterator[MarkdownRow]:
    text = "\n".join([lines[0].rstrip(), *(line.strip() for line in lines[1:])])
    if not text:
        yield MarkdownRow(number, list)
    elif _RULE.match(text):
        yield MarkdownRow(number, lambda: [Segment("─" * width, MUTED)])
    elif (title := heading(text))[0]:
        yield from _wrapped(styled(title[1], _HEADINGS.get(title[0], STRONG)), number, width)
    elif not _COMMENT.match(text):
        text, style, first, rest = _margin(text, width)
        yield from _wrapped(styled(text, style), number, width, first, rest)


def _margin(text: str, width: int) -> tuple[str, Style, list[Segment], list[Segment]]:
    """The text less its quote and list marks, its style, and what stands for those marks."""
    style, bars = PLAIN, []
    if quote := _QUOTE.match(text):
        text, style = text[quote.end() :], _QUOTED
        bars = [Segment("▎ " * min(quote[0].count(">"), width // 8), MUTED)]
    marker = Segment("")
    if item := _ITEM.match(text):
        marker = _marker(item, width)
        style += MUTED if item[4] in ("x", "X") else PLAIN
    body = text[item.end() :] if item else text.lstrip(" ")
    if item and item[2] and item[4] is None and (ink := _STATE_INKS.get(body[:2])):
        marker, body = Segment(body[:2], ink), body[2:]
    indent = " " * min(len(text) - len(text.lstrip(" ")), width // 4)
    first = [*bars, Segment(indent), marker]
    return body, style, first, [*bars, Segment(indent + " " * len(marker.text))]


def _marker(item: re.Match[str], width: int) -> Segment:
    number = f"{item[3]} " if item[3] else ""
    if item[4] is None:
        text, style = number or ("◦ " if item[1] else "• "), ACCENT
    else:
        text, style = (f"{number}☐ ", ACCENT) if item[4] == " " else (f"{number}✓ ", GOOD)
    return Segment(text[-max(2, width // 4) :], style)


def _fenced(lines: list[str], start: int, end: int, info: str, width: int) -> Iterator[MarkdownRow]:
    indent = len(lines[start]) - len(lines[start].lstrip(" "))
    code = [line[:indent].lstrip(" ") + line[indent:] for line in lines[start + 1 : end]]
    margin = " " * min(indent, width // 4)
    room = width - len(margin) - 2

    def framed(segments: list[Segment]) -> list[Segment]:
        padding = Segment(" " * (room + 1 - cell_len(plain(segments))))
        return [Segment(margin), *Segment.apply_style([Segment(" "), *segments, padding], SURFACE)]

    return _code(code, start + 2, room, info.partition(" ")[0], framed)


def _bare(segments: list[Segment]) -> list[Segment]:
    return segments


def _code(
    lines: list[str],
    number: int,
    width: int,
    language: str,
    frame: Callable[[list[Segment]], list[Segment]],
) -> Iterator[MarkdownRow]:
    coloured = Highlighter(lines, language)

    def draw(index: int, start: int, end: int) -> list[Segment]:
        return frame(cut(coloured[index], start, end))

    for index, line in enumerate(lines):
        for start, end in breaks(line, width):
            yield MarkdownRow(number + index, partial(draw, index, start, end))


def _cells(line: str) -> list[str]:
    return [cell.strip() for cell in _CELL_BORDER.split(line.strip().strip("|"))]


def _table_end(lines: list[str], start: int, width: int) -> int:
    """Where the table that starts here ends; `start` if none does, or if it cannot fit."""
    if "|" not in lines[start] or start + 1 == len(lines) or "|" not in lines[start + 1]:
        return start
    fits = len(_cells(lines[start])) * (NARROWEST_COLUMN + 2) - 2 <= width
    if not (fits and _TABLE_RULE.match(lines[start + 1])):
        return start
    return next((n for n in range(start + 2, len(lines)) if "|" not in lines[n]), len(lines))


def _table(lines: list[str], start: int, end: int, width: int) -> Iterator[MarkdownRow]:
    columns = len(_cells(lines[start]))
    rules = [*_cells(lines[start + 1]), *[""] * columns]
    to_right = [rule.endswith(":") and not rule.startswith(":") for rule in rules]

    def cells(number: int) -> list[list[Segment]]:
        found = [*_cells(lines[number]), *[""] * columns]
        # Surplus cells join the last, so that nothing is hidden.
        found[columns - 1 :] = [" | ".join(filter(None, found[columns - 1 :]))]
        return [styled(cell, STRONG if number == start else PLAIN) for cell in found]

    measured = [start, *range(start + 2, min(end, start + TABLE_ROWS_MEASURED))]
    sizes = ([cell_len(plain(cell)) for cell in cells(number)] for number in measured)
    widths = _shared([max(2, *column) for column in zip(*sizes, strict=True)], width)
    for number in range(start, end):
        if number == start + 1:
            rule = "  ".join("─" * each for each in widths)
            yield MarkdownRow(number + 1, partial(_bare, [Segment(rule, MUTED)]))
            continue
        parts = [
            [cut(cell, *span) for span in breaks(plain(cell), room)]
            for cell, room in zip(cells(number), widths, strict=True)
        ]
        for row in zip_longest(*parts, fillvalue=()):
            yield MarkdownRow(number + 1, partial(_table_row, row, widths, to_right))


def _shared(wanted: list[int], width: int) -> list[int]:
    """Narrow columns get what they want, and the wide ones share the rest."""
    widths, room = wanted[:], width - 2 * (len(wanted) - 1)
    for served, column in enumerate(sorted(range(len(wanted)), key=wanted.__getitem__)):
        widths[column] = min(wanted[column], room // (len(wanted) - served))
        room -= widths[column]
    return widths


def _table_row(
    cells: Sequence[Sequence[Segment]], widths: list[int], to_right: list[bool]
) -> list[Segment]:
    made: list[Segment] = []
    for cell, width, right in zip(cells, widths, to_right, strict=False):
        padding = Segment(" " * (width - cell_len(plain(cell))))
        made += [padding, *cell, Segment("  ")] if right else [*cell, padding, Segment("  ")]
    return made[:-1]
