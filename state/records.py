"""wipdeck's own user data: typed JSON rows in one SQLite database.

A feature declares a `Table` of its own. A new field with a default needs no migration; any other
change of shape appends one to `MIGRATIONS`.
"""

import os
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Generic, TypeVar

import msgspec

from state.errors import WipdeckError
from state.files import locked
from state.paths import state_dir

Row = TypeVar("Row", bound=msgspec.Struct)

MIGRATIONS = (
    """CREATE TABLE records (
        kind TEXT NOT NULL, project TEXT NOT NULL, key TEXT NOT NULL, body TEXT NOT NULL,
        PRIMARY KEY (kind, project, key))""",
)

FEWEST_FREE_BLOCKS = 16  # a write that failed may have given a few back

_thread = threading.local()


class RecordsError(WipdeckError):
    """The database cannot be used just now. Nothing was changed."""


class Table(Generic[Row]):
    """Rows of one type, by project and key, in the order that they were first put."""

    def __init__(self, kind: str, row: type[Row]) -> None:
        self._kind = kind
        self._decoder = msgspec.json.Decoder(row)

    def get(self, project: str, key: str) -> Row | None:
        rows = self._select("AND project = ? AND key = ?", project, key)
        return rows[0] if rows else None

    def find(self, key: str) -> Row | None:
        """The row with this key, in whichever project."""
        rows = self._select("AND key = ?", key)
        return rows[0] if rows else None

    def all(self, project: str | None = None) -> list[Row]:
        """The project's rows, or those of every project."""
        return self._select("") if project is None else self._select("AND project = ?", project)

    def put(self, project: str, key: str, row: Row) -> Row:
        _execute(
            "INSERT INTO records VALUES (?, ?, ?, ?) "
            "ON CONFLICT (kind, project, key) DO UPDATE SET body = excluded.body",
            (self._kind, project, key, msgspec.json.encode(row).decode()),
        )
        return row

    def update(self, project: str, key: str, /, **changes: Any) -> Row | None:
        """Change some fields, leaving what others wrote meanwhile. None if the row is gone."""
        with transaction():
            row = self.get(project, key)
            if row is None:
                return None
            return self.put(project, key, msgspec.structs.replace(row, **changes))

    def delete(self, project: str, key: str) -> None:
        _execute(
            "DELETE FROM records WHERE kind = ? AND project = ? AND key = ?",
            (self._kind, project, key),
        )

    def keep_newest(self, project: str, count: int) -> None:
        _execute(
            "DELETE FROM records WHERE rowid IN (SELECT rowid FROM records "
            "WHERE kind = ? AND project = ? ORDER BY rowid DESC LIMIT -1 OFFSET ?)",
            (self._kind, project, str(count)),
        )

    def _select(self, condition: str, *values: str) -> list[Row]:
        query = f"SELECT body FROM records WHERE kind = ? {condition} ORDER BY rowid"
        rows = _execute(query, (self._kind, *values))
        try:
            return [self._decoder.decode(body) for (body,) in rows]
        except msgspec.DecodeError as error:
            raise RecordsError(f"{records_path()} has a damaged {self._kind}: {error}") from None


@contextmanager
def transaction() -> Iterator[None]:
    """Make the reads and writes inside one step. Nested uses join the outermost."""
    connection = _connection()
    if connection.in_transaction:
        yield
        return
    _execute("BEGIN IMMEDIATE")
    try:
        yield
        _execute("COMMIT")  # where a full disk shows
    finally:
        connection.rollback()


def records_path() -> Path:
    return state_dir() / "records.db"


def _execute(query: str, values: tuple[str, ...] = ()) -> list[Any]:
    try:
        return _connection().execute(query, values).fetchall()
    except sqlite3.Error as error:
        _thread.is_read_only = getattr(error, "sqlite_errorname", "").startswith("SQLITE_READONLY")
        raise _unusable(records_path(), error) from None


def _unusable(path: Path, error: sqlite3.Error) -> RecordsError:
    """SQLite calls most causes "disk I/O error" or "unable to open database file"."""
    cause = str(error)
    if not os.access(path.parent, os.W_OK):
        cause = "its folder is read-only"
    elif os.statvfs(path.parent).f_bavail < FEWEST_FREE_BLOCKS:
        cause = "the disk is full; free some space"
    return RecordsError(f"cannot use {path}: {cause}")


def _connection() -> sqlite3.Connection:
    path = records_path()
    # One that was opened while the disk was read-only stays so.
    if getattr(_thread, "is_read_only", False) and not _thread.connection.in_transaction:
        _thread.connection.close()
        _thread.is_read_only, _thread.path = False, None
    if getattr(_thread, "path", None) != path:
        _thread.connection, _thread.path = _open(path), path
    connection: sqlite3.Connection = _thread.connection
    return connection


def _open(path: Path) -> sqlite3.Connection:
    try:
        connection = sqlite3.connect(path, timeout=30, isolation_level=None)
        if _version(connection) < len(MIGRATIONS):
            with locked(path):
                _migrate(connection)
        if _version(connection) > len(MIGRATIONS):
            raise WipdeckError(f"{path} was written by a newer wipdeck; upgrade this one")
    except sqlite3.Error as error:
        raise _unusable(path, error) from None
    return connection


def _migrate(connection: sqlite3.Connection) -> None:
    connection.execute("PRAGMA journal_mode = WAL")
    for index in range(_version(connection), len(MIGRATIONS)):
        connection.executescript(
            f"BEGIN IMMEDIATE; {MIGRATIONS[index]}; PRAGMA user_version = {index + 1}; COMMIT"
        )


def _version(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchone()[0])
