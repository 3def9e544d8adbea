"""Reading and editing a pending handoff."""

from functools import partial
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from flows.revision import revise_handoff
from state.plans.handoffs import pending_handoffs
from state.types.plans import Handoff
from state.types.text import one_line
from tui.dialogs import TextEditor
from tui.views.base import Page
from widgets.board import Board, Row, Span, spread, tinted
from widgets.document import Document
from widgets.palette import BAD, MUTED, STRONG, SURFACE


class Heading(Board):
    DEFAULT_CSS = "Heading { dock: top; height: 2; }"

    handoff: Handoff

    def rows(self, width: int) -> list[Row]:
        left = [Span(" Pending handoff  ", STRONG), Span(one_line(self.handoff.name), MUTED)]
        problem = Span(f" {one_line(self.handoff.problem)}", BAD)
        return [tinted(spread(left, [], width), SURFACE), [problem]]


class HandoffPage(Page):
    """Answers True if the handoff is to be returned now."""

    DEFAULT_CSS = "HandoffPage > Document { padding-left: 1; }"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("e", "revise", "edit", id="handoff.edit"),
        Binding("E", "outside", "open in $EDITOR", id="handoff.outside"),
        Binding("r", "dismiss(True)", "return handoffs", id="handoff.resume"),
    ]

    def __init__(self, handoff: Handoff) -> None:
        super().__init__()
        self._heading, self._document = Heading(), Document(cursor=False)
        self._handoff = self._heading.handoff = handoff

    def compose(self) -> ComposeResult:
        yield from (self._heading, self._document)

    def on_mount(self) -> None:
        self._document.load(self._handoff.body)

    def action_revise(self) -> None:
        save = partial(revise_handoff, self.project, self._handoff)
        self.ask(TextEditor(self._handoff.name, self._handoff.body, submit=save), self._read_again)

    def action_outside(self) -> None:
        self.edit(self._handoff.path)
        self._read_again()

    def _read_again(self, _: object = None) -> None:
        self.job(partial(pending_handoffs, self.project), self._show, group="read")

    def _show(self, pending: list[Handoff]) -> None:
        for handoff in pending:
            if handoff.name == self._handoff.name:
                self._handoff = self._heading.handoff = handoff
                self._heading.redraw()
                self._document.load(handoff.body)
