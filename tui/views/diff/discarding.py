"""The preview before a discard."""

from functools import partial
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from flows.changes.discarding import Plan, discard, plan_discard, reasons, undo_discard
from state.git.checkout import Checkout
from state.types.diff import Part, Review
from state.types.text import counted
from tui.dialogs.base import Dialog, Prose
from tui.views.diff.reading import Reading
from widgets.diff import DiffLines


class Preview(Dialog[Plan]):
    DEFAULT_CSS = "Preview DiffLines { height: 1fr; }"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("y", "confirm", "discard", id="discard.confirm", priority=True),
        Binding("n", "cancel", show=False),
    ]

    def __init__(self, plan: Plan) -> None:
        title = f"Discard these changes to {counted(len(plan.preview), 'file')}?"
        super().__init__(title, large=True)
        self._plan, self._page = plan, DiffLines()

    def body(self) -> ComposeResult:
        yield Prose(f"Left alone: {reasons(self._plan.left)}" * bool(self._plan.left))
        yield self._page

    def on_mount(self) -> None:
        self._page.show_files(self._plan.preview)

    def action_confirm(self) -> None:
        self.answer(self._plan)


def offer(view: Reading, review: Review, parts: list[Part]) -> None:
    def done(_: None) -> None:
        view.toast(f"Discarded. {view.key_for('undo')} brings it back.")
        view.reread()

    def confirmed(plan: Plan) -> None:
        view.job(partial(discard, plan), done)

    view.job(partial(plan_discard, review, parts), lambda plan: view.ask(Preview(plan), confirmed))


def undo(view: Reading, review: Review) -> None:
    def done(count: int) -> None:
        view.toast(f"Brought back the changes to {counted(count, 'file')}.")
        view.reread()

    view.job(lambda: undo_discard(Checkout.at(review.checkout)), done)
