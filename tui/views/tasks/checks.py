"""The project's checks, with their output as it comes. They go on when their page is left."""

import threading
from collections import deque
from collections.abc import Callable
from functools import partial
from pathlib import Path
from textwrap import wrap
from typing import ClassVar

from rich.segment import Segment
from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from flows.tasks.checks import KEPT_LINES, run_checks
from state.types.tasks import CheckRun
from tui.part import Part
from tui.views.base import Page
from tui.views.tasks.panel import Drawn
from widgets.board import Row, Span, spread
from widgets.lines import Lines
from widgets.palette import ACCENT, BAD, GOOD, HEADING, MUTED, PLAIN, STRONG

_LINE_STYLES = {"$ ": STRONG, "✓ ": GOOD, "✗ ": BAD}


class Checking:
    """The checks of one checkout."""

    def __init__(self, owner: Part, directory: Path, ended: Callable[[], object]) -> None:
        self.directory = directory
        self.lines: deque[str] = deque(maxlen=KEPT_LINES)
        self.verdict = Span("not run", MUTED)
        self.running = False
        self.stop = threading.Event()
        self.changed: Callable[[], object] | None = None
        self._owner, self._shell, self._ended = owner, owner.shell, ended
        self._told = False

    def start(self) -> None:
        if not self.running:
            self.running, self.verdict = True, Span("● running", ACCENT)
            self.stop.clear()
            self.lines.clear()
            work = partial(run_checks, self._owner.project, self.directory, self._take, self.stop)
            self._owner.job(work, self._finished, failed=self._failed)
            self._tell()

    def recall(self, run: CheckRun) -> None:
        self.lines = deque(run.output.split("\n"), maxlen=KEPT_LINES)
        self.verdict = Span("✗ failed", BAD) if run.failed else Span("✓ passed", GOOD)

    def _take(self, lines: list[str]) -> None:
        self.lines.extend(lines)
        if not self._told:  # a flood of output is one redraw at a time
            self._told = True
            self._shell.soon(self._tell)

    def _finished(self, run: CheckRun) -> None:
        self.recall(run)
        if self.changed is None:
            verdict = "failed" if run.failed else "passed"
            self._owner.toast(f"The checks {verdict}.", "warning" if run.failed else "information")
        self._end()

    def _failed(self, error: Exception) -> None:
        self.verdict = Span("stopped" if self.stop.is_set() else "not run", MUTED)
        self.lines.extend(wrap(self._shell.explain(error), max(1, self._shell.size.width - 3)))
        self._end()

    def _end(self) -> None:
        self.running = False
        self._tell()
        self._ended()

    def _tell(self) -> None:
        self._told = False
        if self.changed:
            self.changed()


class ChecksPage(Page):
    DEFAULT_CSS = "ChecksPage > Drawn { height: 1; } ChecksPage > Lines { height: 1fr; }"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("x", "again", "run checks", id="checks.again"),
        Binding("s,ctrl+c", "stop", "stop", id="checks.stop"),
    ]

    def __init__(self, checking: Checking) -> None:
        super().__init__()
        self._checking = checking
        self._heading, self._output = Drawn(self._heading_rows), Lines(follow=True)

    def compose(self) -> ComposeResult:
        yield self._heading
        yield self._output

    def on_mount(self) -> None:
        self._checking.changed = self._update
        self._update()

    def on_unmount(self) -> None:
        self._checking.changed = None

    def _update(self) -> None:
        lines = list(self._checking.lines)
        self._output.show(
            len(lines), lambda at: [Segment(lines[at], _LINE_STYLES.get(lines[at][:2], PLAIN))]
        )
        self._heading.redraw()
        self.refresh_bindings()

    def _heading_rows(self, width: int) -> list[Row]:
        left = [Span(" Checks", HEADING), Span(f"  in {self._checking.directory.name}", MUTED)]
        return [spread(left, [self._checking.verdict, Span(" ")], width)]

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        return action not in ("again", "stop") or self._checking.running == (action == "stop")

    def action_again(self) -> None:
        self._checking.start()

    def action_stop(self) -> None:
        self._checking.stop.set()
