"""What the task panel reads, off the interface's thread."""

from pathlib import Path
from typing import NamedTuple

from flows.tasks.comments import comments_on
from flows.tasks.recording import settled_tasks
from flows.tasks.standing import standing_of
from state.errors import WipdeckError
from state.files import read_text
from state.types.project import Project
from state.types.tasks import LineComment, Standing, Task
from state.wip.folders import RECORD, resolve_pointer


class Opened(NamedTuple):
    standing: Standing
    file: Path | None
    text: str
    comments: list[LineComment]
    problem: str = ""

    @property
    def task(self) -> Task:
        return self.standing.task


def first_look(project: Project) -> tuple[list[Task], Opened | None]:
    tasks = settled_tasks(project)
    return tasks, open_task(project, tasks[0], None) if tasks else None


def open_task(project: Project, task: Task, wanted: Path | None) -> Opened:
    """The task with the file that is wanted, else with the one that matters now."""
    standing = standing_of(project, task)
    likely = (wanted, _current_file(project, task), *standing.files)
    file = next((each for each in likely if each in standing.files), None)
    opened = Opened(standing, file, "", comments_on(project, task))
    try:
        return opened._replace(text=read_text(file)) if file else opened
    except OSError as error:
        return opened._replace(problem=f"Cannot read it: {error.strerror}.")
    except WipdeckError as error:
        return opened._replace(problem=str(error))


def _current_file(project: Project, task: Task) -> Path | None:
    if task.broken:
        return task.folder / RECORD
    reviewed = task.reviews if task.status in ("in-review", "done") else ()
    researched = task.research if task.status == "researching" else ()
    newest = reviewed or researched or task.plans or task.research
    return resolve_pointer(project, task, newest[-1].pointer if newest else task.description)
