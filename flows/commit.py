"""Committing: code collects the change, a model drafts the message, the user has git commit it."""

import os
import re
import tempfile
import threading
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from msgspec import Struct

from flows.changes.scopes import as_text, describe
from flows.changes.staging import write_index
from flows.changes.withholding import secret_paths, withholding
from flows.comments import COMMENTS, delete_comments
from flows.prompts import render_prompt
from flows.tasks.recording import record_commit
from flows.turns.attribution import Attribution
from state.config import load
from state.errors import Refused, WipdeckError
from state.files import locked
from state.git.checkout import Checkout, GitError
from state.git.facts import current_branch
from state.git.history import recent_commits, signs_commits
from state.git.objects import index_info
from state.git.patches import Differ, patch_text
from state.git.snapshots import read_working, staged_changes, work_only
from state.git.status import survey
from state.records import Table
from state.types.diff import Change, FileDiff
from state.types.tasks import Task
from state.types.text import capped, excerpt
from state.wip.reading import active_task, find_task

GITBUTLER_BRANCH = "gitbutler/workspace"
# What the model is shown. Past these, it is told what was left out.
MOST_DIFF_CHARACTERS = 120_000
MOST_FILES = 400

_FENCED = re.compile(r"\A\s*(`{3,})\w*\n(.*)\n\1\s*\Z", re.DOTALL)


class Committing(Struct, frozen=True, forbid_unknown_fields=True):
    gitbutler: tuple[str, ...] = ("but", "commit", "-m", "{message}")


class Settings(Struct, frozen=True):
    commit: Committing = Committing()


class Kept(Struct, frozen=True):
    """A message that has not become a commit yet."""

    head: str | None
    message: str
    paths: frozenset[str] = frozenset()  # of the change that it was written for


_KEPT = Table("commit-message", Kept)


class NothingStaged(Refused):
    def __init__(self, count: int) -> None:
        super().__init__("nothing is staged; stage something, or commit everything with --all")
        self.count = count  # of the files that have changes


class CommitPlan(NamedTuple):
    """Exactly what will be committed: `commit` refuses anything else."""

    checkout: Checkout
    head: str | None
    everything: bool
    changes: list[Change]
    files: list[FileDiff]
    tasks: list[Task]
    signs: bool  # git may ask for a passphrase


def plan_commit(checkout: Checkout, *, everything: bool = False, task: str = "") -> CommitPlan:
    """What is staged; with `everything`, and always under GitButler, every change."""
    everything = everything or current_branch(checkout) == GITBUTLER_BRANCH
    changes = _changes(checkout, everything)
    if not changes and not (checkout.git_dir / "MERGE_HEAD").exists():
        waiting = 0 if everything else len(_changes(checkout, True))
        raise NothingStaged(waiting) if waiting else Refused("there is nothing to commit")
    tasks, signs = _tasks(checkout, changes, task), signs_commits(checkout)
    files = Differ(checkout).diffs(changes)
    return CommitPlan(checkout, checkout.resolve("HEAD"), everything, changes, files, tasks, signs)


def _changes(checkout: Checkout, everything: bool) -> list[Change]:
    surveyed = _, statuses = survey(checkout)
    if conflict := next((path for path, each in statuses.items() if each.conflicted), None):
        raise Refused(f"{conflict} is in conflict; resolve and stage it first")
    if not everything:
        return staged_changes(statuses)
    working = read_working(checkout, surveyed)
    return working.since(working.head)


def _tasks(checkout: Checkout, changes: Sequence[Change], named: str) -> list[Task]:
    """Those whose turns made these changes; if none did, the active one once it is under way."""
    project, ids = checkout.project, [named] if named else _tasks_behind(checkout, changes)
    with suppress(WipdeckError):
        if not ids and (active := active_task(project)) and (active.started or active.drafts):
            return [active]
    return [task for each in ids if (task := find_task(project, each)) and not task.broken]


def _tasks_behind(checkout: Checkout, changes: Sequence[Change]) -> list[str]:
    """A file's turns count back to the one that left it as HEAD has it."""
    attribution = Attribution(checkout, lambda: read_working(checkout))
    turns = [each for each in attribution.turns if each.checkout == str(checkout.path)]
    unexplained, found = {each.path: each.old for each in changes}, []
    for turn in reversed(turns if any(each.task for each in turns) else []):
        for change in attribution.changes(turn) if unexplained else ():
            if change.path in unexplained:
                if change.new != unexplained[change.path] and turn.task and not change.shared:
                    found.append(turn.task)
                if unexplained[change.path] in (change.old, change.new):
                    del unexplained[change.path]
    return list(dict.fromkeys(found))


def waiting_message(plan: CommitPlan) -> str:
    """One that a failed or abandoned commit left, else the task's own draft. May be blank."""
    kept = _KEPT.get(plan.checkout.project.key, str(plan.checkout.path))
    paths = _paths(plan)
    if kept and kept.head == plan.head and (kept.paths & paths or not paths):
        return kept.message
    drafts = [task.drafts[-1] for task in plan.tasks if task.drafts and not task.committed]
    return drafts[0] if len(drafts) == 1 else ""


def keep_message(plan: CommitPlan, message: str) -> None:
    kept = Kept(plan.head, message, _paths(plan))
    _KEPT.put(plan.checkout.project.key, str(plan.checkout.path), kept)


def _paths(plan: CommitPlan) -> frozenset[str]:
    return frozenset(as_text(each.path) for each in plan.changes)


def draft_message(plan: CommitPlan, cancel: threading.Event | None = None) -> str:
    prompt = message_prompt(plan.checkout, plan.files)
    return message_in(_ask_model(plan.checkout, prompt, cancel))


def message_prompt(checkout: Checkout, files: list[FileDiff]) -> str:
    listed = capped([describe(file) for file in files], MOST_FILES)
    shown = withholding(secret_paths(checkout, files[:MOST_FILES]), files[:MOST_FILES])
    recent = [os.fsencode(each.subject) for each in recent_commits(checkout, 8)]
    return render_prompt(
        checkout.project,
        "commit-message",
        recent=b"\n".join(recent).decode(errors="replace") or "(none)",
        files="\n".join(listed),
        diff=_within_budget([patch_text(file) for file in shown]),
    )


def message_in(reply: str) -> str:
    fenced = _FENCED.match(reply)
    if message := (fenced[2] if fenced else reply).strip():
        return message
    raise Refused("the model wrote no message; write one yourself")


def _ask_model(checkout: Checkout, prompt: str, cancel: threading.Event | None) -> str:
    from flows.team.routing import Question, ask  # a message of the user's own needs no harness

    question = Question(role="committer", prompt=prompt, directory=str(checkout.path))
    return ask(checkout.project, question, cancel=cancel).reply


def _within_budget(patches: list[str]) -> str:
    """Small files go in whole, and the large ones share what is left."""
    left, allowance = MOST_DIFF_CHARACTERS, MOST_DIFF_CHARACTERS
    for done, size in enumerate(sorted(map(len, patches))):
        if size > (share := left // (len(patches) - done)):
            allowance = share
            break
        left -= size
    return "".join(excerpt(patch, allowance).removesuffix("\n") + "\n" for patch in patches)


def commit(plan: CommitPlan, message: str, *, may_prompt: bool = False) -> str:
    """Gives the new commit's short id and subject. If it fails, the message is kept."""
    checkout, message = plan.checkout, message.strip()
    if not message or "\0" in message:
        raise WipdeckError("the commit message is empty, or not text")
    keep_message(plan, message)
    with locked(checkout.path / "commit"):
        now = _changes(checkout, plan.everything)
        if set(work_only(now)) != set(work_only(plan.changes)):
            raise Refused("the changes are no longer those that you saw; the message is kept")
        try:
            _run_commit(plan, message, may_prompt)
        except GitError as error:
            error.args = (f"{error}; the message is kept",)
            raise
    project = checkout.project
    _KEPT.delete(project.key, str(checkout.path))
    done = {(str(checkout.path), each.path) for each in now}
    comments = COMMENTS.all(project.key)
    delete_comments(project, [c for c in comments if c.sent_to and (c.checkout, c.path) in done])
    made = checkout.read("log", "-1", "--format=%h %s", "HEAD", "--").decode(errors="replace")
    for task in plan.tasks:
        try:
            record_commit(project, task.id)
        except WipdeckError as error:  # the commit stands, so this is no failure
            made = f"{made.strip()} (not recorded in the task: {error})"
    return made.strip()


def _run_commit(plan: CommitPlan, message: str, may_prompt: bool) -> None:
    checkout = plan.checkout
    if current_branch(checkout) == GITBUTLER_BRANCH:
        words = load(checkout.project, Settings).commit.gitbutler
        if not any("{message}" in word for word in words):
            raise WipdeckError("commit.gitbutler needs {message} in one of its words")
        checkout.run([word.replace("{message}", message) for word in words], may_prompt=may_prompt)
        return
    before = {}
    if plan.everything:
        working = read_working(checkout)
        before = {path: each.index for path, each in working.statuses.items()}
        wanted = {path: each.head for path, each in working.statuses.items()}
        wanted |= {each.path: each.new for each in plan.changes}
        write_index(checkout, wanted, {path: working.files.get(path) for path in wanted})
    # `whitespace` keeps lines that start with #, whatever commit.cleanup says.
    command = ["git", "commit", "--quiet", "--cleanup=whitespace"]
    try:
        with tempfile.NamedTemporaryFile(prefix="wipdeck-", buffering=0) as file:
            file.write(os.fsencode(message))
            checkout.run([*command, f"--file={file.name}"], may_prompt=may_prompt)
    except (GitError, KeyboardInterrupt):
        if before and checkout.resolve("HEAD") == plan.head:  # as `git commit -a` leaves it
            checkout.change(
                "update-index", "-z", "--index-info", stdin=index_info(checkout, before)
            )
        raise
