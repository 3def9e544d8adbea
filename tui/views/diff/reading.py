"""The part of the Diff view that shows a scope and follows it."""

import asyncio
import threading
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path

from textual import events
from textual.app import ComposeResult
from textual.containers import Horizontal

from flows.changes.reader import Reader
from harness.host.key_names import key_label
from state.errors import WipdeckError
from state.git.patches import CONTEXT
from state.types.diff import Part, Review, Scope
from state.types.text import counted, one_line
from tui.views.base import NARROW_COLUMNS, View
from widgets import palette
from widgets.board import Board, Row, Seam, Span, clickable, spread, width_of
from widgets.diff import DiffLines
from widgets.diff_rows import line_counts
from widgets.diff_tree import DiffTree
from widgets.highlight import lexer_for
from widgets.lines import Lines

CONTEXT_STEP = 20
# The screen waits this long for the first read: an empty frame would only delay the full one.
FIRST_PAINT_SECONDS = 0.1
# For the read to start git. While the view is busy, each of its system calls costs it a turn.
HEAD_START_SECONDS = 0.002


class Summary(Board):
    """What the scope holds, and what waits for the user."""

    DEFAULT_CSS = "Summary { height: 1; }"

    def __init__(self, view: "Reading") -> None:
        super().__init__()
        self._view = view

    def rows(self, width: int) -> list[Row]:
        view, review = self._view, self._view.review
        if review is None:
            return []
        title = [Span(f" {one_line(review.title)}", palette.HEADING), Span(" ▾", palette.MUTED)]
        left = clickable(title, partial(view.run_action, "scope"))
        if review.files and not review.is_preview:
            added, removed = (
                sum(f.added for f in review.files),
                sum(f.removed for f in review.files),
            )
            left += [Span(f"  {counted(len(review.files), 'file')}"), *line_counts(added, removed)]
        place = f"in {Path(review.checkout).name}" * (review.checkout != str(view.project.checkout))
        notes = [review.note, place, "whitespace ignored" * view.ignores_whitespace]
        left.append(Span(f"  {one_line(', '.join(filter(None, notes)))}", palette.MUTED))
        right = [] if review.is_preview else self._waiting(review, brief=False)
        if right and width_of(left) + width_of(right) > width:
            right = self._waiting(review, brief=True)
        return [spread(left, right, width)]

    def _waiting(self, review: Review, brief: bool) -> list[Span]:
        counts = (
            (len(review.reviewed), "✓", "reviewed", palette.GOOD, ""),
            (review.unsent, "✎", "unsent", palette.WARNING, "comments"),
            (len(review.staged), "●", "staged", palette.GOOD, "other_side"),
        )
        return [
            Span(f" {mark} {count}{'' if brief else f' {word}'} ", ink, self._click(action))
            for count, mark, word, ink, action in counts
            if count
        ]

    def _click(self, action: str) -> Callable[[], object] | None:
        return partial(self._view.run_action, action) if action else None


class Beside(Horizontal):
    BLANK = True


class Reading(View):
    BLANK = True  # its children cover it
    DEFAULT_CSS = """
    Reading DiffTree { width: 25%; min-width: 26; max-width: 44; }
    Reading DiffLines { width: 1fr; }
    Reading.-one-part DiffTree { width: 1fr; max-width: 100%; }
    """

    def __init__(self) -> None:
        super().__init__()
        self.review: Review | None = None
        self.ignores_whitespace = False
        self.page, self.files, self._seam = DiffLines(empty=""), DiffTree(), Seam()
        self.page.moved = self._point_at_file
        self._summary = Summary(self)
        self._contexts: dict[str, int] = {}
        self._watched: str | None = None
        self._tree_wanted: bool | None = None
        self._last_focused = self.page
        self._first_paint = ExitStack()
        self._worktree_pane: str | None = None
        self._reader = Reader(self.project, Scope())

    def compose(self) -> ComposeResult:
        yield self._summary
        yield Beside(self.files, self._seam, self.page)

    async def begin(self) -> None:
        self._worktree_pane = self._pane_in_worktree()
        self._first_paint.callback(self.refresh)
        self._first_paint.enter_context(self.app.batch_update())
        self.app.set_timer(FIRST_PAINT_SECONDS, self._first_paint.close)
        self.set_scope(self._pane_scope())
        await asyncio.sleep(HEAD_START_SECONDS)
        self._arrange()

    @property
    def is_settled(self) -> bool:
        return super().is_settled and (self._watched is not None or not self.display)

    def _watch(self, checkout: str) -> None:
        """Only after the first screen, which listing a large checkout's folders would hold up."""
        if self._watched is None:
            self.follow(self._folders, self._changed)
        elif checkout != self._watched and self._awake:
            for each in self._followed:
                each.stop.set()
                self._start(each)
        self._watched = checkout

    def _folders(self) -> list[Path]:
        try:
            return self._reader.folders()
        except WipdeckError:  # the read reports it
            return [self.project.checkout]

    def _changed(self, paths: set[Path]) -> None:
        self._reader.touch(paths)
        self.read()

    def hidden(self) -> None:
        self.job(self._reader.look_away, failed=lambda _: None)

    def on_unmount(self) -> None:
        if self._awake:
            threading.Thread(target=self._leave).start()

    def _leave(self) -> None:
        with suppress(WipdeckError, OSError):
            self._reader.look_away()

    # Loading

    @property
    def scope(self) -> Scope:
        return self._reader.scope

    def _pane_in_worktree(self) -> str | None:
        seat = self.shell.seat
        inside = seat is None or Path(seat.member.directory).is_relative_to(self.project.checkout)
        return None if inside or seat is None else seat.member.id

    def _pane_scope(self) -> Scope:
        return Scope("pane", self._worktree_pane) if self._worktree_pane else Scope()

    def state_changed(self) -> None:
        """A pane in another checkout has none of its work in this one, so the view goes along."""
        showing = self.display and self.has_begun
        if showing and (pane := self._pane_in_worktree()) != self._worktree_pane:
            self._worktree_pane = pane
            self.set_scope(self._pane_scope())

    def set_scope(self, scope: Scope) -> None:
        self._reader, self._contexts = Reader(self.project, scope), {}
        self.read()

    def read(self) -> None:
        reader, previewing = self._reader, not (self.review and self.review.files)
        lately = self.shell.status.previewed
        options = partial(
            reader.read, ignore_whitespace=self.ignores_whitespace, contexts=dict(self._contexts)
        )

        def work() -> Review:
            if previewing and (preview := reader.preview(lately)):
                return preview
            review = options()
            for file in review.files:
                lexer_for(file.path)  # here, so that no scroll waits for one
            return review

        self.job(
            work, partial(self._show, reader), group="read", failed=partial(self._fail, reader)
        )

    def reread(self, *_: object) -> None:
        self._changed(set())

    def _show(self, reader: Reader, review: Review) -> None:
        if reader is self._reader and review != self.review:
            self.present(review)

    def present(self, review: Review) -> None:
        if self.review and self.review.scope != review.scope:
            self.page.show_files(())
        self.review, self.page.empty = review, self._when_empty(review)
        self.page.show_files(
            review.files,
            comments=review.comments,
            reviewed=review.reviewed,
            colour=not review.is_preview,
        )
        self.files.show_files(review.files, review.reviewed, review.comments, review.staged)
        self._point_at_file()
        self._redraw()
        if review.is_preview:
            self.call_after_refresh(self.read)
        self.call_after_refresh(self._watch, review.checkout)

    def _fail(self, reader: Reader, error: Exception) -> None:
        if reader is self._reader:
            self.review = None
            other = f"\n\nPress {self.key_for('scope')} for another scope."
            self.page.empty = self.shell.explain(error) + other * bool(self.project.git_dir)
            self.page.show_files(())
            self.files.show_files((), (), (), {})
            self._watch("")
            self._redraw()

    def _redraw(self) -> None:
        self._first_paint.close()
        self._summary.redraw()
        self._arrange()
        self.refresh_bindings()

    def _when_empty(self, review: Review) -> str:
        key, text = (
            self.key_for,
            "Nothing is staged." if self.scope.kind == "staged" else "No changes.",
        )
        if review.staged and self.scope.kind == "unstaged":
            text = (
                f"Everything is staged: {key('other_side')} shows it, {key('commit')} commits it."
            )
        return f"\n{text}\n\nPress {key('scope')} for a subtask, a turn, a commit or the branch."

    def key_for(self, name: str) -> str:
        bindings = (b for _, b in self._bindings if b.id == f"diff.{name}")
        keys = self.shell.keymap.changed.get(f"diff.{name}") or [next(bindings).key]
        return key_label(keys[0])

    # The tree beside the page

    def on_resize(self, event: events.Resize) -> None:
        self.call_later(self._arrange)

    def _arrange(self) -> None:
        """Where there is no room for both, the tree takes the page's place while it is wanted."""
        narrow = (self.size.width or self.app.size.width) < NARROW_COLUMNS
        wanted = not narrow if self._tree_wanted is None else self._tree_wanted
        self.files.display = wanted and not self._is_empty
        self.page.display = not (narrow and self.files.display)
        self._seam.display = self.files.display and self.page.display
        self.set_class(narrow, "-one-part")
        for part, other in ((self.files, self.page), (self.page, self.files)):
            if self.screen.focused is part and not part.display:
                self.screen.set_focus(other)

    @property
    def _is_empty(self) -> bool:
        """Not while the first read is under way: laying out twice would delay the first screen."""
        return bool(self.page.empty) and not self.page.files

    def action_tree(self) -> None:
        self._tree_wanted = not self.files.display
        self._arrange()

    def action_to_tree(self) -> None:
        if not self.files.display:
            self.action_tree()
        if self.files.display:
            self.screen.set_focus(self.files)

    def action_to_page(self) -> None:
        if not self.page.display:
            self._tree_wanted = None
            self._arrange()
        self.screen.set_focus(self.page)

    def on_lines_highlighted(self, event: Lines.Highlighted) -> None:
        if event.lines is self.page:
            self._point_at_file()
        elif self.files.has_focus and (node := self.files.node) and node.files[0] != self.page.file:
            self.page.go_to_file(node.files[0].path)

    def _point_at_file(self) -> None:
        if self.page.file and not self.files.has_focus:
            self.files.go_to_file(self.page.file.path)

    def parts(self, *, hunk: bool = True) -> list[Part]:
        """What the next action is about. Asking ends the range."""
        if self.files.has_focus:
            parts = [Part(file) for file in self.files.chosen]
        else:
            parts = self.page.parts(hunk=hunk)
        self.files.end_range()
        self.page.end_range()
        return parts

    # How much is shown

    def action_whitespace(self) -> None:
        self.ignores_whitespace = not self.ignores_whitespace
        self.reread()

    def action_context(self, steps: int) -> None:
        if file := self.page.file:
            now = self._contexts.get(file.path, CONTEXT)
            self._contexts[file.path] = now * 2 + CONTEXT_STEP if steps > 0 else CONTEXT
            self.read()

    def action_edit(self) -> None:
        if self.review and (file := self.page.file):
            path, line = Path(self.review.checkout, file.path), self.page.line
            if not path.exists():
                raise WipdeckError(f"{file.path} is not there to edit")
            locate = partial(self._reader.line_now, file, line)
            self.job(locate, partial(self.edit, path))
