"""The worktrees that wipdeck made. No other is ever removed."""

from pathlib import Path

from msgspec import Struct

from flows.members import MEMBERS
from state.errors import WipdeckError
from state.git.checkout import Checkout
from state.records import Table
from state.types.project import Project
from state.types.workspace import Member


class Worktree(Struct, frozen=True, kw_only=True):
    project: str
    name: str
    path: str
    branch: str
    base: str  # the branch that it left, or the commit if there was none
    base_commit: str
    ready_at: float = 0.0  # when its set-up ended
    removed: bool = False  # only its branch is left

    @property
    def main(self) -> Checkout:
        return Checkout.at(self.project)

    @property
    def reference(self) -> str:
        return f"refs/heads/{self.branch}"


WORKTREES = Table("worktree", Worktree)


def worktree_at(project_key: str, directory: str | Path) -> Worktree | None:
    worktree = WORKTREES.get(project_key, str(directory))
    return None if worktree is None or worktree.removed else worktree


def worktree_of(member: Member) -> Worktree | None:
    return worktree_at(member.project, member.directory)


def find_worktree(project: Project, name: str) -> Worktree:
    """By its branch, or by its own or its pane's name; of several, the newest that is there."""
    worktrees = sorted(WORKTREES.all(project.key), key=lambda each: not each.removed)
    for each in reversed(worktrees):
        if name in (each.branch, each.name, *(member.name for member in occupants(each))):
            return each
    known = ", ".join(each.name for each in worktrees) or "none"
    raise WipdeckError(f"wipdeck made no worktree named {name!r}; this project has: {known}")


def occupants(worktree: Worktree) -> list[Member]:
    members = (each for each in MEMBERS.all(worktree.project) if not each.closed)
    return [each for each in members if Path(each.directory).is_relative_to(worktree.path)]
