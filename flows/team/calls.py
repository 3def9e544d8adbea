"""The record of each headless call: who asked which model, and what it cost."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from msgspec.structs import replace

from flows.hosting import announce
from state.paths import state_dir
from state.records import Table, transaction
from state.types.workspace import RoleCall

CALLS = Table("call", RoleCall)

MAX_CALLS_PER_PROJECT = 2000


def calls_of(project_key: str | None) -> list[RoleCall]:
    """Oldest first. One whose process has gone without a word counts as failed."""
    return [_as_it_stands(call) for call in CALLS.all(project_key)]


@contextmanager
def under_way(call: RoleCall) -> Iterator[None]:
    """Its end is to be recorded inside the block. A lock shows meanwhile that its process lives."""
    path = _lock_path(call)
    with path.open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        try:
            record_call(call)
            yield
        finally:
            path.unlink()


def record_call(call: RoleCall) -> RoleCall:
    with transaction():
        CALLS.put(call.project, call.id, call)
        CALLS.keep_newest(call.project, MAX_CALLS_PER_PROJECT)
    if call.asked_by:
        announce(call.project)
    return call


def _as_it_stands(call: RoleCall) -> RoleCall:
    if call.state != "working" or _is_held(_lock_path(call)):
        return call
    _lock_path(call).unlink(missing_ok=True)
    call = CALLS.get(call.project, call.id) or call  # it may have ended just now
    return (
        replace(call, state="failed", error="it was cut off") if call.state == "working" else call
    )


def _is_held(path: Path) -> bool:
    try:
        with path.open() as lock:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except (BlockingIOError, FileNotFoundError) as error:
        return isinstance(error, BlockingIOError)
    return False


def _lock_path(call: RoleCall) -> Path:
    return state_dir("calls") / f"{call.id}.lock"
