"""The published gates, and the one that a setting adds: fresh, passing checks before review."""

from collections.abc import Iterable
from functools import cache

from msgspec import Struct

from state.types.project import Project
from state.types.tasks import STEPS, Gate, Step, Task
from state.wip.gates import published_gate


class CheckSettings(Struct, frozen=True):
    checks: tuple[str, ...] = ()
    review_needs_checks: bool = False


def check_settings(project: Project) -> CheckSettings:
    from state.config import load  # only one gate in six needs it

    return load(project, CheckSettings)


def check_gate(project: Project, task: Task, step: Step) -> Gate:
    gate = published_gate(project, task, step)
    if step == "review" and gate.ok and check_settings(project).review_needs_checks:
        from flows.tasks.binding import task_directory
        from flows.tasks.checks import checks_gate

        return checks_gate(project, task_directory(project, task.id))
    return gate


def gates_of(project: Project, tasks: Iterable[Task]) -> list[dict[Step, Gate]]:
    """As `check_gate` for every step of each task, looking at each checkout only once."""
    tasks = list(tasks)
    gates = [{step: published_gate(project, task, step) for step in STEPS} for task in tasks]
    if check_settings(project).review_needs_checks:
        from flows.tasks.binding import task_directory
        from flows.tasks.checks import checks_gate

        gate_in = cache(checks_gate)
        for task, own in zip(tasks, gates, strict=True):
            if own["review"].ok:
                own["review"] = gate_in(project, task_directory(project, task.id))
    return gates
