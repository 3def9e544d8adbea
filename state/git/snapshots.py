"""The files as they are now, stored so that they can be compared later."""

import os
import stat
import tempfile
import time
from collections.abc import Collection, Iterable, Mapping
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from state.errors import WipdeckError
from state.files import SETTLED_SECONDS
from state.git.checkout import Checkout, GitError, fields, joined
from state.git.objects import (
    empty_tree,
    is_stored,
    listed_versions,
    scratch_index,
    store_blob,
    stored_start,
)
from state.git.status import PathStatus, Survey, read_status, survey, version
from state.project import find_project
from state.types.diff import FILE_MODE, SUBMODULE_MODE, Change, Version

MAX_FILE_BYTES = 32 << 20
MAX_TOTAL_BYTES = 1 << 30
MAX_CHANGED_FILES = 20_000
# For more paths than this, asking git about all of them is quicker.
MAX_NAMED_PATHS = 100
# What stands in for a file that is too large or unreadable. It must never be written back.
STAND_IN = b"\0wipdeck keeps no copy of this file\0"
# Task records and trackers change alongside the work, and are no part of it.
BOOKKEEPING = (".wip", ".beads", ".dex", ".scratch")

_known: dict[tuple[object, ...], Version] = {}


class Working(NamedTuple):
    """A checkout at one moment: every path that differs from HEAD, with its file stored."""

    checkout: Checkout
    head: str | None
    statuses: dict[str, PathStatus]
    files: dict[str, Version | None]

    def refreshed(self, paths: Collection[str]) -> "Working":
        """As it is now, given that nothing has changed but the files at and below `paths`."""
        fresh = read_status(self.checkout, list(paths))
        below = tuple(f"{path}/" for path in paths)
        kept = [each for each in self.statuses if each not in paths and not each.startswith(below)]
        files = working_versions(self.checkout, fresh.values())
        return self._replace(
            statuses={path: self.statuses[path] for path in kept} | fresh,
            files={path: self.files[path] for path in kept} | files,
        )

    def unstaged(self) -> list[Change]:
        return unstaged_changes(self.statuses.values(), self.files)

    def since(self, tree: str | None) -> list[Change]:
        """From a commit or snapshot, or from nothing, to the files."""
        committed = tree_changes(self.checkout, tree, self.head)
        old = {path: status.head for path, status in self.statuses.items()}
        old |= {each.path: each.old for each in committed}
        new = {each.path: each.new for each in committed} | self.files
        conflicts = {path for path, status in self.statuses.items() if status.conflicted}
        return [
            Change(path, old[path], new[path], conflicted=path in conflicts)
            for path in old
            if old[path] != new[path]
        ]

    def snapshot(self) -> str:
        """A tree of every file that is not ignored."""
        return make_tree(self.checkout, self.files, self.head)


def read_working(checkout: Checkout, surveyed: Survey | None = None) -> Working:
    head, statuses = surveyed or survey(checkout)
    return Working(checkout, head, statuses, working_versions(checkout, statuses.values()))


def current_versions(
    checkout: Checkout, paths: Collection[str]
) -> tuple[dict[str, Version | None], dict[str, Version | None]]:
    """These paths in the index, and as files."""
    named = list(paths) if len(paths) <= MAX_NAMED_PATHS else []
    statuses = {path: each for path, each in read_status(checkout, named).items() if path in paths}
    listed = listed_versions(checkout.read("ls-files", "--stage", "-z", "--", *named))
    index = {path: statuses[path].index if path in statuses else listed.get(path) for path in paths}
    return index, index | working_versions(checkout, statuses.values())


def is_stand_in(checkout: Checkout, version: Version | None) -> bool:
    return bool(version and stored_start(checkout, version.id).startswith(STAND_IN))


def unstaged_changes(
    statuses: Iterable[PathStatus], files: Mapping[str, Version | None]
) -> list[Change]:
    changes = (
        Change(
            status.path,
            status.index,
            files[status.path],
            conflicted=status.conflicted,
            note="has uncommitted changes" * status.busy_submodule,
        )
        for status in statuses
    )
    return [each for each in changes if each.old != each.new or each.conflicted or each.note]


def staged_changes(statuses: Mapping[str, PathStatus]) -> list[Change]:
    return [
        Change(path, each.head, each.index)
        for path, each in statuses.items()
        if each.head != each.index
    ]


def take_snapshot(checkout: Checkout) -> str:
    return read_working(checkout).snapshot()


def make_tree(
    checkout: Checkout, versions: Mapping[str, Version | None], base: str | None = None
) -> str:
    with scratch_index(checkout) as index:
        if base:
            index.read("read-tree", "--no-sparse-checkout", "--no-recurse-submodules", base)
        index.put(versions)
        return index.write_tree()


@lru_cache(maxsize=512)
def tree_changes(checkout: Checkout, old: str | None, new: str | None) -> tuple[Change, ...]:
    """Between two commits or trees, given by id. None is the empty tree."""
    if old == new:
        return ()
    trees = (old or empty_tree(checkout), new or empty_tree(checkout))
    options = ("-r", "-z", "--no-renames", "--ignore-submodules=none")
    listing = fields(checkout.read("diff-tree", *options, *trees))
    changes = []
    for about, path in zip(listing[::2], listing[1::2], strict=True):
        old_mode, new_mode, old_id, new_id, _ = about[1:].split()
        changes.append(Change(path, version(old_mode, old_id), version(new_mode, new_id)))
    return tuple(changes)


def ignored_in(checkout: Checkout, tree: str, paths: list[str]) -> set[str]:
    """Those that a snapshot's own `.gitignore` files kept out of it."""
    names = {str(parent / ".gitignore") for path in paths for parent in Path(path).parents}
    listed = fields(checkout.read("ls-tree", "-r", "-z", "--name-only", tree))
    with tempfile.TemporaryDirectory(prefix="wipdeck-") as folder:
        for name in names.intersection(listed):
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, name).write_bytes(checkout.read("cat-file", "blob", f"{tree}:{name}"))
        place = ("-C", folder, f"--git-dir={checkout.git_dir}", "--work-tree=.")
        words = (*place, "check-ignore", "--no-index", "-z", "--stdin")
        # It takes no literal paths, and `./` keeps one from being read as magic.
        stdin, env = joined([f"./{path}" for path in paths]), {"GIT_LITERAL_PATHSPECS": "0"}
        found = checkout.read(*words, stdin=stdin, env=env, allowed=(0, 1))
    return {path.removeprefix("./") for path in fields(found)}


def is_bookkeeping(path: str) -> bool:
    return path.partition("/")[0] in BOOKKEEPING


def working_versions(
    checkout: Checkout, statuses: Collection[PathStatus]
) -> dict[str, Version | None]:
    """Each path's file as it is now, with its content stored."""
    if len(statuses) > MAX_CHANGED_FILES:
        raise _too_much(f"{len(statuses):,} changed files", f"{MAX_CHANGED_FILES:,}")
    try:
        return _working_versions(checkout, statuses)
    except GitError:  # git gives up on a file that is being written as it reads
        return _working_versions(checkout, statuses)


def _working_versions(
    checkout: Checkout, statuses: Collection[PathStatus]
) -> dict[str, Version | None]:
    versions = {each.path: None if each.edited else each.index for each in statuses}
    unknown: dict[PathStatus, os.stat_result] = {}
    for each in statuses:
        if each.edited and not each.missing and (facts := _lstat(checkout, each.path)):
            known = _known.get(_signature(each, facts))
            if known and is_stored(checkout, known.id):
                versions[each.path] = known
            elif stat.S_ISDIR(facts.st_mode):
                versions[each.path] = _submodule(checkout, each.path)
            else:
                unknown[each] = facts
    if unknown:
        versions |= _store(checkout, unknown)
    return versions


def _store(checkout: Checkout, files: Mapping[PathStatus, os.stat_result]) -> dict[str, Version]:
    total = sum(facts.st_size for facts in files.values() if facts.st_size <= MAX_FILE_BYTES)
    if total > MAX_TOTAL_BYTES:
        raise _too_much(f"{total >> 20:,} MB of changed files", f"{MAX_TOTAL_BYTES >> 20:,} MB")
    settled = time.time() - SETTLED_SECONDS
    returns = {each.path: _has_returns(checkout, each.path, facts) for each, facts in files.items()}
    with scratch_index(checkout) as index:
        # The version in the index can decide a mode, and whether line endings are converted.
        index.put(
            {
                each.path: each.index
                for each in files
                if each.index and (each.index.mode != FILE_MODE or returns[each.path] is not False)
            }
        )
        for wanted in (False, True):
            paths = [path for path, found in returns.items() if found is wanted]
            index.add_files(paths, see_repository=wanted)
        versions = index.versions()
    if len(_known) > 2 * MAX_CHANGED_FILES:
        _known.clear()
    for each, facts in files.items():
        if returns[each.path] is None:
            about = f"{facts.st_size} {facts.st_mtime_ns}".encode()
            mode = each.index.mode if each.index else FILE_MODE
            versions[each.path] = Version(mode, store_blob(checkout, STAND_IN + about))
        if facts.st_ctime < settled and each.path in versions:
            _known[_signature(each, facts)] = versions[each.path]
    return versions


def _has_returns(checkout: Checkout, path: str, facts: os.stat_result) -> bool | None:
    """Whether the file holds a carriage return, or None if it cannot be stored."""
    if stat.S_ISLNK(facts.st_mode):
        return False
    if facts.st_size > MAX_FILE_BYTES or not stat.S_ISREG(facts.st_mode):
        return None
    try:
        with open(f"{checkout.path}/{path}", "rb") as file:
            return b"\r" in file.read()
    except FileNotFoundError:
        return False
    except OSError:
        return None


def _submodule(checkout: Checkout, path: str) -> Version | None:
    inner = find_project(checkout.path / path)
    head = Checkout(inner).resolve("HEAD") if inner.checkout != checkout.path else None
    return Version(SUBMODULE_MODE, head) if head else None


def _lstat(checkout: Checkout, path: str) -> os.stat_result | None:
    try:
        return os.lstat(f"{checkout.path}/{path}")
    except OSError:
        return None


def _signature(status: PathStatus, facts: os.stat_result) -> tuple[object, ...]:
    times = (facts.st_mtime_ns, facts.st_ctime_ns)
    return (status.path, status.index, facts.st_dev, facts.st_ino, facts.st_size, *times)


def _too_much(found: str, limit: str) -> WipdeckError:
    return WipdeckError(f"{found} are over the limit of {limit}; add generated ones to .gitignore")


def work_only(changes: Iterable[Change]) -> list[Change]:
    return [change for change in changes if not is_bookkeeping(change.path)]
