"""Questions that one key answers."""

from collections.abc import Sequence
from functools import partial
from typing import ClassVar, Generic, NamedTuple

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.widgets import Static

from harness.host.key_names import key_label
from tui.dialogs.base import SHORT_ROWS, TINY_ROWS, Answer, Dialog, Prose
from widgets.board import Board, Row, Span, clickable, clipped, tinted
from widgets.palette import CURSOR, KEY, MUTED


class Option(NamedTuple, Generic[Answer]):
    key: str
    label: str
    value: Answer
    detail: str = ""


class Passage(VerticalScroll, can_focus=False):
    """Text that scrolls, by the dialog's keys, when it is long."""

    DEFAULT_CSS = "Passage { height: auto; }"


class Options(Board):
    DEFAULT_CSS = "Options { height: auto; }"

    def __init__(self, menu: "Menu[Answer]") -> None:
        super().__init__()
        self._menu = menu

    def rows(self, width: int) -> list[Row]:
        rows: list[Row] = []
        for index, option in enumerate(self._menu.options):
            row = [Span(f" {key_label(option.key)}  ", KEY), Span(option.label)]
            row = clipped([*row, Span(f"  {option.detail}".rstrip(), MUTED)], width)
            row = tinted(row, CURSOR, width) if index == self._menu.cursor else row
            rows.append(clickable(row, partial(self._menu.answer, option.value)))
        return rows


class Menu(Dialog[Answer]):
    """Some text, and a few options with a key each. Answers with the option's value."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "choose", "choose", id="menu.choose"),
        Binding("down,j", "move(1)", "down", show=False, id="menu.down"),
        Binding("up,k", "move(-1)", "up", show=False, id="menu.up"),
        Binding("pagedown,ctrl+d", "page(1)", "read on", id="menu.page_down"),
        Binding("pageup,ctrl+u", "page(-1)", "read back", show=False, id="menu.page_up"),
    ]

    def __init__(
        self,
        title: str,
        text: str,
        options: Sequence[Option[Answer]],
        *,
        cursor: int = 0,
        warning: str = "",
    ) -> None:
        super().__init__(title)
        self.text, self.options, self.cursor = text, options, cursor
        self._warning = warning

    def body(self) -> ComposeResult:
        if self._warning:
            yield Prose(self._warning, classes="warning")
            yield Static(classes="gap")
        if self.text:
            yield Passage(Prose(self.text))
            yield Static(classes="gap")
        yield Options(self)

    def on_resize(self, event: events.Resize) -> None:
        """The text gives way, so that the options are always on screen."""
        width, height = event.size
        frame = 2 if height < TINY_ROWS else 3 if height < SHORT_ROWS else 8
        warning = -(-len(self._warning) // max(1, min(width - 4, 68)))
        for passage in self.query(Passage):
            passage.styles.max_height = max(1, height - frame - warning - len(self.options))
        self.call_after_refresh(self.refresh_bindings)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "page" or any(passage.max_scroll_y for passage in self.query(Passage))

    def on_key(self, event: events.Key) -> None:
        for option in self.options:
            if option.key in (event.key, event.character):
                event.stop()
                self.answer(option.value)

    def action_move(self, step: int) -> None:
        self.cursor = (self.cursor + step) % len(self.options)
        self.query_one(Options).redraw()

    def action_page(self, step: int) -> None:
        for passage in self.query(Passage):
            passage.scroll_relative(y=step * passage.size.height, animate=False)

    def action_choose(self) -> None:
        self.answer(self.options[self.cursor].value)


class Confirm(Menu[bool | None]):
    """Answers True on `y`. When something would be lost, Enter alone says no."""

    def __init__(
        self, title: str, text: str = "", *, yes: str = "Yes", danger: bool = False
    ) -> None:
        options: list[Option[bool | None]] = [Option("y", yes, True), Option("n", "No", None)]
        super().__init__(title, text, options, cursor=int(danger))
