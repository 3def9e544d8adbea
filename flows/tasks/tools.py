"""The five `workflow-*` tools. Each takes the published arguments and gives the published reply."""

from contextlib import suppress
from typing import Any

import msgspec

from flows.tasks.binding import (
    calling_harness,
    new_task,
    switch_task,
    task_directory,
    task_in_hand,
    task_to_change,
)
from flows.tasks.gates import check_gate
from flows.tasks.recording import artefact_text, record_artefacts, review_updates
from flows.tasks.trees import tree_of
from state.errors import WipdeckError
from state.types.project import Project
from state.types.tasks import APPROVED, STEPS, NewTask, Task
from state.wip.documents import review_outcome
from state.wip.folders import RECORD, pointer_name, pointer_to, resolve_pointer
from state.wip.gates import step_name
from state.wip.reading import normal_outcome, read_record, read_task, task_ids
from state.wip.writing import record_text, update_task


class _Entry(msgspec.Struct):
    file: str
    created_at: str | None = None
    outcome: str | None = None


class _Draft(msgspec.Struct):
    message: str
    prepared_at: str | None = None


class _Updates(msgspec.Struct):
    status: str | None = None
    title: str | None = None
    type: str | None = None
    add_research: _Entry | None = None
    add_plan: _Entry | None = None
    add_review: _Entry | None = None
    add_commit_draft: _Draft | None = None
    execute_started: bool | None = None
    execute_completed: bool | None = None
    readme_updated: bool | None = None
    committed: bool | None = None


def workflow_task_init(
    project: Project, task_id: str, title: str | None = None, task_type: str | None = None
) -> str:
    try:
        if not task_id.strip():
            raise WipdeckError("a task's id cannot be empty")
        new = NewTask(id=task_id, title=title or "", type=task_type or "")
        return _record_text(new_task(project, new))
    except WipdeckError as error:
        return f"Error: {error}"


def workflow_context(project: Project, task_id: str | None = None) -> str:
    try:
        return _record_text(_up_to_date(project, task_id))
    except WipdeckError as error:
        return _with_choices(project, error)


def workflow_update(project: Project, updates: str, task_id: str | None = None) -> str:
    try:
        asked = _parse_updates(updates)
        task = task_to_change(project, task_id)
        return record_text(update_task(project, task.id, _verified(project, task, asked)))
    except WipdeckError as error:
        return f"Error: {error}"


def workflow_switch(project: Project, task_id: str) -> str:
    try:
        task = switch_task(project, task_id)
    except WipdeckError as error:
        return _with_choices(project, error)
    return f'The active task is now "{task.id}" (status: {task.status})'


def workflow_gate_check(project: Project, step: str, task_id: str | None = None) -> str:
    try:
        task = _up_to_date(project, task_id)
        gates = [check_gate(project, task, each) for each in STEPS if each == step_name(step)]
    except WipdeckError as error:
        return _json(ok=False, error=str(error))
    if not gates:
        return _json(ok=True, task_id=task.id)  # as published, a step with no gate passes
    if gates[0].ok:
        return _json(ok=True, task_id=task.id, status=task.status)
    return _json(ok=False, error=gates[0].reason, task_id=task.id, status=task.status)


def _up_to_date(project: Project, task_id: str | None) -> Task:
    """The task, with whatever the caller's own step has produced so far."""
    task, caller = task_in_hand(project, task_id), calling_harness(project)
    record_artefacts(project, task.id, caller.id if caller else "")
    return read_task(project, task.id)


def _parse_updates(updates: str) -> _Updates:
    try:
        return msgspec.json.decode(updates, type=_Updates, strict=False)
    except (msgspec.DecodeError, RecursionError) as error:
        raise WipdeckError(f"updates must be a valid JSON object: {error}") from None


def _verified(project: Project, task: Task, asked: _Updates) -> dict[str, Any]:
    """The updates, once each file is seen to exist and a review's outcome is read from its own."""
    for entry in filter(None, (asked.add_research, asked.add_plan, asked.add_review)):
        path = resolve_pointer(project, task, entry.file)
        if path is None or not artefact_text(project, task, entry.file):
            raise WipdeckError(f"{entry.file} is missing or empty; write it in {task.folder} first")
        if path.parent == task.folder:
            entry.file = pointer_to(task.id, path.name)
    updates: dict[str, Any] = msgspec.to_builtins(asked)
    if review := asked.add_review:
        claimed = normal_outcome(review.outcome)
        outcome = review_outcome(artefact_text(project, task, review.file))
        if not outcome and claimed == APPROVED:
            raise WipdeckError(
                f"{review.file} does not state one outcome; put `outcome: approved` or "
                "`outcome: changes-needed` in its front matter"
            )
        outcome = outcome or claimed
        verified = review_updates(review.file, outcome, _seen(project, task, review.file, outcome))
        updates["add_review"] = verified["add_review"] | {"created_at": review.created_at}
        if outcome != claimed:
            updates["status"] = verified["status"]
    return updates


def _seen(project: Project, task: Task, file: str, outcome: str) -> str:
    """The code that a review saw. Naming an old verdict again does not make it fresh."""
    for each in task.reviews:
        if each.tree and (pointer_name(each.pointer), each.outcome) == (
            pointer_name(file),
            outcome,
        ):
            return each.tree
    return tree_of(task_directory(project, task.id))


def _record_text(task: Task) -> str:
    return record_text(read_record(task.folder / RECORD))


def _with_choices(project: Project, error: WipdeckError) -> str:
    choices = []
    with suppress(WipdeckError):
        choices = task_ids(project)
    return _json(error=str(error), available_tasks=choices)


def _json(**fields: object) -> str:
    return msgspec.json.encode(fields).decode()
