"""What must hold before each step. Gates look at a task's data, never at its status."""

from state.errors import WipdeckError
from state.types.project import Project
from state.types.tasks import STEPS, Gate, Step, Task
from state.wip.folders import DESCRIPTION, pointer_to, resolve_pointer


def step_name(typed: str) -> str:
    return typed.strip().lower().removeprefix("/")


def parse_step(name: str) -> Step:
    for step in STEPS:
        if step == step_name(name):
            return step
    raise WipdeckError(f"'{name}' is not a step; use one of: {', '.join(STEPS)}")


def published_gate(project: Project, task: Task, step: Step) -> Gate:
    if task.broken:
        return Gate(step, "the task is broken", task.broken)
    match step:
        case "research" if not resolve_pointer(project, task, task.description):
            return Gate(step, "no task description", f"write {pointer_to(task.id, DESCRIPTION)}")
        case "plan" if not task.research:
            return Gate(step, "no research yet", "run the research step")
        case "execute" if not task.plans:
            return Gate(step, "no plan yet", "run the plan step")
        case "commit" if not task.started:
            return Gate(step, "execution has not started", "run the execute step")
        case "review" if not task.completed:
            remedy = "complete the execute step" if task.started else "run the execute step"
            return Gate(step, "execution is not completed", remedy)
        case "readme" if not task.approval:
            return Gate(step, "no approved review", "run the review step until one approves")
    return Gate(step)
