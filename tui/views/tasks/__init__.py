"""The Tasks view: the project's `.wip/` tasks, and a key away its tracker's items."""

from tui.views.tasks.view import TasksView

__all__ = ["TasksView"]
