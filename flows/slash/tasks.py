"""The slash commands of a task's lifecycle, under the names that opencode-workflow gives them."""

from functools import partial

from flows.prompts import render_prompt
from flows.slash import Slash
from state.types.project import Project
from state.types.tasks import STEPS, Step, Task
from state.types.text import capped
from state.types.workspace import Member

MOST_LISTED = 40

_STEP_DESCRIPTIONS: dict[Step, str] = {
    "research": "Study the code for the task",
    "plan": "Write the task's plan",
    "execute": "Carry out the task's plan",
    "commit": "Draft the task's commit message",
    "review": "Review the work against the task's plan",
    "readme": "Bring the README up to date with the task",
}


def _new(project: Project, arguments: str) -> str:
    return render_prompt(project, "task-new", arguments=arguments or "nothing")


def _dashboard(project: Project, _: str) -> str:
    from state.wip.reading import list_tasks

    lines = capped([*map(_task_line, list_tasks(project))], MOST_LISTED) or ["There are no tasks."]
    return render_prompt(project, "dashboard", tasks="\n".join(lines))


def _task_line(task: Task) -> str:
    standing = f"next: {task.next_step}" if task.next_step else "finished"
    active = " (active)" if task.active else ""
    return f"- {task.step_bar} `{task.id}`{active} {task.title}, {task.broken or standing}"


def _switch_here(project: Project, task_id: str) -> str:
    from flows.tasks.tools import workflow_switch

    return workflow_switch(project, task_id) if task_id else _dashboard(project, "")


def _switch_there(project: Project, member: Member, task_id: str) -> None:
    from flows.tasks.binding import bind, switch_task

    bind(member, switch_task(project, task_id).id)


def _load_here(project: Project, task_id: str) -> str:
    from flows.tasks.steps import load_here

    return load_here(project, task_id or None)


def _load_there(project: Project, member: Member, task_id: str) -> None:
    from flows.tasks.steps import Destination, load_task
    from state.wip.reading import read_task

    load_task(project, read_task(project, task_id or member.task).id, Destination(pane=member.id))


def _step_here(step: Step, project: Project, arguments: str) -> str:
    from flows.tasks.steps import step_here

    return step_here(project, step, arguments)


def _step_there(step: Step, project: Project, member: Member, arguments: str) -> None:
    from flows.tasks.steps import Destination, run_step, task_and_note
    from state.wip.reading import read_task

    task_id, note = task_and_note(project, arguments)
    task = read_task(project, task_id or member.task)
    run_step(project, task.id, step, Destination(pane=member.id), note=note)


_published = partial(Slash, in_workflow_plugin=True)

COMMANDS = [
    _published("task", "Create a task", _new, hint="what it is about"),
    _published("switch", "Switch to another task", _switch_here, _switch_there, "task id"),
    _published("load-task", "Load a task into this session", _load_here, _load_there, "task id"),
    _published("dashboard", "List the tasks and where each stands", _dashboard),
    *(
        _published(
            step,
            _STEP_DESCRIPTIONS[step],
            partial(_step_here, step),
            partial(_step_there, step),
            "task id, a note, or neither",
        )
        for step in STEPS
    ),
]
