"""Which changes each scope holds."""

import os
from collections.abc import Callable, Sequence
from typing import NamedTuple

from flows.changes.marks import last_look
from flows.members import MEMBERS, project_of
from flows.turns.records import TURNS, Turn
from flows.worktrees.records import worktree_at
from state.errors import WipdeckError
from state.git.checkout import Checkout
from state.git.facts import checkout_at
from state.git.history import default_base, merge_base
from state.git.patches import Differ
from state.git.snapshots import (
    Working,
    read_working,
    staged_changes,
    tree_changes,
    work_only,
)
from state.git.status import read_status
from state.types.diff import Change, FileDiff, Scope
from state.types.project import Project
from state.types.text import counted
from state.types.workspace import Member


class Selection(NamedTuple):
    title: str
    changes: Sequence[Change]
    note: str = ""
    pane: str | None = None
    start: str | None = None


def checkout_of(project: Project, scope: Scope) -> Checkout:
    """Once a worktree is gone, its turns are read from the main checkout."""
    directory = scope.checkout
    if scope.kind in ("pane", "turn"):
        directory = _member(project, scope.subject).directory
    elif scope.kind == "task":
        from flows.tasks.binding import task_directory

        directory = str(task_directory(project, scope.subject))
    return (checkout_at(directory) if directory else None) or Checkout.at(project.checkout)


def scope_files(project: Project, scope: Scope) -> list[FileDiff]:
    checkout = checkout_of(project, scope)
    return Differ(checkout).diffs(select(checkout, scope, lambda: read_working(checkout)).changes)


def changed_files(member: Member) -> list[str] | None:
    """A line for each file that the pane has changed. None if nothing of it was snapshotted."""
    if not turns_of(member) and not worktree_at(member.project, member.directory):
        return None
    return [describe(file) for file in scope_files(project_of(member), Scope("pane", member.id))]


def describe(file: FileDiff) -> str:
    status = f"renamed from {file.old_path}" if file.old_path else file.status
    counts = "binary" if file.binary else f"+{file.added} -{file.removed}"
    facts = ["" if status == "modified" else status, counts, "shared" * file.change.shared]
    return as_text(f"{file.path} ({', '.join(filter(None, facts))})")


def as_text(path: str) -> str:
    """Bytes of a file name that are not UTF-8 become escapes."""
    return os.fsencode(path).decode(errors="backslashreplace")


def turns_of(member: Member) -> list[Turn]:
    return [each for each in TURNS.all(member.project) if each.pane == member.id]


def step_turn(project: Project, scope: Scope, step: int) -> Scope:
    """A pane's turns go round, with all of them together between the last and the first."""
    numbers = [each.number for each in turns_of(_member(project, scope.subject))]
    ring = [Scope("pane", scope.subject), *(Scope("turn", scope.subject, n) for n in numbers)]
    at = ring.index(scope) if scope in ring else -1
    return ring[(at + step) % len(ring)]


def select(checkout: Checkout, scope: Scope, working: Callable[[], Working]) -> Selection:
    match scope.kind:
        case "unstaged":
            return Selection("Unstaged", working().unstaged())
        case "staged":
            return Selection("Staged", staged_changes(read_status(checkout)))
        case "uncommitted":
            return Selection("Uncommitted", working().since(working().head))
        case "unseen":
            tree = last_look(checkout) or working().head
            return Selection("Since I last looked", work_only(working().since(tree)))
        case "commit":
            return _commit(checkout, scope.subject)
        case "branch":
            return _branch(checkout, scope.subject, working())
        case "turn":
            return _turn(checkout, scope, working)
    return _pane_or_task(checkout, scope, working)


def _commit(checkout: Checkout, revision: str) -> Selection:
    """A merge is compared with its first parent."""
    commit = checkout.resolve(revision)
    if commit is None:
        raise WipdeckError(f"no commit is named {revision!r}")
    title = checkout.text("log", "--max-count=1", "--format=%h %s", commit, "--")
    return Selection(title, tree_changes(checkout, checkout.resolve(f"{commit}^"), commit))


def _branch(checkout: Checkout, base: str, working: Working) -> Selection:
    worktree = worktree_at(checkout.project.key, checkout.path)
    if not base and worktree:
        base = worktree.base if checkout.resolve(worktree.base) else worktree.base_commit
    base = base or default_base(checkout)
    changes = work_only(working.since(merge_base(checkout, base)))
    return Selection(f"Branch against {base}", changes)


def _pane_or_task(checkout: Checkout, scope: Scope, working: Callable[[], Working]) -> Selection:
    """In a worktree of its own the branch is the work, whatever has been merged into it.

    Once the branch has been merged back, only the turns still tell what the work was.
    """
    from flows.turns.attribution import Attribution  # slow to import, and most scopes do without

    pane = scope.subject if scope.kind == "pane" else None
    title = _member(checkout.project, pane).name if pane else f"Task {scope.subject}"
    if worktree := worktree_at(checkout.project.key, checkout.path):
        branch = _branch(checkout, "", working())
        if branch.changes or checkout.resolve("HEAD") == worktree.base_commit:
            return Selection(title, branch.changes, f"its b{branch.title[1:]}", pane)
    attribution = Attribution(checkout, working)
    turns = [
        each for each in attribution.turns if scope.subject == (each.pane if pane else each.task)
    ]
    notes = [counted(len(turns), "turn")]
    notes += [f"nothing left to merge into {worktree.base}"] if worktree else []
    notes += ["approximate"] * any(each.approximate for each in turns)
    if pane and turns and turns[0].number > 1:
        notes.append(f"those before turn {turns[0].number} are no longer kept")
    start = turns[0].start.tree if turns else None
    return Selection(title, attribution.combined(turns), ", ".join(notes), pane, start)


def _turn(checkout: Checkout, scope: Scope, working: Callable[[], Working]) -> Selection:
    from flows.turns.attribution import Attribution

    attribution = Attribution(checkout, working)
    member = _member(checkout.project, scope.subject)
    turns = {each.number: each for each in attribution.turns if each.pane == member.id}
    turn = turns.get(scope.turn or max(turns, default=0))
    if turn is None:
        kept = f"turns {min(turns)} to {max(turns)}" if turns else "no turns"
        raise WipdeckError(f"{member.name} has no turn {scope.turn or 1}; it has {kept}")
    notes = ["still running"] * (not turn.end) + ["approximate"] * turn.approximate
    title = f"{member.name}, turn {turn.number} of {max(turns)}"
    return Selection(title, attribution.changes(turn), ", ".join(notes), member.id, turn.start.tree)


def _member(project: Project, pane: str) -> Member:
    if member := MEMBERS.get(project.key, pane):
        return member
    raise WipdeckError(f"no pane has the id {pane!r}")


def member_named(project: Project, name: str) -> Member:
    """An open pane, else the newest closed one of that name, whose turns can still be read."""
    members = sorted(MEMBERS.all(project.key), key=lambda each: not each.closed)
    if found := [each for each in members if name in (each.id, each.name)]:
        return found[-1]
    known = ", ".join(each.name for each in members if not each.closed and each.harness)
    raise WipdeckError(f"no subtask is named {name!r}; this project has: {known or 'none'}")
