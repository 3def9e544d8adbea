"""What every view, page and dialog can do."""

import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar, cast

from textual import events
from textual.message import Message
from textual.notifications import SeverityLevel
from textual.screen import Screen

from flows.editor import editor_command
from state.errors import WipdeckError
from state.types.project import Project
from tui.jobs import Job

if TYPE_CHECKING:
    from textual.widget import Widget as Mixin

    from tui.app import Shell
else:
    Mixin = object

Value = TypeVar("Value")


class Part(Mixin):
    """Mixed into a widget or a screen."""

    @property
    def shell(self) -> "Shell":
        return cast("Shell", self.app)

    @property
    def project(self) -> Project:
        return self.shell.project

    def job(
        self,
        work: Callable[[], Value],
        then: Callable[[Value], object] | None = None,
        *,
        group: str | None = None,
        failed: Callable[[Exception], object] | None = None,
    ) -> None:
        """Run `work` on a thread, then `then` with its result here. An error becomes a toast.

        Give reads a `group`: its jobs run one at a time, and a burst collapses to the newest.
        """
        self.shell.jobs.start(Job(self, work, then, failed or self.shell.report, group))

    def ask(self, dialog: Screen[Value], then: Callable[[Value], object] | None = None) -> None:
        """Show a dialog, and call `then` with its answer unless it is cancelled."""
        shell = self.shell

        def answered(answer: Value | None) -> None:
            if then and answer is not None:
                shell.call_later(then, answer)

        shell.push_screen(dialog, answered)

    def toast(self, text: str, severity: SeverityLevel = "information") -> None:
        self.shell.notify(text, severity=severity)

    def edit(self, path: Path, line: int | None = None) -> None:
        """Hand the terminal to the user's editor until it exits."""
        editor = editor_command()
        command = [*editor, *([f"+{line}"] if line else []), str(path.absolute())]
        try:
            self.shell.step_aside(lambda: subprocess.run(command, check=False))
        except FileNotFoundError:
            raise WipdeckError(f"cannot run the editor {editor[0]}; set $EDITOR") from None

    async def _dispatch_message(self, message: Message) -> None:
        """An error in a handler is shown, where Textual would end the widget and the app."""
        try:
            await super()._dispatch_message(message)
        except Exception as error:
            if isinstance(message, (events.Compose, events.Mount)):
                raise
            self.shell.contain(error)
