"""What an agent is told about a task: a step's prompt, or the task as it stands."""

from collections.abc import Iterator
from pathlib import Path

from flows.prompts import render_prompt
from flows.tasks.recording import artefact_text
from state.types.project import Project
from state.types.tasks import CHANGES_NEEDED, Step, Task
from state.wip.folders import pointer_name, resolve_pointer
from state.wip.reading import read_task

# Beyond this, the agent is told where the rest is.
MAX_QUOTED_CHARACTERS = 20_000

_READS: dict[Step, tuple[str, ...]] = {
    "research": ("description", "research"),
    "plan": ("description", "research", "plan", "open review"),
    "execute": ("description", "plan", "open review"),
    "commit": ("description", "plan", "open review"),
    "review": ("description", "plan", "review"),
    "readme": ("description", "plan"),
}


def step_prompt(project: Project, task: Task, step: Step, file: str, note: str = "") -> str:
    """The step's instructions and the artefacts that it builds on. `note` is the user's own."""
    instructions = render_prompt(
        project,
        f"task-{step}",
        **_fields(task),
        file=str(task.folder / file),
        research=task.research[-1].pointer if task.research else "none",
        plan=task.plans[-1].pointer if task.plans else "none",
    )
    addition = [f"From the user, for this step: {note.strip()}"] if note.strip() else []
    return "\n\n".join([instructions, *addition, *_quoted(project, task, _READS[step])])


def task_context(project: Project, task_id: str, *, files: bool = True) -> str:
    """Where the task stands, with the newest file of each kind; without `files`, their paths."""
    task = read_task(project, task_id)
    kinds = ("description", "research", "plan", "review")
    summary = render_prompt(
        project,
        "task-context",
        **_fields(task),
        status=task.status or "not set",
        execution=task.execution,
        next_step=task.next_step or "none; the task is finished",
        folder=task.directory,
    )
    if files:
        return "\n\n".join([summary, *_quoted(project, task, kinds)])
    paths = [f"- {kind}: {_path(project, task, to)}" for kind, to in _pointers(task, kinds)]
    return "\n".join([summary, "", "Its newest files:", *paths])


def _fields(task: Task) -> dict[str, str]:
    return {"id": task.id, "title": task.label, "type": task.type or "not set"}


def _pointers(task: Task, kinds: tuple[str, ...]) -> Iterator[tuple[str, str]]:
    unanswered = [each for each in task.reviews[-1:] if each.outcome == CHANGES_NEEDED]
    newest = {
        "description": [task.description],
        "research": [each.pointer for each in task.research[-1:]],
        "plan": [each.pointer for each in task.plans[-1:]],
        "review": [each.pointer for each in task.reviews[-1:]],
        "open review": [each.pointer for each in unanswered],
    }
    return ((kind.split()[-1], pointer) for kind in kinds for pointer in newest[kind])


def _quoted(project: Project, task: Task, kinds: tuple[str, ...]) -> Iterator[str]:
    for kind, pointer in _pointers(task, kinds):
        text = artefact_text(project, task, pointer) or "(missing, empty or unreadable)"
        if len(text) > MAX_QUOTED_CHARACTERS:
            text = f"{text[:MAX_QUOTED_CHARACTERS]}\n(cut short here: read the rest in the file)"
        yield f'<{kind} path="{_path(project, task, pointer)}">\n{text}\n</{kind}>'


def _path(project: Project, task: Task, pointer: str) -> Path:
    """Absolute, since an agent in a worktree has no `.wip/` of its own."""
    return resolve_pointer(project, task, pointer) or task.folder / pointer_name(pointer)
