"""Where a task's files are. Nothing that leads outside the project is followed."""

import os
from pathlib import Path

from state.errors import WipdeckError
from state.types.project import Project
from state.types.tasks import Task

RECORD = "task.json"
DESCRIPTION = "task.md"
ACTIVE = ".active"


def wip_folder(project: Project) -> Path:
    return contained(project, project.root / ".wip")


def tasks_folder(project: Project) -> Path:
    return contained(project, project.root / ".wip" / "tasks")


def task_folder(project: Project, task_id: str) -> Path:
    if task_id in ("", ".", "..") or "/" in task_id or "\0" in task_id:
        raise WipdeckError(f"'{task_id}' is not a task id; see `wipdeck task list`")
    return contained(project, tasks_folder(project) / task_id)


def contained(project: Project, path: Path) -> Path:
    if not _inside(project, path):
        raise WipdeckError(f"{path} leads outside the project, and is not followed")
    return path


def resolve_pointer(project: Project, task: Task, pointer: str) -> Path | None:
    """The file that a pointer names: by its name in the task's folder, else as it is written.

    The plugin writes absolute paths, which go stale when a project is moved or cloned.
    """
    if "\0" in pointer:
        return None
    own = f"{task.directory}/{pointer_name(pointer)}"
    if os.path.isfile(own) and not (os.path.islink(own) or os.path.islink(task.directory)):
        return Path(own)  # the folder of tasks is known to be inside, and looking again is slow
    candidates = (own, os.path.join(project.root, pointer))
    return next((Path(path) for path in candidates if _is_own_file(project, path)), None)


def pointer_name(pointer: str) -> str:
    return pointer.replace("\\", "/").rpartition("/")[2]


def pointer_to(task_id: str, name: str) -> str:
    return f".wip/tasks/{task_id}/{name}"


def task_files(project: Project, task: Task) -> list[Path]:
    """Its Markdown and JSON files: the description, the steps' files in order, then the rest."""
    if not _inside(project, task.folder):
        return []
    recorded = [each.pointer for each in (*task.research, *task.plans, *task.reviews)]
    named = [resolve_pointer(project, task, pointer) for pointer in (task.description, *recorded)]
    others = sorted(
        (path for path in task.folder.glob("*") if path.suffix.lower() in (".md", ".json")),
        key=lambda path: (path.name != DESCRIPTION, path.name == RECORD, path.name),
    )
    found = [*filter(None, named), *(path for path in others if _is_own_file(project, path))]
    return list(dict.fromkeys(found))


def iterations(project: Project, task: Task, file: Path) -> list[Path]:
    """All iterations of the research, plan or review that `file` is one of, oldest first."""
    for recorded in (task.research, task.plans, task.reviews):
        found = [resolve_pointer(project, task, each.pointer) for each in recorded]
        if file in found:
            return list(dict.fromkeys(filter(None, found)))
    return []


def watched_folders(project: Project) -> list[Path]:
    """The folders in which a change can alter a task."""
    try:
        wip, tasks = wip_folder(project), tasks_folder(project)
    except WipdeckError:
        return [project.root]  # readers report it
    real = [entry for entry in task_entries(project) if not entry.is_symlink()]
    return [wip, tasks, *(tasks / entry.name for entry in real)]


def task_entries(project: Project) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(tasks_folder(project)) as entries:
            return [each for each in entries if not each.name.startswith(".") and _is_folder(each)]
    except FileNotFoundError:
        return []


def _is_folder(entry: os.DirEntry[str]) -> bool:
    """A link counts whatever it leads to, so that a bad one is reported and not hidden."""
    return entry.is_symlink() or entry.is_dir()


def _inside(project: Project, path: Path | str) -> bool:
    return os.path.realpath(path).startswith(os.path.join(project.root, ""))


def _is_own_file(project: Project, path: Path | str) -> bool:
    return os.path.isfile(path) and _inside(project, path)
