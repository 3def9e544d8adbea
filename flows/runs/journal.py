"""The records of runs and their steps, and the lock that shows whether a run's process lives."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from flows.hosting import announce
from flows.team.calls import calls_of
from state.errors import Refused, WipdeckError
from state.files import locked
from state.paths import state_dir
from state.records import Table
from state.types.runs import RunRecord, Step
from state.types.workspace import RoleCall

RUNS = Table("run", RunRecord)
STEPS = Table("run-step", Step)  # by run, where other tables go by project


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


def calls_in(run: RunRecord) -> list[RoleCall]:
    return [call for call in calls_of(run.project) if call.asked_by == run.id]


def cost_of(run: RunRecord) -> float | None:
    costs = [call.cost for call in calls_in(run) if call.cost is not None]
    return sum(costs) if costs else None


def run_folder(run: RunRecord) -> Path:
    """For its output, and for files that the user edits before answering."""
    return state_dir("runs", run.id)


def output_path(run: RunRecord) -> Path:
    return run_folder(run) / "output.log"


@contextmanager
def holding(run: RunRecord) -> Iterator[None]:
    """Be the run's one process."""
    path = run_folder(run) / "lock"
    with path.open("a") as lock:
        try:
            with locked(path):  # so that a mere look at the lock is not taken for its holder
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise Refused(f"run {run.id} is already running") from None
        yield


def _as_it_stands(run: RunRecord) -> RunRecord:
    if run.status != "running":
        return run
    path = run_folder(run) / "lock"
    with locked(path), path.open("a") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return run
        run = RUNS.get(run.project, run.id) or run  # it may have ended just now
    return replace(run, status="interrupted") if run.status == "running" else run
