"""The strip of tabs above the panes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from msgspec import Struct
from textual import events
from textual.message import Message

from state.types.text import one_line
from widgets.board import Board, Row, Span, shortened, spread, tinted, width_of
from widgets.outline import Mark
from widgets.palette import CURSOR, CURSOR_BLURRED, MUTED, PLAIN, STRONG, WARNING

LONGEST_NAME, SHORTEST_NAME = 24, 10
LEFT, MIDDLE, RIGHT = 1, 2, 3


class Tab(NamedTuple):
    """One pane's part of a tab; the panes of a split share one."""

    pane: str
    name: str
    mark: Mark


class _Target(Struct, frozen=True):
    """What a span stands for. The strip reads it from the mouse events itself."""

    pane: str | None

    def __call__(self) -> None: ...


class TabStrip(Board):
    DEFAULT_CSS = "TabStrip { height: 1; }"

    @dataclass
    class Clicked(Message):
        pane: str | None  # None for the `+`
        button: int
        twice: bool

    @dataclass
    class Dragged(Message):
        pane: str
        onto: str

    _tabs: Sequence[Sequence[Tab]] = ()
    _current: str | None = None
    _zoomed = False
    _pressed: str | None = None

    def show(self, tabs: Sequence[Sequence[Tab]], current: str | None, zoomed: bool) -> None:
        self._tabs, self._current, self._zoomed = tabs, current, zoomed
        self.redraw()

    def rows(self, width: int) -> list[Row]:
        right = [Span(" zoomed ", WARNING)] if self._zoomed else []
        plus = Span(" + ", MUTED, _Target(None))
        room = width - width_of([plus, *right])
        for longest in (LONGEST_NAME, 14, SHORTEST_NAME):
            row = [span for tab in self._tabs for span in self._tab(tab, longest)]
            if width_of(row) <= room:
                break
        else:
            row = self._window([self._tab(tab, 14) for tab in self._tabs], room)
        return [spread([*row, plus], right, width)]

    def _tab(self, tab: Sequence[Tab], longest: int) -> Row:
        row, on_show = [], any(each.pane == self._current for each in tab)
        for pane, name, (mark, style) in tab:
            current = pane == self._current
            name = shortened(one_line(name), LONGEST_NAME if current else longest)
            target = _Target(pane)
            part = [Span(f" {mark}", style, target)]
            part.append(Span(f" {name} ", STRONG if current else PLAIN, target))
            row += tinted(part, CURSOR if current else CURSOR_BLURRED if on_show else PLAIN)
        return [*row, Span("│", MUTED)]

    def _window(self, drawn: Sequence[Row], room: int) -> list[Span]:
        """The tabs around the current one, and how many are left out on each side."""
        panes = [[each.pane for each in tab] for tab in self._tabs]
        first = next((index for index, tab in enumerate(panes) if self._current in tab), 0)
        end = first + 1

        def between(first: int, end: int) -> list[Span]:
            row = [span for tab in drawn[first:end] for span in tab]
            if first:
                row.insert(0, Span(f" ‹{first} │", MUTED, _Target(panes[first - 1][0])))
            if end < len(drawn):
                row.append(Span(f" {len(drawn) - end}›", MUTED, _Target(panes[end][0])))
            return row

        while first and width_of(between(first - 1, end)) <= room:
            first -= 1
        while end < len(drawn) and width_of(between(first, end + 1)) <= room:
            end += 1
        return between(first, end)

    def _target_at(self, event: events.MouseEvent) -> _Target | None:
        span = self.span_at(event)
        return span.click if span and isinstance(span.click, _Target) else None

    def on_mouse_down(self, event: events.MouseDown) -> None:
        target = self._target_at(event)
        self._pressed = target.pane if target else None

    def on_mouse_up(self, event: events.MouseUp) -> None:
        target = self._target_at(event)
        if self._pressed and target and target.pane and target.pane != self._pressed:
            self.post_message(self.Dragged(self._pressed, target.pane))

    def on_click(self, event: events.Click) -> None:
        event.stop().prevent_default()
        if (target := self._target_at(event)) and target.pane == self._pressed:
            self.post_message(self.Clicked(target.pane, event.button, event.chain == 2))
