"""Worktrees of our own making: one branch each, outside the checkout."""

from flows.worktrees.creating import create_worktree
from flows.worktrees.records import Worktree, worktree_of
from flows.worktrees.removing import check_removable, remove_worktree

__all__ = ["Worktree", "check_removable", "create_worktree", "remove_worktree", "worktree_of"]
