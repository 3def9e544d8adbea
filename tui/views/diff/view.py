"""The Diff view's keys, and what they ask of the flows."""

from collections.abc import Callable
from functools import partial
from typing import ClassVar

from msgspec.structs import replace
from textual.binding import Binding, BindingType

from flows.changes.marks import mark_reviewed
from state.errors import Refused
from state.git.checkout import Checkout
from state.types.diff import Part, Review, Scope
from tui.views.diff.reading import Reading
from widgets.lines import Lines

_WITHOUT_FILES = {"scope", "other_side", "turn", "send", "comments", "undo", "commit", "worktree"}
_OF_EVERY_SCOPE = {"scope", "worktree", "to_page"}


def _key(keys: str, action: str, description: str, name: str = "", show: bool = False) -> Binding:
    return Binding(keys, action, description, show, id=f"diff.{name or action}")


class DiffView(Reading):
    """What only an action needs is imported by it, to keep the first screen quick."""

    BINDINGS: ClassVar[list[BindingType]] = [
        _key("s", "scope", "scope", show=True),
        _key("c", "comment", "comment", show=True),
        _key("S", "send", "send comments", show=True),
        _key("space", "stage", "stage", show=True),
        _key("space", "unstage", "unstage", show=True),
        _key("C", "commit", "commit", show=True),
        _key("r", "reviewed", "mark reviewed", show=True),
        _key("d", "discard", "discard", show=True),
        _key("x", "move_line", "stage or unstage the line", "stage_line"),
        _key("f", "move_file", "stage or unstage the file", "stage_file"),
        _key("a", "move_all", "stage or unstage all shown", "stage_all"),
        _key("D", "discard_all", "discard all shown"),
        _key("u", "undo", "undo a discard"),
        _key("t", "other_side", "staged or unstaged"),
        _key("less_than_sign", "turn(-1)", "previous turn", "previous_turn"),
        _key("greater_than_sign", "turn(1)", "next turn", "next_turn"),
        _key("m", "comments", "list comments"),
        _key("e", "edit", "open in $EDITOR"),
        _key("w", "whitespace", "ignore or show whitespace"),
        _key("plus,equals_sign", "context(1)", "more context", "more_context"),
        _key("minus", "context(-1)", "usual context", "usual_context"),
        _key("b", "tree", "show or hide the files"),
        _key("h,left", "to_tree", "go to the files"),
        _key("l,right", "to_page", "go to the diff"),
        _key("W", "worktree", "merge or rebase"),
    ]

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        review = self.review
        if action in _OF_EVERY_SCOPE:
            return True
        if review is None or not (review.files or action in _WITHOUT_FILES):
            return False
        kind = review.scope.kind
        return {
            "stage": kind not in ("staged", "commit"),
            "unstage": kind == "staged",
            "send": review.unsent > 0,
            "turn": kind in ("pane", "turn"),
        }.get(action, True)

    @property
    def _shown(self) -> Review:
        if self.review is None or self.review.scope != self.scope:
            raise Refused("the changes are still being read")
        return self.review

    def _all_parts(self) -> list[Part]:
        if self._shown.is_preview:
            raise Refused("the changes are still being read")
        return [Part(file) for file in self._shown.files]

    def _do(self, work: Callable[[], object]) -> None:
        def failed(error: Exception) -> None:
            self.shell.report(error)
            self.reread()

        self.job(work, self.reread, failed=failed)

    # Scopes

    def reveal(self, item: str) -> None:
        """`unstaged`, `staged`, `pane:ID`, `turn:ID:N`, `task:ID`, `commit:REV` or
        `uncommitted:FOLDER`."""
        from msgspec import convert

        kind, _, subject = item.partition(":")
        if kind == "uncommitted":
            self.set_scope(Scope("uncommitted", checkout=subject))
            return
        subject, _, turn = subject.partition(":") if kind == "turn" else (subject, "", "")
        self.set_scope(convert({"kind": kind, "subject": subject, "turn": int(turn or 0)}, Scope))

    def action_scope(self) -> None:
        from tui.views.diff.choosing import choose_scope

        choose_scope(self)

    def action_other_side(self) -> None:
        was_staged, checkout = self.scope.kind == "staged", self._shown.checkout
        self.set_scope(Scope("unstaged" if was_staged else "staged", checkout=checkout))

    def action_turn(self, step: int) -> None:
        from flows.changes.scopes import step_turn

        self.job(partial(step_turn, self.project, self.scope, step), self.set_scope)

    # Answering

    def on_lines_selected(self, event: Lines.Selected) -> None:
        node, line = self.files.node, self.page.line
        if event.lines is self.files and node:
            self.files.toggle_folder(node.path) if node.path.endswith(
                "/"
            ) else self.action_to_page()
        elif self.page.comment:
            self.action_comment()
        elif line is None:
            self.page.action_fold()
        else:
            self.action_context(1)

    def action_comment(self) -> None:
        from tui.views.diff import commenting

        if self.page.has_focus and not self.page.selecting and (comment := self.page.comment):
            commenting.edit(self, comment)
        elif len(parts := self.parts(hunk=False)) == 1:
            commenting.add(self, self._shown, parts[0])
        else:
            raise Refused("a comment is on one file; choose lines of one")

    def action_send(self) -> None:
        from tui.views.diff import commenting

        commenting.send(self)

    def action_comments(self) -> None:
        from tui.views.diff import commenting

        commenting.show_list(self)

    def action_reviewed(self) -> None:
        """Marking folds the file and goes on to the next."""
        review, files = self._shown, [part.file for part in self.parts()]
        paths = {file.path for file in files}
        marking = not paths <= review.reviewed
        marks = review.reviewed | paths if marking else review.reviewed - paths
        self.present(replace(review, reviewed=marks))
        if marking and self.page.has_focus:
            self.page.action_file(1)
        self._do(lambda: mark_reviewed(Checkout.at(review.checkout), files, marking))

    # Staging

    def _move(self, parts: list[Part]) -> None:
        from flows.changes.staging import stage, unstage

        review = self._shown
        self._do(partial(unstage if review.scope.kind == "staged" else stage, review, parts))

    def action_stage(self) -> None:
        self._move(self.parts())

    action_unstage = action_stage

    def action_move_line(self) -> None:
        self._move(self.parts(hunk=False))

    def action_move_file(self) -> None:
        self._move([Part(part.file) for part in self.parts()])

    def action_move_all(self) -> None:
        self._move(self._all_parts())

    def action_discard(self) -> None:
        """On a comment, it is the comment that goes."""
        from tui.views.diff import commenting, discarding

        if self.page.has_focus and not self.page.selecting and (comment := self.page.comment):
            commenting.delete(self, comment)
        else:
            discarding.offer(self, self._shown, self.parts())

    def action_discard_all(self) -> None:
        from tui.views.diff import discarding

        discarding.offer(self, self._shown, self._all_parts())

    def action_undo(self) -> None:
        from tui.views.diff import discarding

        discarding.undo(self, self._shown)

    def action_commit(self) -> None:
        from tui.views.diff.committing import begin

        begin(self, self._shown)

    def action_worktree(self) -> None:
        from tui.views.diff.worktrees import menu_for_folder

        menu_for_folder(self, self.review.checkout if self.review else "")
