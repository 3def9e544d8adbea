"""Programs that must not outlive the process that started them, even if that one is killed.

Each has a watcher: a shell that waits on a pipe, and becomes this module if the pipe breaks.
"""

import fcntl
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from harness.process import python_module

# For a harness to record an interruption. OpenCode 2 would later resume a turn that lacks one.
INTERRUPT_SECONDS = 3.0

_inherited_locks: set[int] = set()


def tethered(leader: subprocess.Popen[bytes]) -> AbstractContextManager[None]:
    """If this process dies inside the block, the leader's whole session is ended."""
    script = 'kill -INT "$0"; exec "$@" "$0"'
    return _watched(script, str(leader.pid), *python_module(__name__))


def last_words(command: list[str]) -> AbstractContextManager[None]:
    """If this process dies inside the block, `command` is run."""
    return _watched('exec "$0" "$@"', *command)


@contextmanager
def _watched(script: str, *arguments: str) -> Iterator[None]:
    watcher = subprocess.Popen(
        ["/bin/sh", "-c", f"read -r _ || {{ {script}; }}", *arguments],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        pass_fds=tuple(_inherited_locks),
        start_new_session=True,
    )
    try:
        yield
    finally:
        watcher.communicate(b"\n")


@contextmanager
def outlasting(path: Path) -> Iterator[None]:
    """A lock that is free again only when all that was tethered under it has ended too."""
    with path.open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        _inherited_locks.add(lock.fileno())
        try:
            yield
        finally:
            _inherited_locks.discard(lock.fileno())


def _end_orphan(pid: int) -> None:
    import asyncio

    from harness.host.processes import end_session_of, is_live

    deadline = time.monotonic() + INTERRUPT_SECONDS
    while is_live(pid) and time.monotonic() < deadline:
        time.sleep(0.05)
    asyncio.run(end_session_of(pid))


if __name__ == "__main__":
    _end_orphan(int(sys.argv[1]))
