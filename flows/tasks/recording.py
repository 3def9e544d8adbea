"""Recording steps. What counts is the artefact on disk, never the agent's word for it.

Everything here can be repeated, since the keeper may be killed between any two calls.
"""

import time
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from flows.members import MEMBERS, project_of, transcript_of
from flows.tasks.trees import tree_of
from state.errors import Refused, WipdeckError
from state.files import locked, read_text, text_if_any
from state.records import Table
from state.types.project import Project
from state.types.tasks import APPROVED, CHANGES_NEEDED, LineComment, Step, Task
from state.types.workspace import Member, Message
from state.wip.documents import commit_message, review_outcome
from state.wip.folders import pointer_to, resolve_pointer
from state.wip.gates import parse_step
from state.wip.reading import find_task, list_tasks, read_task
from state.wip.writing import update_task

STEP_PURPOSE = "task-step"

_STATUS_AFTER = {APPROVED: "done", CHANGES_NEEDED: "in-review"}


class StepRun(Struct, frozen=True, kw_only=True):
    """The last step of a task that a pane was given."""

    task: str
    step: Step
    pane: str  # empty for a harness that wipdeck did not launch
    directory: str
    since: float
    file: str = ""
    # For a review, the code as it was at the start.
    tree: str = ""
    readme: str | None = None  # for the readme step, its `readme_digest` at the start
    # What was last recorded from the artefact, which the agent may yet revise.
    recorded: str | None = None
    closed: bool = False
    # Whether the pane has been given nothing but reviews of this task.
    only_reviews: bool = False


_RUNS = Table("task-step", StepRun)
COMMENTS = Table("task-comment", LineComment)


def runs_of(project: Project, task_id: str) -> list[StepRun]:
    return [run for run in _RUNS.all(project.key) if run.task == task_id]


def open_runs(project: Project) -> list[StepRun]:
    return [run for run in _RUNS.all(project.key) if not run.closed]


def waiting_steps(project: Project, task_id: str) -> list[Message]:
    """The task's step prompts that have not yet arrived."""
    from flows.delivery import open_messages  # slow to import, and gates have no use for it

    steps = [each for each in open_messages(project.key) if each.purpose == STEP_PURPOSE]
    return [each for each in steps if each.details["task"] == task_id]


def forget_task(project: Project, task_id: str) -> None:
    for comment in COMMENTS.all(project.key):
        if comment.task == task_id:
            COMMENTS.delete(project.key, comment.id)
    for run in runs_of(project, task_id):
        _RUNS.delete(project.key, _key(run))


def begin(project: Project, run: StepRun) -> None:
    """The step's prompt has reached its agent."""
    record_artefacts(project, run.task)
    with locked(project.root / "task-steps"):
        runs = runs_of(project, run.task)
        if not any((each.pane, each.since) == (run.pane, run.since) for each in runs):
            if run.step == "execute":
                updates = {"status": "executing", "execute_started": True}
                update_task(project, run.task, updates, at=run.since)
            for earlier in runs:
                if earlier.recorded is not None:
                    _save(project, replace(earlier, closed=True))
            tree = tree_of(run.directory) if run.step == "review" else ""
            own = [each for each in runs if each.pane == run.pane]
            only_reviews = run.step == "review" and all(each.only_reviews for each in own)
            closed = run.step == "execute"  # it leaves no artefact to wait for
            if run.step == "readme" and run.readme is None:
                run = replace(run, readme=readme_digest(run.directory))
            _save(project, replace(run, tree=tree, closed=closed, only_reviews=only_reviews))
    # A quick agent's turn ends before its prompt is confirmed.
    record_artefacts(project, run.task)


def step_leaves(member: Member, message: Message) -> tuple[str, dict[str, str]]:
    """Just before it is typed: by the time that it is confirmed, a quick agent has finished."""
    return message.text, message.details | {"readme": readme_digest(member.directory)}


def step_delivered(member: Member, message: Message) -> str:
    """The purpose of a `task-step` message."""
    run = StepRun(
        task=message.details["task"],
        step=parse_step(message.details["step"]),
        file=message.details["file"],
        pane=member.id,
        directory=member.directory,
        since=message.typed_at or time.time(),
        readme=message.details.get("readme"),
    )
    project = project_of(member)
    if _readable(project, run.task):  # it may have been archived while the message waited
        begin(project, run)
    return f"sent the {run.step} step to {member.name}"


def turn_ended(project: Project, member: Member) -> None:
    """Record what the pane's steps have produced, however many turns that took."""
    for run in open_runs(project):
        if run.pane == member.id:
            record_artefacts(project, run.task, run.pane)


def subtask_completed(project: Project, member: Member) -> None:
    """Complete ends the execution of the pane's task, unless another pane is carrying it out."""
    turn_ended(project, member)
    task = _readable(project, member.task) if member.task else None
    if task and task.executing:
        executors = [run for run in runs_of(project, task.id) if run.step == "execute"]
        newest = max(executors, key=lambda run: run.since, default=None)
        if newest is None or newest.pane == member.id:
            update_task(project, task.id, {"execute_completed": True})


def finish_execution(project: Project, task_id: str) -> Task:
    if not read_task(project, task_id).executing:
        raise Refused(f"'{task_id}' is not being executed; run the execute step first")
    update_task(project, task_id, {"execute_completed": True})
    return read_task(project, task_id)


def record_commit(project: Project, task_id: str) -> None:
    """The user has committed the task's work."""
    update_task(project, task_id, {"committed": True})


def record_artefacts(project: Project, task_id: str, pane: str | None = None) -> None:
    """Record the task's open steps whose artefacts exist, in one pane or in all."""
    with locked(project.root / "task-steps"):
        for run in runs_of(project, task_id):
            if not run.closed and pane in (None, run.pane):
                _record(project, run)


def settled_task(project: Project, task_id: str) -> Task:
    """The task with all that its steps have produced: some harnesses report no end of turn."""
    task = read_task(project, task_id)
    if any(run.task == task.id for run in open_runs(project)):
        record_artefacts(project, task.id)
        return read_task(project, task.id)
    return task


def settled_tasks(project: Project) -> list[Task]:
    for task_id in {run.task for run in open_runs(project)}:
        record_artefacts(project, task_id)
    return list_tasks(project)


def review_updates(file: str, outcome: str, tree: str) -> dict[str, Any]:
    verdict = {"outcome": outcome} | ({"tree": tree} if tree else {})
    return {"add_review": {"file": file} | verdict, "status": _STATUS_AFTER.get(outcome)}


def artefact_text(project: Project, task: Task, pointer: str) -> str:
    """Empty unless the file is there and can be read."""
    with suppress(OSError, WipdeckError):
        if path := resolve_pointer(project, task, pointer):
            return read_text(path).rstrip()
    return ""


def _record(project: Project, run: StepRun) -> None:
    task = _readable(project, run.task)
    found = _finding(project, task, run) if task else None
    if task and found is not None and found != run.recorded:
        update_task(project, task.id, _updates(task, run, found))
        _save(project, replace(run, recorded=found, closed=run.step not in ("commit", "review")))
    elif task and (member := MEMBERS.get(project.key, run.pane)) and member.closed:
        _save(project, replace(run, closed=True))


def _finding(project: Project, task: Task, run: StepRun) -> str | None:
    """What there is to record, or None while the artefact is missing."""
    if run.step == "readme":
        changed = readme_digest(run.directory) != run.readme
        return "" if changed or task.documented_at >= run.since else None
    text = artefact_text(project, task, pointer_to(task.id, run.file)) if run.file else ""
    if run.step == "commit":
        return commit_message(text or _reply(project, run), task.id) or None
    if not text:
        return None
    return review_outcome(text) if run.step == "review" else ""


def _updates(task: Task, run: StepRun, found: str) -> dict[str, Any]:
    file = pointer_to(task.id, run.file)
    match run.step:
        case "research":
            return {"status": "researching", "add_research": {"file": file}}
        case "plan":
            return {"status": "planning", "add_plan": {"file": file}}
        case "commit":
            draft = None if task.drafts[-1:] == (found,) else {"message": found}
            return {"status": "committed", "add_commit_draft": draft}
        case "review":
            # A verdict that was changed is about the code as it is now.
            return review_updates(file, found, tree_of(run.directory) if run.recorded else run.tree)
    return {"readme_updated": True}


def readme_digest(directory: str) -> str:
    """Of the READMEs, in each place where a forge looks for one."""
    name = "[Rr][Ee][Aa][Dd][Mm][Ee]*"
    paths = (each for at in (".", "docs", ".github") for each in Path(directory, at).glob(name))
    return str(zlib.crc32("\0".join(map(text_if_any, sorted(paths))).encode()))


def _reply(project: Project, run: StepRun) -> str:
    """The agent's last words, for one whose sandbox keeps it out of the task's folder."""
    member = MEMBERS.get(project.key, run.pane)
    transcript = transcript_of(member) if member and run.recorded is None else None
    entries = transcript.entries if transcript else ()
    replies = [each.text for each in entries if each.kind == "assistant" and each.at >= run.since]
    return replies[-1] if replies else ""


def _readable(project: Project, task_id: str) -> Task | None:
    with suppress(WipdeckError):
        task = find_task(project, task_id)
        return None if task is None or task.broken else task
    return None


def _save(project: Project, run: StepRun) -> None:
    _RUNS.put(project.key, _key(run), run)


def _key(run: StepRun) -> str:
    return f"{run.task}/{run.pane}"
