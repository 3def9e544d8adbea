"""Starting a step, or loading a task: in the task's pane, or in the session that asks."""

import os
import time
from datetime import date
from itertools import count

from msgspec import Struct

from flows.delivery import enqueue
from flows.members import find_member, open_members
from flows.panes import free_name, seat_of
from flows.prompts import render_prompt
from flows.restore import restart_pane
from flows.subtasks import empty_subtask
from flows.tasks.binding import (
    bind,
    calling_harness,
    switch_task,
    task_directory,
    task_in_hand,
    task_panes,
    task_to_change,
)
from flows.tasks.briefing import step_prompt, task_context
from flows.tasks.gates import check_gate
from flows.tasks.recording import STEP_PURPOSE, StepRun, begin, runs_of, settled_task, waiting_steps
from state.errors import Refused, WipdeckError
from state.files import locked
from state.project import find_project
from state.types.project import Project
from state.types.tasks import Gate, Step, Task
from state.types.workspace import Member, Message, SubtaskRequest
from state.wip.folders import pointer_name
from state.wip.reading import task_ids
from state.wip.writing import activate_task, record_override


class GateShut(Refused):
    def __init__(self, task: Task, gate: Gate) -> None:
        super().__init__(
            f"the {gate.step} gate of '{task.id}' is shut: {gate.reason}. "
            "Only the user can override it, in the Tasks view or with "
            f"`wipdeck task run {gate.step} {task.id} --override REASON`"
        )
        self.gate = gate


class Destination(Struct, frozen=True, kw_only=True):
    """Where a step goes. By default the task's pane, or a new subtask if it has none."""

    pane: str | None = None
    new: bool = False
    # A pane on another harness or model than these is passed over.
    harness: str | None = None
    model: str | None = None
    worktree: bool = False

    def suits(self, member: Member) -> bool:
        same = not self.harness or self.harness.casefold() == (member.harness or "").casefold()
        return same and self.model in (None, member.model)


class Sent(Struct, frozen=True):
    member: Member
    message: Message


def run_step(
    project: Project,
    task_id: str,
    step: Step,
    destination: Destination | None = None,
    *,
    override: str | None = None,
    note: str = "",
) -> Sent:
    """Check the gate and queue the step's prompt. `override` is the user's reason to pass it."""
    if override is not None and not override.strip():
        raise WipdeckError("an override needs a reason")
    with locked(project.root / "task-run"):
        task = settled_task(project, task_id)
        gate = check_gate(project, task, step)
        if not gate.ok and override is None:
            raise GateShut(task, gate)
        if any(message.details["step"] == step for message in waiting_steps(project, task.id)):
            raise Refused(f"the {step} step is already waiting to be sent; see the Sessions view")
        member = recipient(project, task, destination or Destination(), step)
        file = artefact_name(project, task, step, member.id)
        prompt = step_prompt(project, task, step, file, note)
        if override and not gate.ok:
            record_override(project, task.id, gate, override)
        bind(member, task.id)
        details = {"task": task.id, "step": step, "file": file}
        return Sent(member, enqueue(member, prompt, STEP_PURPOSE, details))


def task_and_note(project: Project, arguments: str) -> tuple[str | None, str]:
    """What follows a step's slash command: a task's id, a note for the agent, or both."""
    words = arguments.split(maxsplit=1)
    if words and (task_id := words[0].strip("`'\",:")) in task_ids(project):
        return task_id, "".join(words[1:])
    return None, arguments


def step_here(project: Project, step: Step, arguments: str = "") -> str:
    """The prompt behind a step's slash command, for the session that it was typed in."""
    task_id, note = task_and_note(project, arguments)
    task = settled_task(project, task_to_change(project, task_id).id)
    gate = check_gate(project, task, step)
    if not gate.ok:
        raise GateShut(task, gate)
    caller = calling_harness(project)
    pane, directory = (caller.id, caller.directory) if caller else ("", str(project.checkout))
    with locked(project.root / "task-run"):
        file = artefact_name(project, task, step, pane)
        prompt = step_prompt(project, task, step, file, note)
        bind(caller, task.id)
        run = StepRun(
            task=task.id, step=step, file=file, pane=pane, directory=directory, since=time.time()
        )
        begin(project, run)
    return prompt


def load_task(project: Project, task_id: str, destination: Destination | None = None) -> Sent:
    """Make the task active, bind a pane to it and tell that pane where it stands."""
    task = settled_task(project, task_id)
    member = recipient(project, task, destination or Destination())
    activate_task(project, task.id)
    bind(member, task.id)
    return Sent(member, enqueue(member, _loading_prompt(project, task)))


def load_here(project: Project, task_id: str | None = None) -> str:
    """As `load_task`, for the session that asks: the text is returned, not sent."""
    task = switch_task(project, task_in_hand(project, task_id).id)
    return _loading_prompt(project, settled_task(project, task.id))


def _loading_prompt(project: Project, task: Task) -> str:
    return render_prompt(project, "task-load", context=task_context(project, task.id))


def recipient(project: Project, task: Task, to: Destination, step: Step | None = None) -> Member:
    """The pane that a message about the task goes to, started or restarted if need be."""
    if to.pane and (to.new or to.worktree):
        raise WipdeckError("--pane names an open pane, and cannot go with --new or --worktree")
    panes = [find_member(project, to.pane)] if to.pane else task_panes(project, task.id, step)
    member = next(filter(to.suits, panes), None)
    if member is None and to.pane:
        raise WipdeckError(f"{panes[0].name} runs another harness or model; leave out --pane")
    if member is None or to.new or to.worktree:
        return _new_subtask(project, task, to)
    if member.harness is None:
        raise WipdeckError(f"{member.name} runs no harness; name an agent's pane")
    return restart_pane(project, member).member if seat_of(member).state == "exited" else member


def _new_subtask(project: Project, task: Task, to: Destination) -> Member:
    request = SubtaskRequest(
        name=free_name(project, task.id.lstrip("-")),
        prompt=f"Work on the task '{task.id}': {task.label}",
        harness=to.harness,
        model=to.model,
        task=task.id,
        worktree=to.worktree,
    )
    # A second opinion must see the checkout that the work was done in.
    return empty_subtask(find_project(task_directory(project, task.id)), request).member


def artefact_name(project: Project, task: Task, step: Step, pane: str) -> str:
    """The next iteration's name, past any that is on disk, recorded or promised to another pane."""
    today = date.today().isoformat()
    stem, first = {
        "research": (f"research_{today}", len(task.research)),
        "plan": ("plan", len(task.plans)),
        "commit": ("commit", len(task.drafts)),
        "review": (f"review_{today}", len(task.reviews)),
    }.get(step, ("", 0))
    if not stem:
        return ""
    others = {member.id for member in open_members(project)} - {pane}
    taken = {
        *os.listdir(task.folder),
        *(pointer_name(each.pointer) for each in (*task.research, *task.plans, *task.reviews)),
        *(run.file for run in runs_of(project, task.id) if run.pane in others),
    }
    return next(name for n in count(first) if (name := f"{stem}_{n}.md") not in taken)
