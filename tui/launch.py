"""Starting the app."""

from state.types.project import Project


def run(project: Project, guide=None) -> None:
    from tui.app import Shell

    Shell(project, guide=guide).run()
