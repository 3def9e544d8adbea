"""Ending a program together with whatever it started."""

import asyncio
import contextlib
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

# Each signal, and the seconds that it is given.
_ESCALATION = ((signal.SIGHUP, 1.0), (signal.SIGTERM, 1.0), (signal.SIGKILL, 2.0))


async def end_session(leader: subprocess.Popen[bytes]) -> None:
    """End every process in the leader's session, and their descendants in other sessions."""
    if leader.poll() is not None and _session_of(leader.pid) is not None:
        return  # the id has passed to a stranger, so the session was empty
    await end_session_of(leader.pid)
    leader.poll()


async def end_session_of(leader: int) -> None:
    sessions = {leader}
    for number, grace in _ESCALATION:
        deadline = time.monotonic() + grace
        signalled: set[int] = set()
        while members := _members(sessions):
            for pid in members - signalled:
                with contextlib.suppress(OSError):
                    os.kill(pid, number)
                    os.kill(pid, signal.SIGCONT)
            signalled |= members
            if time.monotonic() > deadline:
                break
            await asyncio.sleep(0.03)
        else:
            break


def end_stray_session(leader: int, variable: str) -> bool:
    """End what is left of a session whose host died. Returns whether it is now empty.

    Only if a process in it was started with `variable`, a NAME=VALUE: ids pass to strangers.
    """

    def is_there() -> bool:
        return any(variable.encode() in _environment(pid) for pid in _members({leader}))

    if not is_there():
        return True
    asyncio.run(end_session_of(leader))
    return not is_there()


def _environment(pid: int) -> list[bytes]:
    with contextlib.suppress(OSError, subprocess.CalledProcessError):
        if sys.platform == "linux":
            return Path(f"/proc/{pid}/environ").read_bytes().split(b"\0")
        return subprocess.check_output(["/bin/ps", "-Eww", "-o", "command=", str(pid)]).split()
    return []


def is_live(pid: int) -> bool:
    return pid in dict(_live_processes())


def _members(sessions: set[int]) -> set[int]:
    """The live processes in `sessions`, which grows by the sessions that they have started."""
    table = [(pid, parent, _session_of(pid)) for pid, parent in _live_processes()]
    while True:
        members = {pid for pid, _, session in table if session in sessions}
        started = {session for _, parent, session in table if parent in members and session}
        if started <= sessions:
            return members
        sessions |= started


def _session_of(pid: int) -> int | None:
    try:
        return os.getsid(pid)
    except OSError:
        return None


def _live_processes() -> list[tuple[int, int]]:
    """Each process that is not a zombie, with its parent."""
    if sys.platform == "linux":
        rows = []
        for pid in filter(str.isdigit, os.listdir("/proc")):
            with contextlib.suppress(OSError):
                status = Path(f"/proc/{pid}/stat").read_bytes()
                rows.append([pid.encode(), *status.rpartition(b")")[2].split()[:2]])
    else:
        listing = subprocess.check_output(["/bin/ps", "-A", "-o", "pid=,state=,ppid="])
        rows = [line.split() for line in listing.splitlines()]
    return [(int(pid), int(parent)) for pid, state, parent in rows if not state.startswith(b"Z")]
