"""The Diff view: read changes by scope, answer them, stage and commit."""

from tui.views.diff.view import DiffView

__all__ = ["DiffView"]
