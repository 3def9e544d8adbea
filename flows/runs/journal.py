"""The records of runs and their steps, and the lock that shows whether a run's process lives."""

import fcntl
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, Literal

from msgspec.structs import replace

from flows.attention import ALERTS, mark_seen
from flows.hosting import announce
from flows.team.calls import calls_of
from state.errors import Refused, WipdeckError
from state.files import locked, looking_at
from state.paths import state_dir
from state.records import Table, transaction
from state.types.runs import RunRecord, RunStatus, Step
from state.types.workspace import Alert, RoleCall

RUNS = Table("run", RunRecord)
STEPS = Table("run-step", Step)  # by run, where other tables go by project

KEPT_RUNS = 50
STOP_PATIENCE_SECONDS = 15
SHOWN_OUTPUT_BYTES = 256 << 10


def runs_of(project_key: str | None) -> list[RunRecord]:
    """Oldest first."""
    return [_as_it_stands(run) for run in RUNS.all(project_key)]


def find_run(project_key: str, run_id: str) -> RunRecord:
    if run := RUNS.get(project_key, run_id):
        return _as_it_stands(run)
    raise WipdeckError(f"no run has the id {run_id!r}; see `wipdeck run list`")


def change_run(run: RunRecord, **changes: Any) -> RunRecord:
    changed = RUNS.update(run.project, run.id, **changes) or run
    announce(run.project)
    return changed


def change_status(run: RunRecord, status: RunStatus, **changes: Any) -> RunRecord:
    """With it, the run calls for the user or stops doing so."""
    with transaction():
        changes |= {"status": status, "since": time.time(), "clock": time.monotonic()}
        run = RUNS.update(run.project, run.id, **changes) or run
        if alert := _alert(run):
            ALERTS.put(run.project, run.id, alert)
        else:
            ALERTS.delete(run.project, run.id)
    output_path(run).touch()  # which the Runs view follows
    announce(run.project)
    return run


def _alert(run: RunRecord) -> Alert | None:
    """A pause that the user asked for is no news. One at a limit waits for them."""
    reason: Literal["waiting", "finished", "failed"]
    if run.status == "waiting" or (run.status == "paused" and run.note):
        reason = "waiting"
    elif run.status in ("done", "failed", "running"):
        reason = "finished" if run.outcome and run.outcome.ok else "failed"
    else:
        return None
    is_running = run.status == "running"
    return Alert(
        pane=run.id,
        is_run=True,
        project=run.project,
        name=f"{run.flow} {run.id}",
        reason=reason,
        since=run.since,
        detail="it was cut off" if is_running else run.standing,
        lock=str(_lock_path(run)) if is_running else "",
    )


def mark_run_seen(run: RunRecord) -> None:
    if alert := ALERTS.get(run.project, run.id):
        mark_seen(alert)


def prune_runs(project_key: str) -> None:
    """Forget the oldest that are over. One that could be resumed is never forgotten."""
    over = sorted((run for run in RUNS.all(project_key) if run.is_over), key=lambda run: run.since)
    for run in over[:-KEPT_RUNS]:
        shutil.rmtree(run_folder(run), ignore_errors=True)
        with transaction():
            STEPS.keep_newest(run.id, 0)
            ALERTS.delete(project_key, run.id)
            RUNS.delete(project_key, run.id)


def calls_in(run: RunRecord) -> list[RoleCall]:
    return [call for call in calls_of(run.project) if call.asked_by == run.id]


def cost_of(run: RunRecord) -> float | None:
    return costs_by_run(run.project).get(run.id)


def costs_by_run(project_key: str) -> dict[str, float]:
    costs: dict[str, float] = {}
    for call in calls_of(project_key):
        if call.cost is not None:
            costs[call.asked_by] = costs.get(call.asked_by, 0) + call.cost
    return costs


def shown_steps(run: RunRecord) -> list[Step]:
    return [step for step in STEPS.all(run.id) if step.title]


def run_folder(run: RunRecord) -> Path:
    """For its output, and for files that the user edits before answering."""
    return state_dir("runs", run.id)


def output_path(run: RunRecord) -> Path:
    return run_folder(run) / "output.log"


def output_end(run: RunRecord) -> str:
    """The last of its output, in whole lines."""
    with suppress(FileNotFoundError), output_path(run).open("rb") as file:
        if file.seek(max(0, file.seek(0, os.SEEK_END) - SHOWN_OUTPUT_BYTES)):
            file.readline()
        return file.read().decode(errors="replace")
    return ""


@contextmanager
def holding(run: RunRecord) -> Iterator[None]:
    """Be the run's one process."""
    with _lock_path(run).open("a") as lock:
        while not _take(lock, _lock_path(run)):
            if (RUNS.get(run.project, run.id) or run).status == "running":
                raise Refused(f"run {run.id} is already running")
            time.sleep(0.01)  # its process is just starting, or just leaving
        yield


def wait_until_stopped(run: RunRecord) -> None:
    deadline = time.monotonic() + STOP_PATIENCE_SECONDS
    while find_run(run.project, run.id).status == "running" and time.monotonic() < deadline:
        time.sleep(0.05)


def _lock_path(run: RunRecord) -> Path:
    return run_folder(run) / "lock"


def _take(lock: IO[str], path: Path) -> bool:
    try:
        with locked(path):  # so that a mere look at the lock is not taken for its holder
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _as_it_stands(run: RunRecord) -> RunRecord:
    if run.status != "running":
        return run
    with looking_at(_lock_path(run)) as is_held:
        if is_held:
            return run
        run = RUNS.get(run.project, run.id) or run  # it may have ended just now
    return replace(run, status="interrupted") if run.status == "running" else run
