"""Which task a pane works on. Once bound, it keeps its task whatever `.active` says."""

import os
from pathlib import Path

from flows.members import MEMBERS, calling_member
from flows.tasks.recording import forget_task, runs_of, waiting_steps
from state.errors import Refused
from state.types.project import Project
from state.types.tasks import NewTask, Step, Task
from state.types.workspace import Member
from state.wip.reading import read_task
from state.wip.writing import activate_task, create_task, move_to_archive


def calling_harness(project: Project) -> Member | None:
    """The agent's pane that this process runs in. A shell's pane follows `.active`."""
    member = calling_member(project)
    return member if member and member.harness else None


def task_in_hand(project: Project, task_id: str | None = None) -> Task:
    """The task named, else the calling pane's, else the active one."""
    caller = None if task_id else calling_harness(project)
    return read_task(project, task_id or (caller.task if caller else None))


def task_to_change(project: Project, task_id: str | None = None) -> Task:
    """As `task_in_hand`, but `.active` never leads a subtask to another subtask's task."""
    task = task_in_hand(project, task_id)
    caller = calling_harness(project)
    if caller and caller.kind != "orchestrator" and not caller.task and not task_id:
        if holders := [
            each for each in task_panes(project, task.id) if each.kind != "orchestrator"
        ]:
            raise Refused(
                f"this session has no task, and the active one, '{task.id}', belongs to "
                f"{holders[0].name}; name the task that you mean"
            )
        bind(caller, task.id)
    return task


def bind(member: Member | None, task_id: str | None) -> None:
    from flows.hosting import announce  # slow to import, and `task gate` has no use for it

    if member and member.task != task_id:
        MEMBERS.update(member.project, member.id, task=task_id)
        announce(member.project)


def new_task(project: Project, new: NewTask) -> Task:
    task = create_task(project, new)
    bind(calling_harness(project), task.id)
    return task


def switch_task(project: Project, task_id: str) -> Task:
    task = activate_task(project, task_id)
    bind(calling_harness(project), task.id)
    return task


def archive_task(project: Project, task_id: str) -> Path:
    """Its panes stay open, and a later task with the same id inherits none of them."""
    from flows.delivery import cancel

    target = move_to_archive(project, task_id)
    for message in waiting_steps(project, task_id):
        if message.status == "held":
            cancel(message)
    for member in task_members(project, task_id):
        if member.task == task_id:
            bind(member, None)
    forget_task(project, task_id)
    return target


def task_members(project: Project, task_id: str) -> list[Member]:
    """Every pane, closed ones too, that is bound to the task or ran a step of it, oldest first."""
    ran = {run.pane for run in runs_of(project, task_id)}
    return [each for each in MEMBERS.all(project.key) if each.task == task_id or each.id in ran]


def task_panes(project: Project, task_id: str, step: Step | None = None) -> list[Member]:
    """The open panes that a step could go to, the one that last started or ran a step first.

    A pane that has only reviewed comes first for a review, and last for anything else. An
    orchestrator that has only created or loaded the task is left to its own work.
    """
    reviewers = {run.pane for run in runs_of(project, task_id) if run.only_reviews}
    own = [each for each in _by_last_use(project, task_id) if each.task == task_id]
    panes = [each for each in own if not each.closed]
    return sorted(panes, key=lambda each: (each.id in reviewers) != (step == "review"))


def task_directory(project: Project, task_id: str) -> Path:
    """The checkout that holds the task's code."""
    folders = (member.directory for member in _by_last_use(project, task_id))
    return Path(next(filter(os.path.isdir, folders), project.checkout))


def _by_last_use(project: Project, task_id: str) -> list[Member]:
    ran = {run.pane: run.since for run in runs_of(project, task_id)}
    members = task_members(project, task_id)
    workers = [each for each in members if each.id in ran or each.kind != "orchestrator"]
    return sorted(workers, key=lambda each: -ran.get(each.id, each.created_at))
