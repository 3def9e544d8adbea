"""`wipdeck diff`, `wipdeck commit` and `wipdeck worktree`."""

import sys
from typing import TYPE_CHECKING

from flows.changes.scopes import as_text, member_named, scope_files
from flows.worktrees.records import WORKTREES, find_worktree
from state.errors import NeedsUser, Refused, WipdeckError
from state.git.checkout import Checkout, GitError
from state.git.patches import patch_text
from state.types.diff import FileDiff, Scope
from state.types.text import printable
from wipdeck.command import Call, Result, arg, command, table

if TYPE_CHECKING:
    from flows.commit import CommitPlan
    from flows.worktrees.merging import Verb

WORKTREE = arg("name", help="the subtask's name, or the branch")
SEND = arg("--send", action="store_true", help="send a conflict to the worktree's agent")


@command(
    "diff",
    arg("--staged", action="store_true"),
    arg("--all", action="store_true", help="staged and unstaged together"),
    arg("--subtask", metavar="NAME", help="what this pane's agent changed"),
    arg("--turn", metavar="N", type=int, help="in one turn of it, counted from 1"),
    arg("--task", metavar="ID"),
    arg("--commit", metavar="REV"),
    arg("--branch", metavar="BASE", nargs="?", const="", help="against the merge base with BASE"),
    arg("--unseen", action="store_true", help="since you last left the Diff view"),
    arg("--patch", action="store_true", help="print the lines too"),
    example="--subtask csv-export --turn 2",
    for_agents=True,
)
def diff(call: Call) -> Result:
    """List changed files: the unstaged and untracked ones, or those of another scope."""
    files = scope_files(call.project, _scope(call))
    data = [_entry(file) | ({"patch": patch_text(file)} if call.patch else {}) for file in files]
    if call.patch and files:
        return Result(data, "".join(map(patch_text, files)).removesuffix("\n"))
    return Result(data, table([_row(file) for file in files], "no changes"))


def _scope(call: Call) -> Scope:
    if call.turn is not None and (call.subtask is None or call.turn < 1):
        raise WipdeckError("--turn counts from 1, and needs --subtask NAME")
    scopes = [Scope("staged")] * call.staged + [Scope("uncommitted")] * call.all
    scopes += [Scope("unseen")] * call.unseen
    scopes += [] if call.commit is None else [Scope("commit", call.commit)]
    scopes += [] if call.branch is None else [Scope("branch", call.branch)]
    if call.subtask is not None:
        pane = member_named(call.project, call.subtask).id
        scopes.append(Scope("turn", pane, call.turn) if call.turn else Scope("pane", pane))
    if call.task is not None:
        from state.wip.reading import read_task

        scopes.append(Scope("task", read_task(call.project, call.task).id))
    if len(scopes) > 1:
        raise WipdeckError("give one scope at a time; see `wipdeck diff --help`")
    return scopes[0] if scopes else Scope()


def _entry(file: FileDiff) -> dict[str, object]:
    return {
        "path": as_text(file.path),
        "status": file.status,
        "added": file.added,
        "removed": file.removed,
        "old_path": file.old_path and as_text(file.old_path),
        "binary": file.binary,
        "shared": file.change.shared,
    }


def _row(file: FileDiff) -> list[str]:
    counts = "binary" if file.binary else f"+{file.added} -{file.removed}"
    name = f"{file.old_path} -> {file.path}" if file.old_path else file.path
    return [file.status, counts, as_text(name), "shared" * file.change.shared]


@command(
    "commit",
    arg("--message", "-m", metavar="M", help="or - for standard input; default: a model drafts it"),
    arg("--all", action="store_true", help="every change, untracked files included"),
    arg("--yes", action="store_true", help="take the drafted message without editing it"),
    example="--all",
)
def commit(call: Call) -> Result:
    """Commit what is staged, through git and its hooks. It never pushes."""
    from flows import commit as committing

    plan = _plan(call)
    if call.message is not None:
        message = call.text(call.message)
    else:
        message = committing.waiting_message(plan) or committing.draft_message(plan)
        message = message if call.yes else _edited(plan, message)
    try:
        made = committing.commit(plan, message, may_prompt=_has_terminal())
    except GitError as error:
        if len(error.output.strip().splitlines()) > 1:
            print(printable(error.output.strip()), file=sys.stderr)
        raise Refused(str(error)) from None
    data = {"commit": plan.checkout.resolve("HEAD"), "message": as_text(message.strip())}
    return Result(data | {"files": [_entry(file) for file in plan.files]}, f"committed {made}")


def _plan(call: Call) -> "CommitPlan":
    from flows.commit import NothingStaged, plan_commit

    checkout = Checkout(call.project)
    try:
        return plan_commit(checkout, everything=call.all)
    except NothingStaged as nothing:
        if call.yes or not _agrees(f"Nothing is staged. Commit all {nothing.count} changed files?"):
            raise
    return plan_commit(checkout, everything=True)


def _has_terminal() -> bool:
    """An approved proposal has none of its own, and a prompt would draw over the workspace."""
    return sys.stdin.isatty() or sys.stderr.isatty()


def _agrees(question: str) -> bool:
    if not sys.stdin.isatty():
        return False
    print(f"{printable(question)} [y/N] ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")


def _edited(plan: "CommitPlan", message: str) -> str:
    """In the editor that git itself would open."""
    import subprocess
    import tempfile
    from pathlib import Path

    from flows.commit import keep_message
    from state.files import read_text

    keep_message(plan, message)
    if not sys.stdin.isatty():
        print(printable(message), file=sys.stderr)
        raise NeedsUser("nothing is committed yet; add --yes to take this message, or --message")
    editor = plan.checkout.change("var", "GIT_EDITOR")
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "COMMIT_EDITMSG")
        file.write_text(f"{message}\n", encoding="utf-8")
        if subprocess.run(["sh", "-c", f'{editor} "$@"', "editor", file]).returncode:
            raise Refused("the editor failed, so nothing is committed; the message is kept")
        if not (edited := read_text(file).strip()):
            keep_message(plan, "")
            raise Refused("the message is empty, so nothing is committed")
    return edited


@command("worktree list", example="--json", for_agents=True)
def list_worktrees(call: Call) -> Result:
    """List the worktrees that wipdeck made, and the branches that are left of removed ones."""
    worktrees = WORKTREES.all(call.project.key)
    rows = [
        [w.name, w.branch, f"from {w.base}", "removed" if w.removed else w.path] for w in worktrees
    ]
    return Result(
        worktrees, table(rows, "No worktrees. `wipdeck subtask new --worktree` makes one.")
    )


@command("worktree merge", WORKTREE, SEND, example="csv-export")
def merge(call: Call) -> Result:
    """Merge a worktree's commits into the branch that it left."""
    return _bring_back(call, "merge")


@command("worktree rebase", WORKTREE, SEND, example="csv-export --send")
def rebase(call: Call) -> Result:
    """Rebase a worktree's commits onto the branch that it left, and move that forward."""
    return _bring_back(call, "rebase")


def _bring_back(call: Call, verb: "Verb") -> Result:
    from flows.worktrees import merging

    try:
        return _said(
            merging.bring_back(
                find_worktree(call.project, call.name), verb, may_prompt=_has_terminal()
            )
        )
    except merging.Conflict as conflict:
        offer = merging.send_conflict(conflict) if call.send else "--send gives it to the agent"
        raise Refused(f"{conflict}; {offer}") from None


@command("worktree remove", WORKTREE, example="csv-export")
def remove(call: Call) -> Result:
    """Remove a closed subtask's worktree. Its branch stays if it has commits of its own."""
    from flows.worktrees import removing

    return _said(removing.remove_worktree(find_worktree(call.project, call.name)))


@command(
    "worktree delete-branch",
    WORKTREE,
    arg("--yes", action="store_true", help="lose the commits that no other branch has"),
    example="csv-export",
)
def delete_branch(call: Call) -> Result:
    """Delete the branch that a removed worktree left."""
    from flows.worktrees import removing

    worktree = find_worktree(call.project, call.name)
    commits = removing.own_commits(worktree)
    loss = f"only {worktree.branch} has these commits: {'; '.join(commits)}"
    if commits and worktree.removed and not call.yes and not _agrees(f"{loss}. Delete it?"):
        raise NeedsUser(f"{loss}; add --yes to delete it all the same")
    return _said(removing.delete_branch(worktree, commits))


def _said(outcome: str) -> Result:
    return Result({"outcome": outcome}, outcome)
