"""A few rows of styled text that are drawn whole, with parts that can be clicked."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from rich.cells import cell_len, set_cell_size
from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.color import TRANSPARENT
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from state.types.text import printable
from widgets.palette import MUTED, PLAIN


class Span(NamedTuple):
    text: str
    style: Style = PLAIN
    click: Callable[[], object] | None = None


Row = Sequence[Span]


def width_of(row: Iterable[Span]) -> int:
    return sum(cell_len(span.text) for span in row)


def shortened(text: str, width: int) -> str:
    if cell_len(text) <= width:
        return text
    return set_cell_size(text, width - 1) + "…" if width > 0 else ""


def clipped(row: Row, width: int) -> list[Span]:
    """`row`, ending in an ellipsis where it is wider than `width`."""
    if width_of(row) <= width:
        return list(row)
    kept: list[Span] = []
    for span in row:
        if cell_len(span.text) >= width:
            return [*kept, span._replace(text=shortened(span.text + " ", width))]
        kept.append(span)
        width -= cell_len(span.text)
    return kept


def spread(left: Row, right: Row, width: int) -> list[Span]:
    """`left` and `right` at the two ends of a row. The left gives way."""
    left = clipped(left, width - width_of(right))
    return [*left, Span(" " * (width - width_of(left) - width_of(right))), *right]


def tinted(row: Row, tint: Style, width: int = 0) -> list[Span]:
    padded = [*row, Span(" " * (width - width_of(row)))]
    return [span._replace(style=span.style + tint) for span in padded]


def clickable(row: Row, click: Callable[[], object]) -> list[Span]:
    return [span._replace(click=click) for span in row]


def painted_lines(widget: Widget, crop: Region) -> list[Strip]:
    """For `render_lines`. With no border or padding to add, Textual's own way is only slower."""
    if any(widget.styles.gutter):
        return Widget.render_lines(widget, crop)
    strips = [widget.render_line(y).crop(*crop.column_span) for y in crop.line_range]
    for paint in widget.get_line_filters():
        strips = [strip.apply_filter(paint, TRANSPARENT) for strip in strips]
    return strips


class Board(Widget):
    """Subclasses give `rows`, and call `redraw` when those may have changed."""

    ALLOW_SELECT = False

    _drawn: Sequence[Row] = ()
    _drawn_for: tuple[int, int] | None = None
    _strips: dict[int, Strip]

    def rows(self, width: int) -> Sequence[Row]:
        raise NotImplementedError

    def redraw(self) -> None:
        """Repaint, unless nothing would change."""
        if self._drawn_for is None or self.rows(self._drawn_for[0]) != self._drawn:
            self._drawn_for = None
            self.refresh(layout=bool(self.styles.height and self.styles.height.is_auto))

    def get_content_height(self, container: object, viewport: object, width: int) -> int:
        return len(self.rows(width))

    def render_lines(self, crop: Region) -> list[Strip]:
        return painted_lines(self, crop)

    def render_line(self, y: int) -> Strip:
        size = self.size
        if self._drawn_for != size:
            self._drawn, self._drawn_for = self.rows(size.width), size
            self._strips = {}
        if y not in self._strips:
            row = self._drawn[y] if y < len(self._drawn) else ()
            segments = [Segment(printable(span.text), span.style) for span in row]
            self._strips[y] = Strip(segments).adjust_cell_length(size.width, PLAIN)
        return self._strips[y]

    def span_at(self, event: events.MouseEvent) -> Span | None:
        offset = event.get_content_offset(self)
        if offset is None or offset.y >= len(self._drawn):
            return None
        column = offset.x
        for span in self._drawn[offset.y]:
            column -= cell_len(span.text)
            if column < 0:
                return span
        return None

    def on_click(self, event: events.Click) -> None:
        if (span := self.span_at(event)) and span.click:
            event.stop()
            self.app.call_later(span.click)


class Seam(Board):
    """A thin upright line between two parts of the screen."""

    DEFAULT_CSS = "Seam { width: 1; height: 1fr; }"

    def rows(self, width: int) -> Sequence[Row]:
        return [[Span("│", MUTED)]] * self.size.height
