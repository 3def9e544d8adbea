"""The frame that all dialogs share."""

from typing import ClassVar, TypeVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Static

from state.types.text import one_line, printable
from tui.bars import fitting_hints
from tui.keymap import Offer, active_offers
from tui.part import Part
from widgets.board import Board, Row

Answer = TypeVar("Answer")

# Under these heights, a dialog does without its line of keys, and without its gaps.
TINY_ROWS, SHORT_ROWS = 7, 20
_BREAKPOINTS = [(0, "-tiny"), (TINY_ROWS, "-short"), (SHORT_ROWS, "-tall")]


class Prose(Static):
    """Wrapped text, shown as it is."""

    def __init__(self, text: str = "", classes: str = "") -> None:
        super().__init__(classes=classes, markup=False)
        self.say(text)

    def say(self, text: str) -> None:
        self.update(Content(printable(text).expandtabs(4)))
        self.display = bool(text)


class DialogHints(Part, Board):
    def on_mount(self) -> None:
        self.screen.bindings_updated_signal.subscribe(self, lambda _: self.redraw())

    def rows(self, width: int) -> list[Row]:
        offers = [offer for offer in active_offers(self.screen) if offer.binding.show]
        if len(self.screen.focus_chain) < 2:
            offers = [offer for offer in offers if offer.binding.id != "form.next"]
        offers.sort(key=_last_if_cancel)
        return [fitting_hints(self, offers, width)]


def _last_if_cancel(offer: Offer) -> bool:
    return offer.binding.id == "dialog.cancel"


class Dialog(Part, ModalScreen[Answer], inherit_bindings=False):
    """A titled box with a line of its keys. Subclasses give `body`."""

    DEFAULT_CSS = """
    Dialog, Dialog:ansi { align: center middle; background: transparent; overflow: hidden; }
    Dialog > #box {
        width: 76; max-width: 100%; height: auto; max-height: 100%; padding: 0 1;
        background: ansi_default; border: round ansi_blue;
        border-title-color: ansi_default; border-title-style: bold;
    }
    Dialog.-large > #box { width: 110; height: 90%; }
    Dialog DialogHints { dock: bottom; height: 1; }
    Dialog .gap { height: 1; }
    Dialog .muted { text-style: dim; }
    Dialog .warning { color: ansi_yellow; }
    Dialog .error { color: ansi_red; }
    Dialog.-short .gap, Dialog.-tiny .gap, Dialog.-tiny DialogHints { display: none; }
    Dialog.-short.-large > #box { height: 100%; }
    """
    VERTICAL_BREAKPOINTS = _BREAKPOINTS
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "cancel", "cancel", id="dialog.cancel"),
        Binding("tab", "app.focus_next", "next field", show=False, id="dialog.next"),
        Binding("shift+tab", "app.focus_previous", "previous field", False, id="dialog.previous"),
    ]

    def __init__(self, title: str, *, large: bool = False) -> None:
        super().__init__(classes="-large" if large else "")
        self.heading = title

    def body(self) -> ComposeResult:
        raise NotImplementedError

    def compose(self) -> ComposeResult:
        with Vertical(id="box") as box:
            box.border_title = Content(one_line(self.heading))
            yield from self.body()
            yield Static(classes="gap")
            yield DialogHints()

    def answer(self, value: Answer | None) -> None:
        if self.is_active:
            self.dismiss(value)

    def action_cancel(self) -> None:
        self.answer(None)

    def on_click(self, event: events.Click) -> None:
        if event.widget is self:
            self.action_cancel()
