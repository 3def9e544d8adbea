"""Reading another program's SQLite database without getting in its way or leaving a trace."""

import os
import sqlite3
import time
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import TypeVar

from state.errors import WipdeckError
from state.stores.jsonl import file_stamp

Found = TypeVar("Found")

LOCK_WAIT_SECONDS = 1.0
# A commit reaches the log a moment before readers can see it, and file times are coarse.
SETTLE_SECONDS = 1.0


class Busy(WipdeckError):
    """Another program holds the database's lock."""


def read(path: Path, query: Callable[[sqlite3.Connection], Found]) -> Found:
    """What `query` finds. No lock outlasts it, so checkpoints are never held up.

    Opening a closed WAL database makes side files, which fails in a read-only folder and on macOS.
    Such a file is read as immutable, and read again the usual way if a writer came meanwhile.
    """
    before = _stamp(path)
    try:
        if not any(os.path.exists(f"{path}-{side}") for side in ("wal", "journal")):
            try:
                found = _run(path, "mode=ro&immutable=1", query)
                if _stamp(path) == before:
                    return found
            except sqlite3.DatabaseError:
                if _stamp(path) == before:
                    raise
        return _run(path, "mode=ro", query)
    except sqlite3.Error as error:
        kind = Busy if "locked" in str(error) else WipdeckError
        raise kind(f"cannot read {path}: {error}") from None


def version(path: Path) -> str | None:
    """A text that changes with the database, or None while its last change is too recent."""
    for file in (path, f"{path}-wal"):
        with suppress(OSError):
            if abs(time.time() - os.stat(file).st_mtime) < SETTLE_SECONDS:
                return None
    return _stamp(path)


def _stamp(path: Path) -> str:
    return f"{file_stamp(str(path))} {file_stamp(f'{path}-wal')}"


def _run(path: Path, mode: str, query: Callable[[sqlite3.Connection], Found]) -> Found:
    address = f"{path.absolute().as_uri()}?{mode}"
    with closing(sqlite3.connect(address, uri=True, timeout=LOCK_WAIT_SECONDS)) as connection:
        return query(connection)
