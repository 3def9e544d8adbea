"""Removing a worktree and its branch, and never work that exists nowhere else."""

import os
import shutil
import time
from collections.abc import Iterator
from pathlib import Path

from flows.worktrees.records import WORKTREES, Worktree, occupants
from state.errors import Refused
from state.git.checkout import Checkout, fields
from state.git.facts import current_branch, ignored_paths, list_commits
from state.git.history import merge_base
from state.git.merging import Overlap, carry
from state.git.snapshots import tree_changes
from state.git.status import read_status
from state.paths import data_dir
from state.types.text import capped, counted

# Folders that tools fill again by themselves.
_REBUILT = ("__pycache__", "node_modules")
_SIGNS_OF_REBUILT = ("CACHEDIR.TAG", "pyvenv.cfg")


def check_removable(worktree: Worktree) -> None:
    if not os.path.isdir(worktree.path):
        return
    checkout = Checkout.at(worktree.path)
    if str(checkout.path) != worktree.path or checkout.project.key != worktree.project:
        raise Refused(f"{worktree.path} is no longer the worktree that wipdeck made")
    require_committed(checkout, worktree)
    if not current_branch(checkout) and list_commits(checkout, "HEAD", "--not", "--glob=refs/*"):
        raise Refused(f"{worktree.name} has commits that are on no branch; give them one first")


def require_committed(checkout: Checkout, worktree: Worktree) -> None:
    if paths := list(read_status(checkout)):
        listed = ", ".join(capped(paths, 3))
        raise Refused(f"{worktree.name} has uncommitted changes ({listed}); commit or discard them")


def remove_worktree(worktree: Worktree) -> str:
    """Its branch goes too, unless it has commits of its own. Says what was kept, and why."""
    if worktree.removed:
        raise Refused(f"only the branch {worktree.branch} is left of {worktree.name}")
    if inside := occupants(worktree):
        raise Refused(f"{inside[0].name} is still open in that worktree; close it first")
    check_removable(worktree)
    main, notes = worktree.main, ["removed the worktree"]
    if os.path.isdir(worktree.path) and (kept := _rescue_ignored(worktree)):
        notes.append(f"its new ignored files are in {kept}")
    if f"worktree {worktree.path}\n" in main.text("worktree", "list", "--porcelain"):
        main.change("worktree", "remove", "--", worktree.path)
    WORKTREES.update(worktree.project, worktree.path, removed=True)
    if commits := own_commits(worktree):
        count = counted(len(commits), "commit")
        squashed = f", though their changes are in {worktree.base}" * _is_squashed(worktree)
        notes.append(f"kept the branch {worktree.branch}: no other has its {count}{squashed}")
    else:
        _drop_branch(worktree)
    return "; ".join(notes)


def own_commits(worktree: Worktree) -> list[str]:
    """Those that no other branch, tag or remote has."""
    main = worktree.main
    if not main.resolve(worktree.reference):
        return []
    others = (f"--exclude={worktree.branch}", "--branches", "--tags", "--remotes")
    return list_commits(main, worktree.reference, "--not", *others)


def delete_branch(worktree: Worktree, confirmed: list[str]) -> str:
    """`confirmed` are the commits that the user was shown, and agreed to lose."""
    if not worktree.removed:
        raise Refused(f"{worktree.name} still has its worktree; remove that first")
    if not set(own_commits(worktree)) <= set(confirmed):
        raise Refused(f"{worktree.branch} has new commits; look at them again")
    tip = worktree.main.resolve(worktree.reference)
    _drop_branch(worktree)
    return f"deleted {worktree.branch}" + (f", which was at {tip[:12]}" if tip else "")


def _drop_branch(worktree: Worktree) -> None:
    if worktree.main.resolve(worktree.reference):
        worktree.main.change("branch", "--delete", "--force", "--", worktree.branch)
    WORKTREES.delete(worktree.project, worktree.path)


def _is_squashed(worktree: Worktree) -> bool:
    """Whether making the branch's changes on its base would change nothing."""
    main = worktree.main
    base, tip = main.resolve(worktree.base), main.resolve(worktree.reference)
    if not base:
        return False
    fork = merge_base(main, worktree.base, worktree.reference)
    theirs = {each.path: each.new for each in tree_changes(main, fork, base)}
    try:
        return all(
            each.path in theirs
            and carry(main, each.old, each.new, theirs[each.path]) == theirs[each.path]
            for each in tree_changes(main, fork, tip)
        )
    except Overlap:
        return False


def _rescue_ignored(worktree: Worktree) -> Path | None:
    """Git would delete ignored files unasked. Those written since the set-up are copied out."""
    root = Path(worktree.path)
    kept = data_dir() / "kept" / f"{root.name}-{time.strftime('%Y%m%d-%H%M%S')}"
    checkout = Checkout.at(root)
    # With `--skip-worktree` or `--assume-unchanged`, git ignores edits to a tracked file.
    tracked = fields(checkout.read("ls-files", "-v", "-z"))
    paths = ignored_paths(checkout) + [each[2:] for each in tracked if each[0] != "H"]
    files = (file for path in paths for file in _files(root / path))
    fresh = [file for file in files if file.lstat().st_ctime > worktree.ready_at]
    for file in fresh:
        copy = kept / file.relative_to(root)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(file, copy, follow_symlinks=False)
    return kept if fresh else None


def _files(path: Path) -> Iterator[Path]:
    if path.is_symlink() or path.is_file():
        yield path
    elif path.is_dir() and not _is_rebuilt(path):
        for inner in path.iterdir():
            yield from _files(inner)


def _is_rebuilt(folder: Path) -> bool:
    return folder.name in _REBUILT or any((folder / sign).exists() for sign in _SIGNS_OF_REBUILT)
