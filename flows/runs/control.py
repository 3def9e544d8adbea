"""Starting, driving, answering, pausing and cancelling runs."""

import os
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, Literal

import msgspec
from msgspec import Raw, Struct

from flows.hosting import announce
from flows.runs import flow_named
from flows.runs.journal import RUNS, STEPS, change_run, find_run, holding
from flows.runs.run import Halt, Run, Waiting
from state.errors import Refused, WipdeckError
from state.records import transaction
from state.types.project import Project
from state.types.runs import Decision, Limits, RunRecord
from state.types.text import one_line, redacted

TITLE_LENGTH = 60
LOOK_AT_RECORD = signal.SIGUSR1


def create_run(
    project: Project, flow: str, request: Struct, title: str, limits: Limits | None = None
) -> RunRecord:
    """Record a run. `drive` starts it."""
    record = RunRecord(
        id=f"r{os.urandom(3).hex()}",
        project=project.key,
        flow=flow,
        title=one_line(title)[:TITLE_LENGTH],
        request=Raw(msgspec.json.encode(request)),
        directory=str(project.checkout),
        created_at=time.time(),
        since=time.time(),
        limits=limits or Limits(),
    )
    return RUNS.put(project.key, record.id, record)


def drive(record: RunRecord, echo: Callable[[str], None] = lambda line: None) -> RunRecord:
    """Carry the run on until it ends, waits or is stopped. Only on a process's main thread.

    An error is recorded and raised. The run can then be resumed, at the step that failed.
    """
    with holding(record):
        record = RUNS.get(record.project, record.id) or record
        if record.is_over or record.query:
            return record
        flow, run = flow_named(record.flow), Run(record, echo)
        with _listening(run):
            starting = {"status": "running", "pid": os.getpid(), "wanted": "", "note": ""}
            run.record = change_run(record, since=time.time(), **starting)
            try:
                outcome = flow.function(run, msgspec.json.decode(record.request, type=flow.request))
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
    with transaction():
        now = RUNS.get(record.project, record.id)
        step = STEPS.get(record.id, record.query_step)
        if not (now and now.query and step) or now.query_step != record.query_step:
            raise Refused(f"run {record.id} is {record.status}, and asks nothing")
        if now.query.needs_text and not decision.approved and not decision.text.strip():
            raise WipdeckError("say what should change: `changes` needs a text here")
        result = Raw(msgspec.json.encode(decision))
        STEPS.update(record.id, step.key, result=result, ended_at=time.time())
        now = RUNS.update(record.project, record.id, status="paused", query=None, query_step="")
    announce(record.project)
    return now or record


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
            record = change_run(record, status=wanted, since=time.time(), query=None, edits_in=())
    return record


def _stop(run: Run, status: str, **changes: Any) -> RunRecord:
    record = RUNS.get(run.record.project, run.id) or run.record
    if record.wanted == "cancelled" and status != "done":
        status, changes = "cancelled", {}
    if status in ("done", "failed", "cancelled"):
        changes["edits_in"] = ()
    seconds = record.seconds + time.time() - record.since
    return change_run(record, status=status, since=time.time(), seconds=seconds, **changes)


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
