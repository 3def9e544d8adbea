"""Following one scope while files change, at the cost of only what changed."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from heapq import nsmallest
from pathlib import Path
from queue import SimpleQueue

from flows.changes.marks import note_look, reviewed_paths
from flows.changes.scopes import Selection, checkout_of, select
from flows.changes.upkeep import tidy_if_due
from flows.comments import COMMENTS, place_comments
from flows.turns.records import news_folder
from state.git.checkout import Checkout
from state.git.facts import watched_folders
from state.git.merging import edits, follow, is_text
from state.git.patches import Differ
from state.git.snapshots import (
    MAX_CHANGED_FILES,
    MAX_NAMED_PATHS,
    Working,
    current_versions,
    read_working,
    unstaged_changes,
    working_versions,
)
from state.git.status import PathStatus, Survey, read_status, survey
from state.types.diff import DiffLine, FileDiff, Review, Scope, tree_order
from state.types.project import Project

PREVIEWED_FILES = 8
# A change to one of these can change what git says of any other file.
_FAR_REACHING = {".gitignore", ".gitattributes", ".gitmodules", ".git"}


def previewed_paths(statuses: Mapping[str, PathStatus]) -> tuple[str, ...]:
    """The first of the edited files, or none if the whole is as quick to read, or is refused."""
    paths = [path for path, each in statuses.items() if each.edited]
    is_worth_it = 2 * PREVIEWED_FILES < len(paths) <= MAX_CHANGED_FILES
    return tuple(nsmallest(PREVIEWED_FILES, paths, key=tree_order)) if is_worth_it else ()


class Reader:
    """`preview` and `read` are for one thread at a time. Only `touch` does not block."""

    def __init__(self, project: Project, scope: Scope) -> None:
        self.project, self.scope = project, scope
        self._touched: SimpleQueue[set[Path]] = SimpleQueue()
        self._working: Working | None = None
        self._out_of_touch = True
        self._seen: Working | None = None
        self._surveyed: Survey | None = None  # for a preview
        self._differ: Differ | None = None

    @cached_property
    def checkout(self) -> Checkout:
        return checkout_of(self.project, self.scope)

    def folders(self) -> list[Path]:
        return [news_folder(self.project.key), *watched_folders(self.checkout.project)]

    def touch(self, paths: set[Path]) -> None:
        """These files have changed. With none named, any may have."""
        self._touched.put(paths)
        self._out_of_touch |= not paths

    def preview(self, lately: Sequence[str] = ()) -> Review | None:
        """The first files of a large change, which can be shown long before the rest.

        `lately` is what `previewed_paths` last gave for the project's own checkout.
        """
        if self.scope.kind != "unstaged" or not self._out_of_touch:
            return None
        self._out_of_touch = False
        if lately and self.checkout.path == self.project.checkout:
            statuses = read_status(self.checkout, lately)
        else:
            self._surveyed = _, whole = survey(self.checkout)
            statuses = {path: whole[path] for path in previewed_paths(whole)}
        first = statuses.values()
        changes = unstaged_changes(first, working_versions(self.checkout, first))
        if not changes:
            return None
        files = Differ(self.checkout).few_unstaged(changes)
        selection = Selection("Unstaged", (), "reading the other files…")
        return self._review(selection, files, statuses, is_preview=True)

    def read(
        self, *, ignore_whitespace: bool = False, contexts: Mapping[str, int] | None = None
    ) -> Review:
        self._out_of_touch = False
        working = self._refresh()
        if not self._differ or self._differ.ignore_whitespace != ignore_whitespace:
            self._differ = Differ(self.checkout, ignore_whitespace=ignore_whitespace)
        selection = select(self.checkout, self.scope, lambda: working)
        files = self._differ.diffs(selection.changes, contexts)
        self._working = self._seen = working
        return self._review(selection, files, working.statuses)

    def line_now(self, file: FileDiff, line: DiffLine | None) -> int:
        """Its number in the file as it is now, which an old turn or commit does not show."""
        number = line.new if line else next((e.new for e in file.lines() if e.sign in "+-"), 0)
        now = current_versions(self.checkout, [file.path])[1][file.path]
        if not is_text(self.checkout, file.change.new, now):
            return number + 1
        hunks = edits(self.checkout, file.change.new, now)
        return follow(range(number, number + 1), hunks)[0].start + 1

    def look_away(self) -> None:
        """What was last read is where "since I last looked" starts from now on."""
        if working := self._seen:
            note_look(working)
            tidy_if_due(self.checkout)

    def _refresh(self) -> Working:
        """A read that fails keeps nothing, so the next one starts afresh."""
        working, surveyed = self._working, self._surveyed
        self._working = self._surveyed = None
        bursts = [self._touched.get() for _ in range(self._touched.qsize())]
        paths = self._own_paths(set().union(*bursts)) if all(bursts) else None
        if working is None or paths is None:
            return read_working(self.checkout, None if bursts else surveyed)
        return working.refreshed(paths) if paths else working

    def _own_paths(self, touched: Iterable[Path]) -> set[str] | None:
        """None if more than these files may differ now."""
        checkout, news, paths = self.checkout, news_folder(self.project.key), set()
        for path in touched:
            if path.is_relative_to(news):
                continue
            if checkout.path not in path.parents or path.is_relative_to(checkout.git_dir):
                return None
            inner = path.relative_to(checkout.path)
            paths.add(str(inner))
            nested = any((checkout.path / each / ".git").exists() for each in inner.parents[:-1])
            if nested or len(paths) > MAX_NAMED_PATHS or _FAR_REACHING.intersection(inner.parts):
                return None
        return paths

    def _review(
        self,
        selection: Selection,
        files: list[FileDiff],
        statuses: Mapping[str, PathStatus],
        is_preview: bool = False,
    ) -> Review:
        comments = COMMENTS.all(self.project.key)
        return Review(
            scope=self.scope,
            checkout=str(self.checkout.path),
            title=selection.title,
            note=selection.note,
            files=tuple(files),
            pane=selection.pane,
            start=selection.start,
            comments=place_comments(self.checkout, comments, files),
            unsent=sum(not each.sent_to for each in comments),
            reviewed=reviewed_paths(self.checkout, files),
            staged={p: not each.edited for p, each in statuses.items() if each.head != each.index},
            is_preview=is_preview,
        )
