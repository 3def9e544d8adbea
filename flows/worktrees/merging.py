"""Bringing a worktree's commits back to the branch that it left."""

from collections.abc import Sequence
from typing import Literal

from flows.delivery import enqueue
from flows.prompts import render_prompt
from flows.turns.pauses import by_the_user
from flows.worktrees.records import Worktree, occupants
from flows.worktrees.removing import require_committed
from state.errors import Refused
from state.git.checkout import Checkout, GitError
from state.git.facts import current_branch, list_commits
from state.git.history import merge_base
from state.git.snapshots import tree_changes
from state.git.status import read_status
from state.git.worktree_files import is_blocked
from state.types.text import capped, counted, printable

Verb = Literal["merge", "rebase"]

_UNFINISHED = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply")


class Conflict(Refused):
    def __init__(self, worktree: Worktree, verb: Verb, paths: Sequence[str]) -> None:
        listed = ", ".join(capped(paths, 5))
        super().__init__(
            f"{worktree.branch} conflicts with {worktree.base} in {listed}; nothing was changed"
        )
        self.worktree, self.verb, self.paths = worktree, verb, paths


def bring_back(worktree: Worktree, verb: Verb, *, may_prompt: bool = False) -> str:
    """Merge the branch into its base; or rebase it there, and move the base forward."""
    if worktree.removed:
        raise Refused(f"the worktree is gone; use git to {verb} the branch {worktree.branch}")
    own, target = Checkout.at(worktree.path), _checkout_of_base(worktree)
    if current_branch(own) != worktree.branch:
        raise Refused(f"{worktree.name} is no longer on {worktree.branch}; switch it back first")
    require_committed(own, worktree)
    for checkout in (own, target):
        if _is_busy(checkout):
            raise Refused(f"a merge or rebase is under way in {checkout.path}; finish it first")
    if not (commits := list_commits(target, worktree.reference, "^HEAD")):
        raise Refused(f"{worktree.base} has every commit of {worktree.branch} already")
    tip = target.resolve(worktree.reference)
    brought = {each.path for each in tree_changes(target, merge_base(target, worktree.branch), tip)}
    _spare_ignored(target, worktree, tip, brought)
    with by_the_user(target, brought):
        if verb == "merge":
            _attempt(target, worktree, verb, may_prompt, "--no-edit", worktree.branch)
        else:
            _rebase(own, target, worktree, may_prompt)
    count = counted(len(commits), "commit")
    return f"{verb}d {count} of {worktree.branch} into {worktree.base}"


def _spare_ignored(
    target: Checkout, worktree: Worktree, tip: str | None, brought: set[str]
) -> None:
    """Git replaces an ignored file unasked, and it may exist nowhere else."""
    changes = tree_changes(target, target.resolve("HEAD"), tip)
    leaving = {each.path for each in changes if not each.new}
    for path in (each.path for each in changes if not each.old and each.path in brought):
        if is_blocked(target, path, leaving):
            raise Refused(f"{worktree.branch} would replace {target.path / path}; move that first")


def _rebase(own: Checkout, target: Checkout, worktree: Worktree, may_prompt: bool) -> None:
    before = own.resolve("HEAD") or ""
    gained = tree_changes(target, merge_base(target, worktree.branch), target.resolve("HEAD"))
    with by_the_user(own, (each.path for each in gained)):
        _attempt(own, worktree, "rebase", may_prompt, f"refs/heads/{worktree.base}")
    try:
        target.change("merge", "--no-autostash", "--ff-only", worktree.reference)
    except GitError:
        own.change("reset", "--keep", before)
        raise


def _attempt(
    checkout: Checkout, worktree: Worktree, verb: Verb, may_prompt: bool, *words: str
) -> None:
    command = ["git", verb, "--no-autostash", "--no-rerere-autoupdate", *words]
    try:
        checkout.run(command, may_prompt=may_prompt)
    except (GitError, KeyboardInterrupt):
        conflicts = [path for path, each in read_status(checkout).items() if each.conflicted]
        if not _is_busy(checkout):
            raise
        checkout.change(verb, "--abort")
        if conflicts:
            raise Conflict(worktree, verb, conflicts) from None
        raise


def send_conflict(conflict: Conflict) -> str:
    """Ask the worktree's agent to resolve it on its own branch."""
    worktree = conflict.worktree
    agent = next((each for each in occupants(worktree) if each.harness), None)
    if agent is None:
        raise Refused(f"{conflict}, and no agent is open in that worktree to resolve it")
    files = "\n".join(f"- {printable(path)}" for path in conflict.paths)
    facts = {"branch": worktree.branch, "base": worktree.base, "verb": conflict.verb}
    enqueue(agent, render_prompt(worktree.main.project, "merge-conflict", files=files, **facts))
    return f"sent the conflict to {agent.name}"


def _checkout_of_base(worktree: Worktree) -> Checkout:
    folder = ""
    for record in worktree.main.text("worktree", "list", "--porcelain").split("\n"):
        if record.startswith("worktree "):
            folder = record.removeprefix("worktree ")
        elif record == f"branch refs/heads/{worktree.base}":
            return Checkout.at(folder)
    raise Refused(f"{worktree.name} left {worktree.base}, which is not checked out; switch to it")


def _is_busy(checkout: Checkout) -> bool:
    return any((checkout.git_dir / name).exists() for name in _UNFINISHED)
