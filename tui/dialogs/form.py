"""Dialogs that take text. They stay open until it has been used, so that none is lost."""

import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

from rich.cells import cell_len
from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.widgets import Input, Static, TextArea

from flows.effort import Effort
from state.files import read_text
from tui.dialogs.base import Dialog, Prose
from tui.dialogs.fields import Field, TextBox
from widgets.board import shortened

Values = dict[str, Any]


class Entry(Dialog[Any]):
    """With `submit`, which runs on a thread, the answer is what that returns, or else True."""

    def __init__(
        self, title: str, note: str, submit: Callable[[Any], object] | None, large: bool = False
    ) -> None:
        super().__init__(title, large=large)
        self._note, self._submit = note, submit
        self._problem = Prose(classes="error")
        self._submitting = False
        self._stoppable: Effort | None = None
        self._safe_to_drop: object = None

    def entered(self) -> Any:
        raise NotImplementedError

    def typed(self) -> object:
        """What would be lost by cancelling."""
        return self.entered()

    def on_mount(self) -> None:
        self._safe_to_drop = self.typed()

    def action_submit(self) -> None:
        if self._submit is None:
            self.answer(self.entered())
        elif not self._submitting:
            self._submitting = True
            self._problem.say("")
            self.query_one("#box").border_subtitle = "working…"
            release = self.shell.keys.hold()
            shell = self.shell
            effort: Effort = Effort(lambda line: shell.soon(self._report, effort, release, line))
            shell.desk.job(
                partial(effort.run, partial(self._submit, self.entered())),
                partial(self._done, release),
                failed=partial(self._failed, release),
            )

    def _report(self, effort: Effort, release: Callable[[], object], line: str) -> None:
        release()
        if self.is_active and not effort.stop.is_set():
            self._stoppable = effort
            self.query_one("#box").border_subtitle = "working… esc stops it"
            self._problem.set_classes("muted")
            self._problem.say(shortened(line, self._problem.container_size.width or 70))

    def _done(self, release: Callable[[], object], result: object) -> None:
        release()
        self.answer(True if result is None else result)

    def _failed(self, release: Callable[[], object], error: Exception) -> None:
        release()
        if not self.is_active:
            self.shell.report(error)
            return
        self._submitting, self._stoppable = False, None
        self.query_one("#box").border_subtitle = ""
        self._problem.set_classes("error")
        self._problem.say(self.shell.explain(error))

    def action_cancel(self) -> None:
        if self._stoppable and not self._stoppable.stop.is_set():
            self._stoppable.stop.set()
            return
        if self._submitting:
            self.toast("It carries on in the background.")
            self.answer(None)
            return
        if self.typed() == self._safe_to_drop:
            self.answer(None)
        else:
            self._safe_to_drop = self.typed()
            self._problem.say("Press Esc again to discard what you typed.")


class Fields(VerticalScroll, can_focus=False, inherit_bindings=False):
    DEFAULT_CSS = "Fields { height: auto; max-height: 70vh; }"


class Form(Entry):
    """Answers with the fields' values by key, or passes them to `submit`."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter,ctrl+s", "submit", "done", id="form.submit", priority=True),
        Binding("tab,down", "app.focus_next", "next field", id="form.next"),
        Binding("shift+tab,up", "app.focus_previous", "previous field", False, id="form.previous"),
    ]

    def __init__(
        self,
        title: str,
        fields: Sequence[Field],
        *,
        note: str = "",
        submit: Callable[[Values], object] | None = None,
    ) -> None:
        super().__init__(title, note, submit)
        self.fields = list(fields)
        self._missing: Field | None = None
        self._label_width = max((cell_len(field.label) for field in fields), default=0) + 1
        for field in fields:
            field.caption.styles.width = self._label_width

    def body(self) -> ComposeResult:
        if self._note:
            yield Prose(self._note, classes="muted")
            yield Static(classes="gap")
        yield Fields(*self.fields)
        yield self._problem

    @on(Input.Changed)
    @on(TextArea.Changed)
    def _forget_what_was_missing(self) -> None:
        if self._missing and self._missing.value:
            self._missing = None
            self._problem.say("")

    def swap(self, old: Sequence[Field], new: Sequence[Field]) -> None:
        """Take some fields away, and add others at the end."""
        self.fields = [*(field for field in self.fields if field not in old), *new]
        for field in old:
            field.remove()
        for field in new:
            field.caption.styles.width = self._label_width
        self.query_one(Fields).mount_all(new)

    def entered(self) -> Values:
        return {field.key: field.value for field in self.fields}

    def typed(self) -> object:
        return [field.value for field in self.fields if isinstance(field.control, TextBox)]

    def action_submit(self) -> None:
        missing = next((field for field in self.fields if field.required and not field.value), None)
        if missing is None:
            super().action_submit()
        elif missing.control.has_focus:
            self._missing = missing
            self._problem.say(f"{missing.label} is needed.")
        else:
            self.set_focus(missing.control)


class TextEditor(Entry):
    """Answers with the text, or passes it to `submit`."""

    DEFAULT_CSS = "TextEditor TextBox { height: 1fr; }"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+s", "submit", "save", id="editor.save", priority=True),
        Binding("ctrl+g", "outside", "open in $EDITOR", id="editor.outside", priority=True),
    ]

    def __init__(
        self,
        title: str,
        text: str = "",
        *,
        note: str = "",
        submit: Callable[[str], object] | None = None,
    ) -> None:
        super().__init__(title, note, submit, large=True)
        self._box = TextBox(text)

    def body(self) -> ComposeResult:
        if self._note:
            yield Prose(self._note, classes="muted")
            yield Static(classes="gap")
        yield self._box
        yield self._problem

    def entered(self) -> str:
        return self._box.text

    def action_outside(self) -> None:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "wipdeck.md")
            path.write_text(self._box.text, encoding="utf-8")
            self.edit(path)
            self._box.replace(read_text(path), (0, 0), self._box.document.end)
