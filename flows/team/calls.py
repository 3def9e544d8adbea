"""The record of each headless call: who asked which model, and what it cost."""

import os
import time

from msgspec.structs import replace

from flows.hosting import announce
from state.records import Table, transaction
from state.types.workspace import RoleCall

CALLS = Table("call", RoleCall)

MAX_CALLS_PER_PROJECT = 2000


def calls_of(project_key: str | None) -> list[RoleCall]:
    """Oldest first. One whose process has gone without a word counts as failed."""
    return [
        replace(call, state="failed", error="it was cut off")
        if call.state == "working" and not _is_alive(call)
        else call
        for call in CALLS.all(project_key)
    ]


def record_call(call: RoleCall) -> RoleCall:
    with transaction():
        CALLS.put(call.project, call.id, call)
        CALLS.keep_newest(call.project, MAX_CALLS_PER_PROJECT)
    if call.asked_by:
        announce(call.project)
    return call


def _is_alive(call: RoleCall) -> bool:
    try:
        os.kill(call.pid, 0)
    except OSError:
        return False
    return time.time() < call.give_up_at  # past that, the process id is someone else's
