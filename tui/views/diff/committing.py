"""The commit message: drafted while the user watches, edited, and kept until it is used."""

import threading
from functools import partial
from typing import ClassVar

from textual.binding import Binding, BindingType

from flows import commit as committing
from flows.commit import CommitPlan, NothingStaged
from state.errors import WipdeckError
from state.git.checkout import Checkout, GitError
from state.types.diff import Review
from state.types.text import counted, printable
from tui.dialogs import Confirm, TextEditor
from tui.views.diff.reading import Reading

NAMED_FILES = 6
SHOWN_HOOK_LINES = 8


class MessageEditor(TextEditor):
    DEFAULT_CSS = "MessageEditor.-large > #box { width: 80; max-height: 28; }"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+s", "submit", "commit", id="commit.submit", priority=True),
        Binding("ctrl+r", "draft", "draft again", id="commit.draft", priority=True),
    ]

    def __init__(self, plan: CommitPlan, message: str) -> None:
        files = plan.files
        counts = f"+{sum(f.added for f in files)} -{sum(f.removed for f in files)}"
        names = [file.path for file in files[:NAMED_FILES]] + ["…"] * (len(files) > NAMED_FILES)
        tasks = [f"\nTask: {task.label}" for task in plan.tasks]
        super().__init__(
            f"Commit {counted(len(files), 'file')}, {counts}",
            message,
            note=", ".join(names) + "".join(tasks),
            submit=partial(_commit, plan),
        )
        self._plan, self._stop_draft = plan, threading.Event()

    def on_mount(self) -> None:
        if not self.entered():
            self.action_draft()

    def on_unmount(self) -> None:
        self._stop_draft.set()

    def action_draft(self) -> None:
        self._stop_draft.set()
        self._stop_draft = stop = threading.Event()
        before = self.entered()

        def ended(outcome: str | Exception) -> None:
            if stop.is_set():
                return
            self.query_one("#box").border_subtitle = ""
            if isinstance(outcome, Exception):
                self._problem.say(self.shell.explain(outcome))
            elif self.entered() == before:  # what the user has typed meanwhile wins
                self._box.replace(printable(outcome), (0, 0), self._box.document.end)

        self.query_one("#box").border_subtitle = "drafting… or type your own"
        draft = partial(committing.draft_message, self._plan, stop)
        self.job(draft, ended, group="draft", failed=ended)

    def action_submit(self) -> None:
        """Signing may ask for a passphrase, so git gets the terminal."""
        if self.entered().strip():
            self._stop_draft.set()
        if not self._plan.signs:
            super().action_submit()
            return
        made: list[str] = []
        try:
            self.shell.step_aside(lambda: made.append(_commit(self._plan, self.entered())))
        except WipdeckError as error:
            self._problem.say(str(error))
        else:
            self.answer(made[0])

    def action_cancel(self) -> None:
        """The message is there again the next time."""
        if self._submitting:
            super().action_cancel()
        else:
            self.shell.desk.job(
                partial(committing.keep_message, self._plan, self.entered().strip())
            )
            self.answer(None)


def _commit(plan: CommitPlan, message: str) -> str:
    """A hook's last lines say what to fix."""
    try:
        return committing.commit(plan, message, may_prompt=plan.signs)
    except GitError as error:
        lines = error.output.strip().splitlines()[-SHOWN_HOOK_LINES:]
        earlier = [line for line in lines if line.removeprefix("error: ") not in str(error)]
        raise WipdeckError("\n".join([*earlier, str(error)])) from None


def begin(view: Reading, review: Review, *, everything: bool = False) -> None:
    task = review.scope.subject if review.scope.kind == "task" else ""

    def collect() -> tuple[CommitPlan, str]:
        plan = committing.plan_commit(
            Checkout.at(review.checkout), everything=everything, task=task
        )
        return plan, committing.waiting_message(plan)

    def done(made: str) -> None:
        view.toast(f"Committed {made}")
        view.reread()

    def failed(error: Exception) -> None:
        if not isinstance(error, NothingStaged):
            view.shell.report(error)
            return
        yes = f"Commit the {counted(error.count, 'changed file')}, untracked ones included"
        again = partial(begin, view, review, everything=True)
        view.ask(Confirm("Nothing is staged", yes=yes), lambda _: again())

    view.job(collect, lambda parts: view.ask(MessageEditor(*parts), done), failed=failed)
