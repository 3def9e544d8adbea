"""The hook's command line, and the files that it is given."""

from contextlib import suppress
from pathlib import Path

from harness.guard.settings import Settings, load_policy
from harness.process import python_module
from state.config import load
from state.errors import WipdeckError
from state.files import path_key
from state.paths import cache_dir, state_dir
from state.project import find_project
from state.types.project import Project


def guard_command(directory: str) -> tuple[str, ...]:
    """The hook for an agent that works in `directory`, or nothing if the guard is off."""
    project = find_project(Path(directory))
    with suppress(WipdeckError):  # the hook names a broken config at each command, and holds it
        if load(project, Settings).guard.enabled is False and not load_policy(project).enabled:
            return ()
    files = (project.checkout, cache_dir("guard") / path_key(project.root), log_file(project))
    return tuple(python_module("harness.guard.hook", *map(str, files)))


def log_file(project: Project) -> Path:
    return state_dir("guard", path_key(project.root)) / "decisions.jsonl"
