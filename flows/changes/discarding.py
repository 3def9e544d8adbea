"""Taking changes out of the files, after a preview, and putting them back."""

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import NamedTuple

from msgspec import Struct

from flows.changes.parts import Stale, applied, check_unchanged, deltas, meaningful, meet, paths_of
from flows.changes.staging import write_index
from flows.turns.pauses import by_the_user
from state.errors import Refused
from state.files import locked
from state.git.checkout import Checkout
from state.git.merging import Overlap, carry, edits, is_text, with_hunks
from state.git.patches import Differ
from state.git.snapshots import current_versions, ignored_in, staged_changes
from state.git.status import read_status
from state.git.worktree_files import Copy, copy_of, is_blocked, restore_copy, write_version
from state.records import Table
from state.types.diff import SUBMODULE_MODE, Change, FileDiff, Part, Review, Version
from state.types.text import capped

KEPT_DISCARDS = 50


class Plan(NamedTuple):
    checkout: Checkout
    changes: list[Change]  # from each file as it is, to what it will be
    preview: list[FileDiff]  # what will be lost, as the diff showed it
    left: dict[str, str]  # the paths that are left alone, and why
    unstages: bool  # the scope shows staged lines too, which the next commit would bring back


class Lost(Struct, frozen=True):
    raw_path: bytes
    before: Version | None
    after: Version | None
    copy: Copy | None


class Discard(Struct, frozen=True):
    id: str
    checkout: str
    files: tuple[Lost, ...]


DISCARDS = Table("discard", Discard)


def plan_discard(review: Review, parts: Iterable[Part]) -> Plan:
    if review.scope.kind == "commit":
        raise Refused("this is committed; use `git revert`")
    if review.scope.kind == "staged":
        raise Refused("this is staged; unstage it first")
    checkout, parts = Checkout.at(review.checkout), meaningful(parts)
    _, files = current_versions(checkout, paths_of(parts))
    changes: list[Change] = []
    left: dict[str, str] = {}
    # A file that is no longer ignored looks new, but may have been there all along.
    added = [part.file.path for part in parts if not part.file.change.old]
    unseen = ignored_in(checkout, review.start, added) if review.start and added else set()
    for part in parts:
        try:
            if reason := _reason_to_leave(part, unseen):
                left[part.file.path] = reason
            else:
                changes += _undoing(checkout, review, part, files)
        except Overlap:
            left[part.file.path] = "changed since"
    leaving = {each.path for each in changes if not each.new}
    blocked = [c.path for c in changes if not c.old and is_blocked(checkout, c.path, leaving)]
    left |= dict.fromkeys(blocked, "something else is in its place")
    # The other half of a rename stays too.
    blocked += [part.file.path for part in parts if part.file.old_path in blocked]
    changes = [each for each in changes if each.path not in blocked and each.old != each.new]
    if not changes:
        raise Refused(f"nothing to discard: {reasons(left) or 'it is gone already'}")
    lost = [Change(each.path, each.new, each.old) for each in changes]
    return Plan(
        checkout, changes, Differ(checkout).diffs(lost), left, review.scope.kind != "unstaged"
    )


def reasons(left: Mapping[str, str], most: int = 4) -> str:
    return ", ".join(capped([f"{path} ({why})" for path, why in left.items()], most))


def _undoing(
    checkout: Checkout, review: Review, part: Part, files: Mapping[str, Version | None]
) -> list[Change]:
    check_unchanged(checkout, review, part, files[part.file.path])
    return [
        Change(each.path, now, applied(checkout, part, each, now, backwards=True))
        for each in deltas(checkout, part, backwards=True)
        for now in [files[each.path]]
    ]


def _reason_to_leave(part: Part, unseen: set[str]) -> str:
    change = part.file.change
    sides = [each for each in (change.old, change.new) if each]
    if change.shared or change.conflicted:
        return "shared" if change.shared else "in conflict"
    if any(each.mode == SUBMODULE_MODE for each in sides):
        return "a submodule"
    if part.file.unread:
        return "too large to keep a copy of"
    return "ignored before the turn" if change.path in unseen else ""


def discard(plan: Plan) -> None:
    """The copies for undo are recorded before any file is touched."""
    checkout, key = plan.checkout, plan.checkout.project.key
    with locked(checkout.path / "index"):
        _, files = current_versions(checkout, {each.path for each in plan.changes})
        for each in plan.changes:
            if files[each.path] != each.old:
                raise Stale(each.path)
        lost = tuple(
            Lost(os.fsencode(each.path), each.old, each.new, copy_of(checkout, each.path))
            for each in plan.changes
        )
        record = Discard(os.urandom(6).hex(), str(checkout.path), lost)
        DISCARDS.put(key, record.id, record)
        if plan.unstages:
            _unstage(plan)
        with by_the_user(checkout, files):
            for each in sorted(plan.changes, key=lambda each: each.new is not None):
                write_version(checkout, each.path, each.old, each.new)
    for old in DISCARDS.all(key)[:-KEPT_DISCARDS]:
        DISCARDS.delete(key, old.id)


def _unstage(plan: Plan) -> None:
    """Other text that is staged at those lines was not shown, and stays."""
    checkout, wanted = plan.checkout, {}
    staged = {each.path: each for each in staged_changes(read_status(checkout))}
    parts = {path: Part(file) for file in plan.preview for path in (file.path, file.old_path)}
    for each in plan.changes:
        if (path := each.path) in staged:
            with suppress(Overlap):
                made = applied(checkout, parts[path], each, staged[path].new, backwards=True)
                wanted[path] = _only_where_staged(checkout, staged[path], made)
    write_index(checkout, wanted, dict.fromkeys(wanted))


def _only_where_staged(checkout: Checkout, staged: Change, made: Version | None) -> Version | None:
    """A line that comes back elsewhere was never staged, and must not be now."""
    head, index = staged.old, staged.new
    if not (index and made and is_text(checkout, head, index, made)):
        return made
    ahead = edits(checkout, index, head)
    hunks = [hunk for hunk in edits(checkout, index, made) if meet([hunk], ahead)]
    return Version(made.mode, with_hunks(checkout, index, made, hunks).id)


def undo_discard(checkout: Checkout) -> int:
    """Bring back the newest discard, around any later edits. Gives the number of files."""
    key = checkout.project.key
    with locked(checkout.path / "index"):
        records = [each for each in DISCARDS.all(key) if each.checkout == str(checkout.path)]
        if not records:
            raise Refused("there is no discard to undo")
        lost = {os.fsdecode(each.raw_path): each for each in records[-1].files}
        _, files = current_versions(checkout, lost.keys())
        leaving = {path for path, each in lost.items() if not each.before}
        wanted = {path: _restored(checkout, lost[path], files[path], leaving) for path in lost}
        with by_the_user(checkout, lost):
            for path in sorted(lost, key=lambda path: path not in leaving):
                if wanted[path] == lost[path].before:
                    restore_copy(checkout, path, lost[path].copy)
                else:
                    write_version(checkout, path, files[path], wanted[path])
        DISCARDS.delete(key, records[-1].id)
    return len(lost)


def _restored(
    checkout: Checkout, lost: Lost, now: Version | None, leaving: set[str]
) -> Version | None:
    path = os.fsdecode(lost.raw_path)
    try:
        if not now and lost.before and is_blocked(checkout, path, leaving):
            raise Overlap
        return carry(checkout, lost.after, lost.before, now)
    except Overlap:
        raise Refused(
            f"{path} has other changes at those lines now; take them out, then undo"
        ) from None
