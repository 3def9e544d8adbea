"""What the user can do with a worktree that wipdeck made."""

import os
from collections.abc import Callable
from functools import partial

from flows.worktrees import merging, removing
from flows.worktrees.records import WORKTREES, Worktree, occupants
from state.errors import Refused, WipdeckError
from state.git.checkout import Checkout
from state.git.history import signs_commits
from state.git.status import read_status
from state.types.text import counted
from state.types.workspace import Member
from tui.dialogs import Choice, Choose, Confirm, Menu, Option
from tui.part import Part


def worktree_menu(part: Part, member: Member | None) -> None:
    menu_for_folder(part, member.directory if member else "")


def menu_for_folder(part: Part, folder: str) -> None:
    """For the worktree there, else for one that the user picks."""

    def listed(worktrees: list[Worktree]) -> None:
        if not worktrees:
            raise Refused("there is no worktree; tick Worktree when you start a subtask")
        if own := [each for each in worktrees if each.path == folder]:
            _inspect(part, own[0])
            return
        choices = [Choice(w.name, w, w.branch + " (branch only)" * w.removed) for w in worktrees]
        part.ask(Choose("Which worktree?", choices), partial(_inspect, part))

    part.job(partial(WORKTREES.all, part.project.key), listed)


def _inspect(part: Part, worktree: Worktree) -> None:
    def inspect() -> tuple[list[str], int, bool, bool]:
        is_there = not worktree.removed and os.path.isdir(worktree.path)
        uncommitted = len(read_status(Checkout.at(worktree.path))) if is_there else 0
        signs = signs_commits(worktree.main)
        return removing.own_commits(worktree), uncommitted, bool(occupants(worktree)), signs

    part.job(inspect, lambda facts: _offer(part, worktree, *facts))


def _offer(
    part: Part,
    worktree: Worktree,
    commits: list[str],
    uncommitted: int,
    occupied: bool,
    signs: bool,
) -> None:
    if uncommitted:
        text = f"Its worktree has {counted(uncommitted, 'uncommitted file')}."
        question = Confirm(worktree.branch, text, yes="Review and commit first")
        part.ask(question, lambda _: part.shell.open_view("diff", f"uncommitted:{worktree.path}"))
        return
    heading = f"{counted(len(commits), 'commit')} that no other branch has"
    text = "\n".join([heading + ":" * bool(commits), *commits])
    if worktree.removed:
        delete = partial(removing.delete_branch, worktree, commits)
        question = Confirm(f"Delete {worktree.branch}?", text, yes="Delete", danger=True)
        part.ask(question, lambda _: _run(part, delete))
        return
    back = partial(_bring_back, part, worktree, signs)
    options: list[Option[Callable[[], None]]] = [
        Option("m", f"Merge into {worktree.base}", partial(back, "merge")),
        Option("r", f"Rebase onto {worktree.base}", partial(back, "rebase"), "and move it forward"),
    ]
    if not occupied:
        remove = partial(_run, part, partial(removing.remove_worktree, worktree))
        options.append(Option("x", "Remove the worktree", remove, "its commits stay"))
    part.ask(Menu(worktree.branch, text, options), lambda action: action())


def _bring_back(part: Part, worktree: Worktree, signs: bool, verb: merging.Verb) -> None:
    """Signing may ask for a passphrase, so git gets the terminal."""
    action = partial(merging.bring_back, worktree, verb, may_prompt=signs)
    if not signs:
        _run(part, action)
        return
    try:
        part.toast(part.shell.step_aside(action))
    except WipdeckError as error:
        _failed(part, error)


def _run(part: Part, action: Callable[[], str]) -> None:
    part.job(action, part.toast, failed=partial(_failed, part))


def _failed(part: Part, error: Exception) -> None:
    if isinstance(error, merging.Conflict):
        send = partial(merging.send_conflict, error)
        question = Confirm("Conflict", str(error), yes="Send it to the agent")
        part.ask(question, lambda _: _run(part, send))
    else:
        part.shell.report(error)
