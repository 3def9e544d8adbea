"""Choosing a scope."""

from functools import partial

from flows.members import MEMBERS
from flows.turns.records import TURNS
from flows.worktrees.records import worktree_of
from state.git.checkout import Checkout
from state.git.history import branches, recent_commits
from state.types.diff import Scope
from state.types.project import Project
from state.types.text import counted
from tui.dialogs import Choice, Choose
from tui.views.diff.reading import Reading
from widgets.figures import age


def choose_scope(view: Reading) -> None:
    """The list opens at once, and its commits and branches follow."""
    folder = view.review.checkout if view.review else ""
    dialog = Choose("Show which changes?", _of_checkout(view.project, folder))
    view.ask(dialog, view.set_scope)
    view.job(partial(_all_choices, view.project, folder), dialog.offer)


def _of_checkout(project: Project, folder: str) -> list[Choice[Scope]]:
    elsewhere = folder not in ("", str(project.checkout))
    where = "in this worktree" * elsewhere
    back = [Choice("Unstaged", Scope(), f"in {project.checkout.name}")] * elsewhere
    return [
        *back,
        Choice("Unstaged", Scope("unstaged", checkout=folder), where),
        Choice("Staged", Scope("staged", checkout=folder), where),
        Choice("Uncommitted", Scope("uncommitted", checkout=folder), where or "both together"),
        Choice("Since I last looked", Scope("unseen", checkout=folder), where),
        Choice("Branch", Scope("branch", checkout=folder), where or "against its merge base"),
    ]


def _all_choices(project: Project, folder: str) -> list[Choice[Scope]]:
    checkout = Checkout.at(folder) if folder else Checkout(project)
    turns, members = TURNS.all(project.key), {each.id: each for each in MEMBERS.all(project.key)}
    choices = _of_checkout(project, folder)
    for member in sorted(members.values(), key=lambda each: (each.closed, -each.created_at)):
        count = sum(turn.pane == member.id for turn in turns)
        if count or worktree_of(member):
            facts = [
                "closed " * member.closed + member.kind,
                member.harness,
                counted(count, "turn"),
            ]
            detail = ", ".join(filter(None, facts))
            choices.append(Choice(member.name, Scope("pane", member.id), detail))
    for task in dict.fromkeys(turn.task for turn in reversed(turns) if turn.task):
        choices.append(Choice(task, Scope("task", task), "task"))
    for turn in reversed(turns):
        if turn.pane in members:
            label = f"{members[turn.pane].name}, turn {turn.number}"
            detail = age(turn.until) if turn.end else "running"
            choices.append(Choice(label, Scope("turn", turn.pane, turn.number), detail))
    for commit in recent_commits(checkout):
        scope = Scope("commit", commit.id, checkout=folder)
        choices.append(Choice(commit.subject, scope, f"commit {commit.id}  {age(commit.made_at)}"))
    return choices + [
        Choice(f"Branch against {name}", Scope("branch", name, checkout=folder))
        for name in branches(checkout)
    ]
