"""Lines of cells, made from a pane's runs or from Textual's segments, and the way back."""

from collections.abc import Iterable
from functools import lru_cache
from itertools import groupby
from sys import intern
from typing import NamedTuple
from urllib.parse import quote

from rich.cells import cell_len, split_graphemes
from rich.color import ColorSystem
from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from textual.strip import Strip

from state.types.frames import Row
from state.types.text import printable

# A widget that draws one of these characters leaves a hole, through which a pane shows.
FIRST_HOLE = "\U0010f000"


class Line(NamedTuple):
    """One entry a column in each list. A wide cell is followed by an empty string."""

    texts: list[str]
    styles: list[str]  # as in a Run

    @classmethod
    def blank(cls, width: int) -> "Line":
        return cls([" "] * width, [""] * width)

    def copy(self) -> "Line":
        return Line(self.texts[:], self.styles[:])

    def paste(self, x: int, source: "Line", start: int, end: int) -> None:
        """Put these columns of `source` at `x`. Half a wide cell, on either line, goes blank."""
        texts = self.texts
        end = min(end, len(source.texts), start + len(texts) - x)
        if end <= start:
            return
        stop = x + end - start
        if x and not texts[x]:
            texts[x - 1] = " "
        texts[x:stop], self.styles[x:stop] = source.texts[start:end], source.styles[start:end]
        if not texts[x]:
            texts[x] = " "
        if end < len(source.texts) and not source.texts[end]:
            texts[stop - 1] = " "
        if stop < len(texts) and not texts[stop]:
            texts[stop] = " "


def line_of_row(row: Row, width: int = 0) -> Line:
    """At least `width` wide."""
    texts: list[str] = []
    styles: list[str] = []
    for style, cells in row:
        texts += cells
        styles += [style] * len(cells)
    missing = width - len(texts)
    return Line(texts + [" "] * missing, styles + [""] * missing)


def line_of_segments(segments: Iterable[Segment], colours: ColorSystem) -> Line:
    texts: list[str] = []
    styles: list[str] = []
    for text, style, _ in segments:
        if text[:1] >= FIRST_HOLE and text == text[0] * len(text):
            texts += " " * len(text)
            styles += [text[0]] * len(text)
            continue
        cells = text if text.isascii() and text.isprintable() else cells_of(text)
        texts += cells
        styles += [_style_name(style, colours) if style else ""] * len(cells)
    return Line(texts, styles)


@lru_cache(1024)
def cells_of(text: str) -> tuple[str, ...]:
    text = printable(text).replace("\t", " ").replace("\n", " ")
    if text.isprintable() and all(cell_len(each) == 1 for each in set(text)):
        return tuple(map(intern, text))  # or each cell of a border would be a string of its own
    cells: list[str] = []
    for start, end, width in split_graphemes(text)[0]:
        cells += [text[start:end], *[""] * (width - 1)][:width]
    return tuple(cells)


def strip_of(line: Line) -> Strip:
    """For Textual to draw by itself, where there is no terminal."""
    runs = groupby(zip(line.styles, line.texts, strict=True), lambda cell: cell[0])
    segments = [Segment("".join(text for _, text in run), _rich_style(name)) for name, run in runs]
    return Strip(segments).adjust_cell_length(len(line.texts))


@lru_cache(4096)
def _style_name(style: Style, colours: ColorSystem) -> str:
    ink, paper = (None if c is None or c.is_default else c for c in (style.color, style.bgcolor))
    name = Strip.render_ansi(style.without_color + Style.from_color(ink, paper), colours)
    return f"{name} {quote(style.link, safe='#%&+,/:;=?@')}" if style.link else name


@lru_cache(1024)
def _rich_style(name: str) -> Style:
    spans = Text.from_ansi(f"\x1b[{name.partition(' ')[0]}m ").spans
    return spans[0].style if spans and isinstance(spans[0].style, Style) else Style()
