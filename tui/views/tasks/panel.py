"""A list beside a summary and a text. When narrow they are stacked, and reading hides the list."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.widget import Widget

from tui.part import Part
from tui.views.base import View
from widgets.board import Board, Row, Seam, Span, spread
from widgets.document import Document
from widgets.lines import Lines
from widgets.palette import HEADING, KEY, MUTED

ROWS_FOR_FACTS = 14


class Drawn(Board):
    def __init__(self, rows: Callable[[int], Sequence[Row]]) -> None:
        super().__init__()
        self._rows = rows

    def rows(self, width: int) -> Sequence[Row]:
        return self._rows(width)


class Panel(Part, Widget):
    DEFAULT_CSS = """
    Panel { layout: horizontal; width: 1fr; height: 1fr; }
    Panel > #side { width: 40%; min-width: 32; max-width: 100; }
    Panel > #main { width: 1fr; }
    Panel Drawn { height: auto; }
    Panel Lines { height: 1fr; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("l,right", "read", "read", show=False, id="tasks.read"),
        Binding("escape,h,left", "leave_text", "back to the list", False, id="tasks.leave_text"),
    ]
    OTHER_LIST: ClassVar[str]

    def __init__(self, view: View) -> None:
        super().__init__()
        self.view = view
        self.list, self.reader = Lines(id="list"), Document(id="reader")
        self._heading, self._summary = Drawn(self._heading_rows), Drawn(self._summary_rows)

    def compose(self) -> ComposeResult:
        yield Vertical(self._heading, self.list, id="side")
        yield Seam()
        yield Vertical(self._summary, self.reader, id="main")

    def heading(self) -> tuple[str, str]:
        """The list's name, and a remark on it."""
        raise NotImplementedError

    def summary(self, width: int, brief: bool) -> list[Row]:
        """With `brief`, the room is needed for the text."""
        raise NotImplementedError

    def chosen(self) -> None:
        """Called when the cursor has come to another row of the list."""

    def shown(self) -> None:
        """Called each time the panel comes on screen."""

    def workspace_changed(self) -> None:
        """Called when panes or messages change."""

    def redraw(self) -> None:
        self.set_class(not self.list.count, "-empty")
        self._heading.redraw()
        self._summary.redraw()

    def key_for(self, binding_id: str, default: str) -> str:
        return next(iter(self.shell.keymap.changed.get(binding_id, ())), default)

    def _heading_rows(self, width: int) -> list[Row]:
        name, remark = self.heading()
        switch = partial(self.view.run_action, "other_list")
        key = Span(f" {self.key_for('tasks.other_list', 't')} ", KEY, switch)
        other = [key, Span(f"{self.OTHER_LIST} ", MUTED, switch)]
        return [spread([Span(f" {name}", HEADING), Span(f"  {remark}", MUTED)], other, width)]

    def _summary_rows(self, width: int) -> list[Row]:
        narrow, reading = self.view.has_class("-narrow"), self.has_class("-reading")
        rows = self.summary(width, (narrow and reading) or self.size.height < ROWS_FOR_FACTS)
        return [[Span("─" * width, MUTED)], *rows] if narrow and not reading else rows

    def on_resize(self) -> None:
        self.call_after_refresh(self.redraw)

    def on_lines_highlighted(self, event: Lines.Highlighted) -> None:
        if event.lines is self.list:
            self.chosen()

    def on_lines_selected(self, event: Lines.Selected) -> None:
        if event.lines is self.list:
            self.action_read()

    def on_descendant_focus(self, event: events.DescendantFocus) -> None:
        self.set_class(event.widget is self.reader, "-reading")
        self.redraw()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action in ("read", "leave_text"):
            return self.has_class("-reading") == (action == "leave_text")
        return True

    def action_read(self) -> None:
        self.add_class("-reading")
        self.screen.set_focus(self.reader)

    def action_leave_text(self) -> None:
        self.remove_class("-reading")
        self.screen.set_focus(self.list)
