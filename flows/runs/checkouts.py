"""Where a run edits, and what its files are at one moment."""

import json
from collections.abc import Callable, Iterable
from functools import lru_cache
from pathlib import Path

from msgspec import Struct

from flows.runs.run import Run
from flows.worktrees import Worktree, create_worktree
from flows.worktrees.records import WORKTREES
from state.errors import Refused
from state.files import read_text, write_atomic
from state.git.checkout import Checkout
from state.git.facts import current_branch
from state.git.snapshots import Working, is_bookkeeping, make_tree, read_working
from state.git.status import read_status
from state.trackers.finding import configured_tickets
from state.types.diff import Change
from state.types.text import printable


class Place(Struct, frozen=True, kw_only=True):
    directory: str
    branch: str  # empty with a detached HEAD
    base: str  # the branch that the work starts from, else the commit
    base_commit: str  # empty before the first commit
    is_worktree: bool = False  # whether it was made for this run


class Snapshot(Struct, frozen=True, kw_only=True):
    """HEAD with the uncommitted work on top. Bookkeeping, and what checks made, are no work."""

    head: str | None
    tree: str
    files: tuple[str, ...]  # those that differ from HEAD, as they can be shown


def clean_checkout(
    run: Run, key: str, name: str, *, worktree: bool = False, start: str = "", base: str = ""
) -> Place:
    """The user's checkout if it is clean and free, else a new worktree. The run then holds it.

    `start` and `base` are as for `create_worktree`.
    """
    checkout = Checkout(run.project)
    place = run.step(key, "", lambda: None if worktree else _in_place(run, checkout), Place | None)
    if place is None:
        older = run.step(f"{key}/older", "", lambda: list(_worktrees(run)), list[str])
        place = run.step(
            f"{key}/worktree",
            "Make a worktree",
            lambda: _place_of(run, create_worktree(run.project, name, start, base)),
            Place,
            reconcile=lambda: _made_before(run, name, older),
        )
    run.hold_checkout(place.directory)
    return place


def snapshot(run: Run, key: str, directory: str) -> Snapshot:
    return run.step(key, "", lambda: snapshot_now(run, Checkout.at(directory)), Snapshot)


def snapshot_now(run: Run, checkout: Checkout) -> Snapshot:
    """For use inside a step."""
    return snapshot_of(run, read_working(checkout))


def snapshot_of(run: Run, working: Working) -> Snapshot:
    changes = frozenset(work_in(run, working))
    files = tuple(sorted(printable(each.path) for each in changes))
    tree = _tree(working.checkout, working.head, changes)
    return Snapshot(head=working.head, tree=tree, files=files)


@lru_cache(maxsize=1)
def _tree(checkout: Checkout, head: str | None, changes: frozenset[Change]) -> str:
    """The same files are looked at several times on their way to a commit."""
    return make_tree(checkout, {each.path: each.new for each in changes}, head)


def work_in(run: Run, working: Working) -> list[Change]:
    is_work = _work_test(working.checkout)
    changes = [each for each in working.since(working.head) if is_work(each.path)]
    if conflict := next((each for each in changes if each.conflicted), None):
        raise Refused(f"{conflict.path} is in conflict; resolve and stage it, then resume the run")
    # Staging such a file is how the user says that it belongs to the work.
    litter = litter_of(run) - {path for path, each in working.statuses.items() if each.index}
    return [each for each in changes if each.old or each.path not in litter]


def litter_of(run: Run) -> set[str]:
    """What this run's checks or its worktree's set-up have made, and git does not ignore."""
    path = _litter_path(run)
    return set(json.loads(read_text(path))) if path.exists() else set()


def add_litter(run: Run, paths: Iterable[str]) -> None:
    write_atomic(_litter_path(run), json.dumps(sorted(litter_of(run).union(paths))))


def _work_test(checkout: Checkout) -> Callable[[str], bool]:
    """Config may have put the tickets in a folder of the checkout."""
    folder = configured_tickets(checkout.project)
    return lambda path: (
        not (is_bookkeeping(path) or (folder and (checkout.path / path).parent == folder))
    )


def _litter_path(run: Run) -> Path:
    return run.folder / "litter.json"


def _in_place(run: Run, checkout: Checkout) -> Place | None:
    if any(map(_work_test(checkout), read_status(checkout))):
        run.say("The checkout has uncommitted changes, which stay as they are")
        return None
    try:
        run.hold_checkout(checkout.path)
    except Refused:
        run.say("Another run is editing the checkout")
        return None
    branch, head = current_branch(checkout) or "", checkout.resolve("HEAD") or ""
    return Place(directory=str(checkout.path), branch=branch, base=branch or head, base_commit=head)


def _worktrees(run: Run) -> dict[str, Worktree]:
    return {each.path: each for each in WORKTREES.all(run.project.key) if not each.removed}


def _made_before(run: Run, name: str, older: list[str]) -> Place | None:
    """One whose set-up was cut off is not used."""
    for path, each in _worktrees(run).items():
        if each.name == name and each.ready_at and path not in older and not run.holder_of(path):
            return _place_of(run, each)
    return None


def _place_of(run: Run, worktree: Worktree) -> Place:
    run.say(f"  {worktree.branch} in {worktree.path}")
    made = read_status(Checkout.at(worktree.path))  # by its set-up
    add_litter(run, (path for path, each in made.items() if not each.head))
    return Place(
        directory=worktree.path,
        branch=worktree.branch,
        base=worktree.base,
        base_commit=worktree.base_commit,
        is_worktree=True,
    )
