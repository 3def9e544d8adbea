"""Starting, driving, answering, pausing and cancelling runs."""

import os
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, Literal

import msgspec
from msgspec import Raw, Struct
from msgspec.structs import asdict, replace

from flows.comments import COMMENTS, comment_passages
from flows.runs import flow_named
from flows.runs.journal import RUNS, STEPS, change_run, change_status, find_run, holding, prune_runs
from flows.runs.run import TITLE_LENGTH, Halt, Run, Waiting
from flows.turns.records import tell_readers
from harness.process import python_module
from harness.tether import last_words, outlasting
from state.errors import Refused, WipdeckError
from state.git.checkout import Checkout
from state.git.facts import checkout_at, current_branch
from state.git.status import read_status
from state.records import transaction
from state.types.diff import Comment
from state.types.project import Project
from state.types.runs import Decision, Limits, RunRecord, RunStatus
from state.types.text import one_line, redacted

LOOK_AT_RECORD = signal.SIGUSR1


def create_run(
    project: Project, flow: str, request: Struct, title: str, limits: Limits | None = None
) -> RunRecord:
    """Record a run. `drive` starts it."""
    flow_named(flow).precheck(project, request)
    prune_runs(project.key)
    record = RunRecord(
        id=f"r{os.urandom(3).hex()}",
        project=project.key,
        flow=flow,
        title=one_line(title or _place(project))[:TITLE_LENGTH],
        request=Raw(msgspec.json.encode(request)),
        directory=str(project.checkout),
        created_at=time.time(),
        since=time.time(),
        limits=limits or Limits(),
    )
    return RUNS.put(project.key, record.id, record)


def _place(project: Project) -> str:
    checkout = checkout_at(project.checkout)
    return f"On {(checkout and current_branch(checkout)) or project.name}"


def set_limits(record: RunRecord, limits: Limits) -> RunRecord:
    """Those that `limits` leaves out stay as they are."""
    given = {name: value for name, value in asdict(limits).items() if value is not None}
    return change_run(record, limits=replace(record.limits, **given)) if given else record


def drive(record: RunRecord, echo: Callable[[str], None] = lambda line: None) -> RunRecord:
    """Carry the run on until it ends, waits or is stopped. Only on a process's main thread.

    An error is recorded and raised. The run can then be resumed, at the step that failed.
    """
    with holding(record):
        record = RUNS.get(record.project, record.id) or record
        if record.is_over or record.query:
            return record
        flow, run = flow_named(record.flow), Run(record, echo)
        with _listening(run), last_words(python_module("flows.runs.obituary", record.project)):
            run.record = change_status(record, "running", pid=os.getpid(), wanted="", note="")
            try:
                request = msgspec.json.decode(record.request, type=flow.request)
                # Waits until whatever a killed process had started has ended.
                with outlasting(run.folder / "children"):
                    outcome = flow.function(run, request)
            except Waiting as waiting:
                return _stop(run, "waiting", query=waiting.query, query_step=waiting.step)
            except Halt as halt:
                return _stop(run, "paused", note=str(halt))
            except Exception as error:
                _stop(run, "failed", note=redacted(one_line(str(error) or repr(error))))
                raise
            return _stop(run, "done", outcome=outcome)


def answer(record: RunRecord, decision: Decision) -> RunRecord:
    """Record the user's answer to the question that `record` shows. `drive` carries on from it."""
    comments, passages = _line_comments(record) if not decision.approved else ([], "")
    decision = replace(decision, text=f"{decision.text}\n\n{passages}".strip())
    with transaction():
        now = RUNS.get(record.project, record.id)
        step = STEPS.get(record.id, record.query_step)
        if not (now and now.query and step) or now.query_step != record.query_step:
            raise Refused(f"run {record.id} is {record.status}, and asks nothing")
        if now.query.needs_text and not decision.approved and not decision.text.strip():
            raise WipdeckError("say what should change: `changes` needs a text here")
        result = Raw(msgspec.json.encode(decision))
        STEPS.update(record.id, step.key, result=result, ended_at=time.time())
        RUNS.update(record.project, record.id, status="paused", query=None, query_step="")
        for comment in comments:
            COMMENTS.update(record.project, comment.id, sent_to=f"run {record.id}")
    if comments:
        tell_readers(record.project)
    return change_status(record, "paused")


def unsent_comments(record: RunRecord) -> list[Comment]:
    """The user's own, on the change that the run asks about. They go with `changes`."""
    checkout = record.query and record.query.diff_in
    comments = (each for each in COMMENTS.all(record.project) if each.checkout == checkout)
    unsent = [each for each in comments if not each.sent_to and not each.author]
    changed = read_status(tree) if unsent and (tree := checkout_at(unsent[0].checkout)) else {}
    return [each for each in unsent if each.path in changed]


def _line_comments(record: RunRecord) -> tuple[list[Comment], str]:
    comments = unsent_comments(record)
    passages = comment_passages(Checkout.at(comments[0].checkout), comments) if comments else []
    return comments, "\n\n".join(passages)


def halt(record: RunRecord, wanted: Literal["paused", "cancelled"]) -> RunRecord:
    """A pause lets the step under way finish. Cancelling is for good, and undoes nothing."""
    record = find_run(record.project, record.id)
    if record.is_over:
        raise Refused(f"run {record.id} is already {record.status}")
    if record.status == "running":
        record = change_run(record, wanted=wanted)
        with suppress(ProcessLookupError):
            os.kill(record.pid, LOOK_AT_RECORD)
    elif wanted == "cancelled":
        with holding(record):
            record = change_status(record, wanted, query=None, edits_in=())
    return record


def _stop(run: Run, status: RunStatus, **changes: Any) -> RunRecord:
    record = RUNS.get(run.record.project, run.id) or run.record
    if record.wanted == "cancelled" and status != "done":
        status, changes = "cancelled", {}
    if status in ("done", "failed", "cancelled"):
        changes["edits_in"] = ()
    return change_status(record, status, seconds=record.spent, **changes)


@contextmanager
def _listening(run: Run) -> Iterator[None]:
    """Ctrl+C, or a closed terminal, pauses the run at once."""

    def on_signal(number: int, _: object) -> None:
        record = RUNS.get(run.record.project, run.id)
        run.pausing.set()
        if number != LOOK_AT_RECORD or (record and record.wanted == "cancelled"):
            run.cancelling.set()

    stopping = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
    before = {number: signal.signal(number, on_signal) for number in stopping}
    signal.signal(LOOK_AT_RECORD, on_signal)  # stays, since a late one would end the process
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
