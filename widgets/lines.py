"""The one scrollable view behind every list, document and diff. It draws only visible rows."""

import re
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import ClassVar, NamedTuple

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from textual import events
from textual.binding import Binding, BindingType
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

from state.types.text import counted, one_line, printable
from widgets import palette
from widgets.board import painted_lines

# One line. Control characters in it are drawn as their pictures, and nothing is read as markup.
Row = Text | Sequence[Segment]

CURSOR_MARGIN = 2
SIDEWAYS_STEP = 16
CACHED_ROWS = 1000
TAB_SIZE = 4
_ABOVE_CURSOR = (palette.ADDED_WORD.bgcolor, palette.REMOVED_WORD.bgcolor)


class Frame(NamedTuple):
    """The widget as it is being drawn."""

    width: int = 0
    height: int = 0
    row_width: int = 0
    style: Style = palette.PLAIN


class Lines(ScrollView, can_focus=True, inherit_bindings=False):
    """Rows with a cursor, or with `cursor=False` a page that only scrolls.

    With `follow`, a reader who is at the end stays there as rows are added.
    """

    ALLOW_SELECT = False
    DEFAULT_CSS = """
    Lines {
        overflow: hidden auto;
        scrollbar-size-vertical: 1;
        scrollbar-gutter: stable;
    }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("j,down", "move(1)", "down", id="lines.down", show=False),
        Binding("k,up", "move(-1)", "up", id="lines.up", show=False),
        Binding("ctrl+d", "page(0.5)", "half a page down", id="lines.half_down", show=False),
        Binding("ctrl+u", "page(-0.5)", "half a page up", id="lines.half_up", show=False),
        Binding("pagedown,ctrl+f", "page(1)", "page down", id="lines.page_down", show=False),
        Binding("pageup,ctrl+b", "page(-1)", "page up", id="lines.page_up", show=False),
        Binding("g,home", "first", "top", id="lines.first", show=False),
        Binding("G,end", "last", "bottom", id="lines.last", show=False),
        Binding("L,shift+right", "sideways(1)", "scroll right", id="lines.right", show=False),
        Binding("H,shift+left", "sideways(-1)", "scroll left", id="lines.left", show=False),
        Binding("enter", "select", "open", id="lines.select", show=False),
        Binding("v", "range", "select a range", id="lines.range", show=False),
        Binding("y", "copy", "copy", id="lines.copy", show=False),
        Binding("slash", "search", "search", id="lines.search", show=False),
        Binding("n", "match(1)", "next match", id="lines.next_match", show=False),
        Binding("N", "match(-1)", "previous match", id="lines.previous_match", show=False),
        Binding("escape", "clear", "end the search or range", id="lines.clear", show=False),
    ]

    @dataclass
    class RowMessage(Message):
        lines: "Lines"
        index: int

        @property
        def control(self) -> "Lines":
            return self.lines

    class Highlighted(RowMessage):
        """The cursor is on another row."""

    class Selected(RowMessage):
        """Enter, or a double click."""

    class Clicked(RowMessage):
        """A single click, after the cursor has moved there."""

    def __init__(
        self,
        *,
        empty: str = "",
        cursor: bool = True,
        follow: bool = False,
        id: str | None = None,
        classes: str | None = None,
    ) -> None:
        super().__init__(id=id, classes=classes)
        self.empty = empty  # shown while there are no rows
        self.count = 0
        self.cursor = 0
        self.shift = 0  # columns scrolled off to the left
        self.frame = Frame()
        self._has_cursor, self._follow = cursor, follow
        self._draw: Callable[[int], Row] = lambda _: ()
        self._text_of: Callable[[int], str] | None = None
        self._key_of: Callable[[int], Hashable] | None = None
        self._cursor_key: Hashable = None
        self._range_start: int | None = None
        self._pressed: int | None = None
        self._strips: dict[int, Strip] = {}
        self._notice: list[Text] = []  # `empty`, wrapped
        self._sought = ""
        self._typing_from: int | None = None
        self._not_found = False

    def show(
        self,
        count: int,
        draw: Callable[[int], Row],
        *,
        key: Callable[[int], Hashable] | None = None,
        text: Callable[[int], str] | None = None,
        cursor: int | None = None,
    ) -> None:
        """Replace the rows with `count` that `draw` makes when they come into view.

        The cursor goes to `cursor`, else to the nearest row with the same `key`, and keeps its
        height on the screen. `text` gives a row to search and copy, if cheaper than drawing it.
        """
        before, before_key = self.cursor if self.count else None, self._cursor_key
        at_end = self._follow and self._at_end()
        self.count, self._draw, self._key_of, self._text_of = count, draw, key, text
        self.virtual_size = Size(0, count)
        if cursor is None:
            cursor = count - 1 if at_end else self._find_key(before_key)
        moved = self._clamp(cursor) - self.cursor
        if self._range_start is not None:
            self._range_start = self._clamp(self._range_start + moved)
        self._set_top(count if at_end else self.top + moved)
        self._place(cursor)
        self.redraw()
        if count and (before != self.cursor or before_key != self._cursor_key):
            self.post_message(self.Highlighted(self, self.cursor))

    def redraw(self) -> None:
        """Ask for the visible rows again."""
        self._strips.clear()
        self.refresh()

    @property
    def top(self) -> int:
        return self.scroll_offset.y

    @property
    def row_width(self) -> int:
        """The cells that a row can fill. It changes only with a Resize event."""
        return max(0, self.size.width - self.styles.scrollbar_size_vertical - self._has_cursor)

    @property
    def selection(self) -> range:
        """The selected range of rows, else the cursor's row."""
        start = self.cursor if self._range_start is None else self._range_start
        return range(min(start, self.cursor), min(max(start, self.cursor) + 1, self.count))

    @property
    def selecting(self) -> bool:
        return self._range_start is not None

    def end_range(self) -> None:
        self._range_start = None
        self.refresh()

    def row_text(self, index: int) -> str:
        if self._text_of:
            return self._text_of(index)
        row = self._draw(index)
        return row.plain if isinstance(row, Text) else "".join(each.text for each in row)

    def first_row(self, row: int) -> int:  # of a line that takes several
        return row

    def move_to(self, index: int, *, top: bool = False) -> None:
        """Put the cursor on a row and bring it into view, at the top if asked."""
        before, index = self.cursor, self._clamp(index)
        if top:
            self._set_top(index)
        elif not self.top - 1 <= index <= self.top + self._page:
            self._set_top(index - self._page // 3)
        else:
            margin = min(CURSOR_MARGIN, (self._page - 1) // 2)
            self._set_top(max(min(self.top, index - margin), index + margin + 1 - self._page))
        self._go(before, index)

    def _go(self, before: int, index: int) -> None:
        self._place(index)
        if self.cursor != before:
            if self.selecting:
                self.refresh()
            self._refresh_row(before)
            self._refresh_row(self.cursor)
            self.post_message(self.Highlighted(self, self.cursor))

    def _refresh_row(self, index: int) -> None:
        if self.top <= index < self.top + self.size.height:
            self.refresh_line(index)

    def _place(self, index: int) -> None:
        self.cursor = self._clamp(index)
        # Taken now, since the rows' source may have changed by the time that they are replaced.
        self._cursor_key = self._key_of(self.cursor) if self._key_of and self.count else None

    def _clamp(self, index: int) -> int:
        return max(0, min(index, self.count - 1))

    def _set_top(self, row: int) -> None:
        self.scroll_target_y = self.scroll_y = max(0, min(row, self.count - self.size.height))

    @property
    def _page(self) -> int:
        return max(1, self.size.height)

    def _at_end(self) -> bool:
        if self._has_cursor and self.cursor < self.count - 1:
            return False
        return self.top + self._page >= self.count

    def _find_key(self, key: Hashable) -> int:
        if self._key_of is None or key is None:
            return self.cursor
        return next((row for row in self._outwards() if self._key_of(row) == key), self.cursor)

    def _outwards(self) -> Iterator[int]:
        start = self._clamp(self.cursor)
        for distance in range(self.count):
            yield from (
                row for row in (start + distance, start - distance - 1) if 0 <= row < self.count
            )

    def on_resize(self) -> None:
        self._strips.clear()
        if self._follow and self.cursor >= self.count - 1:
            self._set_top(self.count)
        elif self._has_cursor and not self.top <= self.cursor < self.top + self._page:
            self._set_top(self.cursor - self._page // 3)
        elif self.top > self.count - self._page:
            self._set_top(self.top)

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        if not self._has_cursor and not self.top <= self.cursor < self.top + self._page:
            self._place(self.top)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        """Keys with nothing to act on are left to the view around."""
        if action == "match":
            return bool(self._sought)
        if action == "clear":
            return bool(self._sought) or self.selecting
        if action in ("select", "range", "copy"):
            return self._has_cursor and self.count > 0
        return True

    def action_move(self, rows: int) -> None:
        if self._has_cursor:
            self.move_to(self.cursor + rows)
        else:
            self._set_top(self.top + rows)
            self._place(self.top)

    def action_page(self, pages: float) -> None:
        rows = round(pages * max(2, self._page - 1))
        self._set_top(self.top + rows)
        self.move_to(self.cursor + rows) if self._has_cursor else self._place(self.top)

    def action_first(self) -> None:
        self.move_to(0)

    def action_last(self) -> None:
        self.move_to(self.count - 1)

    def action_sideways(self, steps: int) -> None:
        self.shift = max(0, self.shift + steps * SIDEWAYS_STEP)
        self.redraw()

    def action_select(self) -> None:
        self.post_message(self.Selected(self, self.cursor))

    def action_range(self) -> None:
        self._range_start = None if self.selecting else self.cursor
        self.refresh()

    def action_copy(self) -> None:
        rows = dict.fromkeys(map(self.first_row, self.selection))
        self.app.copy_to_clipboard("\n".join(map(self.row_text, rows)))
        self.notify(f"Copied {counted(len(rows), 'line')}", timeout=2)
        self.end_range()

    def action_clear(self) -> None:
        if self.selecting:
            self.end_range()
        else:
            self._seek("", self.cursor)

    def action_search(self) -> None:
        self._typing_from = self.cursor
        self._seek("", self.cursor)

    def action_match(self, step: int) -> None:
        self._seek(self._sought, self.cursor + step, step)

    def search(self, text: str) -> None:
        """Mark `text` everywhere and go to its next row. Lower case matches either case."""
        self._seek(text, self.cursor)

    def _seek(self, sought: str, start: int, step: int = 1) -> None:
        self._sought, self._not_found = sought, False
        if sought:
            pattern = self._pattern()
            rows = self.rows_to_search(pattern, start, step)
            found = next((row for row in rows if pattern.search(self.row_text(row))), None)
            self._not_found = found is None
            if found is not None:
                self.move_to(found)
        self.redraw()

    def rows_to_search(self, pattern: re.Pattern[str], start: int, step: int) -> Iterator[int]:
        """Once around from `start`. A subclass may leave out rows that cannot match."""
        return (row % self.count for row in range(start, start + step * self.count, step))

    def _pattern(self) -> re.Pattern[str]:
        return re.compile(re.escape(self._sought), re.I if self._sought.islower() else 0)

    def on_key(self, event: events.Key) -> None:
        if self._typing_from is not None:
            self._type(event, self._typing_from)
        elif event.is_printable and self._opens_search(event.key):
            # Its binding would run only after the keys typed right behind it had gone elsewhere.
            self.action_search()
        else:
            return
        event.stop().prevent_default()

    def _opens_search(self, key: str) -> bool:
        active = self.screen.active_bindings.get(key)
        return bool(active and active.node is self and active.binding.action == "search")

    def _type(self, event: events.Key, origin: int) -> None:
        if event.key == "enter":
            self._typing_from = None
            self.refresh()
        elif event.key in ("escape", "ctrl+c") or (event.key == "backspace" and not self._sought):
            self._typing_from = None
            self._seek("", origin)
            self.move_to(origin)
        elif event.key in ("backspace", "ctrl+u"):
            self._seek(self._sought[:-1] if event.key == "backspace" else "", origin)
        elif event.is_printable and event.character:
            self._extend_search(event.character, origin)

    def _extend_search(self, text: str, origin: int) -> None:
        if self._not_found:  # nor can anything longer be
            self._sought += text
            self.refresh()
        else:
            self._seek(self._sought + text, self.cursor if self._sought else origin)

    def on_paste(self, event: events.Paste) -> None:
        if self._typing_from is not None:
            event.stop()
            self._extend_search(one_line(event.text), self._typing_from)

    def on_blur(self) -> None:
        self._typing_from = None

    def on_mouse_down(self, event: events.MouseDown) -> None:
        row = self._row_at(event)
        if self._has_cursor and event.button == 1 and row is not None:
            self._pressed = row
            self._range_start = self.cursor if event.shift else None
            self._go(self.cursor, row)
            self.refresh()

    def on_mouse_move(self, event: events.MouseMove) -> None:
        row = self._row_at(event)
        if event.button != 1:
            self._pressed = None
        elif self._pressed is not None and row is not None and row != self.cursor:
            self._range_start = self._pressed
            self.move_to(row)

    def on_click(self, event: events.Click) -> None:
        if (row := self._row_at(event)) is not None and not self.selecting:
            self.post_message((self.Selected if event.chain == 2 else self.Clicked)(self, row))

    def _row_at(self, event: events.MouseEvent) -> int | None:
        offset = event.get_content_offset(self)
        return self.top + offset.y if offset and self.top + offset.y < self.count else None

    def render_lines(self, crop: Region) -> list[Strip]:
        # Each of these is slow to ask Textual for, so they are asked for once a frame.
        frame = Frame(self.size.width, self.size.height, self.row_width, self.rich_style)
        if frame != self.frame:
            self.frame = frame
            self._strips.clear()
        if not self.count:
            self._notice = list(Text(self.empty).wrap(self.app.console, max(1, frame.width - 2)))
        return painted_lines(self, crop)

    def render_line(self, y: int) -> Strip:
        index, frame = self.top + y, self.frame
        if y == frame.height - 1 and (self._typing_from is not None or self._not_found):
            return self.finished(self._search_line())
        if not self.count:
            text = printable(self._notice[y].plain) if y < len(self._notice) else ""
            return self.finished([Segment(f" {text}", palette.MUTED)])
        if index >= self.count:
            return Strip.blank(frame.width, frame.style)
        if self._has_cursor and index in self.selection:
            return self.finished(self._with_cursor(index, self._fitted(index)))
        return self.strip(index)

    def strip(self, index: int) -> Strip:
        """A row away from the cursor, which is kept once it has been drawn."""
        if (strip := self._strips.get(index)) is None:
            if len(self._strips) >= CACHED_ROWS:
                self._strips.clear()
            margin = [Segment(" ")] * self._has_cursor
            strip = self._strips[index] = self.finished([*margin, *self._fitted(index)])
        return strip

    def finished(self, row: Iterable[Segment]) -> Strip:
        width, base = self.frame.width, self.frame.style
        styled = [Segment(text, base + style) for text, style, _ in row]
        return Strip(Segment.adjust_line_length(styled, width, base), width)

    def _search_line(self) -> Strip:
        caret = " " if self._typing_from is not None else ""
        return Strip(
            [
                Segment(f"/{self._sought}"),
                Segment(caret, Style(reverse=True)),
                Segment("  not found" * self._not_found, palette.BAD),
            ]
        )

    def _with_cursor(self, index: int, strip: Strip) -> Strip:
        tint = palette.CURSOR if index == self.cursor else palette.SELECTED
        tint = tint if self.has_focus else palette.CURSOR_BLURRED
        marker = Segment("▌", palette.ACCENT if self.has_focus else palette.MUTED)
        return Strip(
            Segment(
                text, style if style and style.bgcolor in _ABOVE_CURSOR else (style or tint) + tint
            )
            for text, style, _ in (marker, *strip.adjust_cell_length(self.frame.row_width, tint))
        )

    def _fitted(self, index: int) -> Strip:
        return self._mark_matches(self.fit(self._draw(index)))

    def fit(self, row: Row) -> Strip:
        """The part of a row that is in view."""
        end = self.shift + self.frame.row_width
        return Strip(self.segments(row, end)).crop(self.shift, end)

    def segments(self, row: Row, width: int) -> list[Segment]:
        """A row made harmless, with tabs expanded, and cut soon after `width` cells."""
        if isinstance(row, Text):
            text = row[: 2 * width] if len(row) > 2 * width else row
            base = self.app.console.get_style(row.style)
            row = list(Segment.apply_style(text.render(self.app.console), base))
        made, column = [], 0
        for piece, style, _ in row:
            piece = printable(piece[: 2 * width]).replace("\n", "␊")
            if "\t" in piece:
                indent = column % TAB_SIZE
                piece = (" " * indent + piece).expandtabs(TAB_SIZE)[indent:]
            made.append(Segment(piece, style or Style.null()))
            if (column := column + cell_len(piece)) >= width:
                break
        return made

    def _mark_matches(self, strip: Strip) -> Strip:
        if not self._sought:
            return strip
        text = strip.text
        spans = chain.from_iterable(match.span() for match in self._pattern().finditer(text))
        cuts = [*(cell_len(text[:offset]) for offset in spans), strip.cell_length]
        return Strip.join(
            Strip(Segment.apply_style(part, post_style=palette.MATCH)) if position % 2 else part
            for position, part in enumerate(strip.divide(cuts))
        )
