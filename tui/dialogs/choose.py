"""Choosing from a list that typing narrows."""

from collections.abc import Sequence
from functools import partial
from typing import ClassVar, Generic, NamedTuple

from rich.style import Style
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import Input

from state.types.text import one_line, printable
from tui.dialogs.base import SHORT_ROWS, TINY_ROWS, Answer, Dialog, Prose
from tui.dialogs.fields import TextLine
from widgets.board import Board, Row, Span, clickable, shortened, spread, tinted, width_of
from widgets.palette import CURSOR, MUTED, PLAIN

MOST_ROWS = 16
ABOUT_ROWS = 4


class Choice(NamedTuple, Generic[Answer]):
    label: str
    value: Answer
    detail: str = ""  # at the right, muted; the filter looks in it too
    mark: tuple[str, Style] = ("", PLAIN)
    about: str = ""  # shown in full under the list, while the cursor is on it
    aliases: str = ""  # never shown, but the filter finds it by them


def matching(choices: Sequence[Choice[Answer]], query: str) -> list[Choice[Answer]]:
    """Those with every word of `query`, the ones whose label starts with it first."""
    query = query.casefold()
    words = query.split()
    found = [
        choice
        for choice in choices
        for text in [f"{choice.label} {choice.detail} {choice.aliases}".casefold()]
        if all(word in text for word in words)
    ]
    return sorted(found, key=lambda choice: not choice.label.casefold().startswith(query))


class Choices(Board):
    def __init__(self, dialog: "Choose[Answer]") -> None:
        super().__init__()
        self._dialog = dialog
        self._top = 0

    def rows(self, width: int) -> list[Row]:
        found, cursor, height = self._dialog.found, self._dialog.cursor, self.size.height
        if not found:
            return [
                [Span(" Nothing matches." if self._dialog.choices else self._dialog.empty, MUTED)]
            ]
        self._top = max(min(self._top, cursor), cursor - height + 1)
        rows: list[Row] = []
        for index, choice in enumerate(found[self._top : self._top + height], self._top):
            mark, style = choice.mark
            left = [
                Span(f" {mark} " if mark else " ", style),
                Span(printable(choice.label).replace("\n", " ").expandtabs(1)),
            ]
            detail = shortened(one_line(choice.detail), max(width // 2, width - width_of(left) - 3))
            row = spread(left, [Span(f" {detail} ", MUTED)], width)
            row = tinted(row, CURSOR) if index == cursor else row
            rows.append(clickable(row, partial(self._dialog.answer, choice.value)))
        return rows

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        self._dialog.action_move(1)

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        self._dialog.action_move(-1)


class Choose(Dialog[Answer]):
    """Answers with the value of the choice."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "choose", "choose", id="choose.choose", priority=True),
        Binding("down,ctrl+n,tab", "move(1)", "down", show=False, id="choose.down"),
        Binding("up,ctrl+p,shift+tab", "move(-1)", "up", show=False, id="choose.up"),
        Binding("pagedown", f"move({MOST_ROWS})", "page down", False, id="choose.page_down"),
        Binding("pageup", f"move(-{MOST_ROWS})", "page up", False, id="choose.page_up"),
    ]

    def __init__(
        self, title: str, choices: Sequence[Choice[Answer]], *, empty: str = "Nothing to choose."
    ) -> None:
        super().__init__(title)
        self.choices, self.found, self.cursor, self.empty = choices, list(choices), 0, empty
        self._filter = TextLine(placeholder="type to filter")
        self._list, self._about = Choices(self), Prose(classes="muted")
        self._about.styles.height, self._about.styles.margin = ABOUT_ROWS, (1, 1, 0, 1)
        self.offer(choices)

    def body(self) -> ComposeResult:
        yield self._filter
        yield self._list
        yield self._about

    def offer(self, choices: Sequence[Choice[Answer]]) -> None:
        """Replace the choices, keeping the cursor on its value."""
        chosen = [choice.value for choice in self.found[self.cursor : self.cursor + 1]]
        self.choices, self.found = choices, matching(choices, self._filter.value)
        self.cursor = next((i for i, each in enumerate(self.found) if each.value in chosen), 0)
        self._fit()

    def _fit(self) -> None:
        height = self.app.size.height
        room = height - (3 if height < TINY_ROWS else 4 if height < SHORT_ROWS else 7)
        explains = height >= SHORT_ROWS and any(each.about for each in self.choices)
        if explains:
            self._about.say(self.found[self.cursor].about if self.found else "")
        self._about.display = explains
        room -= (ABOUT_ROWS + 1) * explains
        self._list.styles.height = rows = max(1, min(len(self.choices), MOST_ROWS, room))
        self._list.redraw()
        for box in self.query("#box"):
            overflows = len(self.found) > rows
            box.border_subtitle = f"{self.cursor + 1} of {len(self.found)}" if overflows else ""

    def on_resize(self) -> None:
        self._fit()

    def on_input_changed(self, event: Input.Changed) -> None:
        self.found, self.cursor = matching(self.choices, event.value), 0
        self._fit()

    def action_move(self, step: int) -> None:
        self.cursor = max(0, min(self.cursor + step, len(self.found) - 1))
        self._fit()

    def action_choose(self) -> None:
        if self.found:
            self.answer(self.found[self.cursor].value)
