"""What changed between two iterations of a task's research, plan or review."""

from functools import partial
from pathlib import Path
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from state.files import read_text
from state.types.diff import FileDiff, text_diff
from tui.views.base import Page
from tui.views.tasks.panel import Drawn
from widgets.board import Row, Span, clipped
from widgets.diff import DiffLines
from widgets.palette import HEADING, MUTED


class IterationsPage(Page):
    DEFAULT_CSS = "IterationsPage > Drawn { height: 1; } IterationsPage > Lines { height: 1fr; }"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("comma", "move(-1, -1)", "earlier pair", id="iterations.earlier"),
        Binding("full_stop", "move(1, 1)", "later pair", id="iterations.later"),
        Binding("less_than_sign", "move(-1, 0)", "from earlier", id="iterations.from_earlier"),
        Binding("greater_than_sign", "move(1, 0)", "from later", id="iterations.from_later"),
    ]

    def __init__(self, files: list[Path], new: int) -> None:
        super().__init__()
        self._files, self._old, self._new = files, new - 1, new
        self._heading, self._diff = Drawn(self._heading_rows), DiffLines(empty="They are the same.")

    def compose(self) -> ComposeResult:
        yield self._heading
        yield self._diff

    def on_mount(self) -> None:
        self.action_move(0, 0)

    def _heading_rows(self, width: int) -> list[Row]:
        old, new = (Span(f" {self._files[at].name} ", HEADING) for at in (self._old, self._new))
        return [clipped([old, Span("→", MUTED), new], width)]

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        match action, parameters:
            case "move", (int(old), int(new)):
                return 0 <= self._old + old < self._new + new < len(self._files)
        return True

    def action_move(self, old: int, new: int) -> None:
        self._old, self._new = self._old + old, self._new + new
        work = partial(_differences, self._files[self._old], self._files[self._new])
        self.job(work, self._diff.show_files, group="read")
        self._heading.redraw()
        self.refresh_bindings()


def _differences(old: Path, new: Path) -> list[FileDiff]:
    diff = text_diff(new.name, read_text(old), read_text(new))
    return [diff] if diff.hunks else []
