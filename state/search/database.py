"""The index's file. It holds nothing that cannot be read again, so a damaged one is replaced."""

import os
import sqlite3
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import TypeVar

from msgspec.json import encode

from state.errors import WipdeckError
from state.files import locked
from state.paths import cache_dir

Answer = TypeVar("Answer")

# A change to the schema, to how text is cut up or to what the readers find needs a new name.
NAME = "index-2.db"
# A chunk's id is its document's id, then its number in this many bits. Number 0 is the title.
CHUNK_BITS = 20
CHUNK_MASK = (1 << CHUNK_BITS) - 1
LOCK_WAIT_SECONDS = 30
REPLACED = "the search index was damaged, and is made anew"

_SCHEMA = """
PRAGMA page_size = 16384;
PRAGMA journal_mode = WAL;
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS origins (name TEXT PRIMARY KEY, source TEXT, version TEXT);
CREATE TABLE IF NOT EXISTS documents (
    id INTEGER PRIMARY KEY, origin TEXT, key TEXT, source TEXT, harness TEXT, place TEXT,
    title TEXT, created_at REAL, updated_at REAL, problem TEXT, stamp TEXT, text_stamp TEXT,
    session BLOB, UNIQUE (origin, key));
CREATE INDEX IF NOT EXISTS by_place ON documents (place);
CREATE INDEX IF NOT EXISTS by_time ON documents (updated_at, origin, place, harness, created_at);
CREATE INDEX IF NOT EXISTS troubled ON documents (origin) WHERE problem != '';
CREATE TABLE IF NOT EXISTS chunks (id INTEGER PRIMARY KEY, first INTEGER, kinds TEXT, text TEXT);
CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5(text, content = '', tokenize = ascii);
INSERT INTO words (words, rank)
    VALUES ('hashsize', 67108864), ('automerge', 16), ('crisismerge', 32);
PRAGMA user_version = 1;
COMMIT;
"""


def index_path() -> Path:
    return cache_dir("search") / NAME


def use(work: Callable[[sqlite3.Connection], Answer], problems: list[str]) -> Answer:
    """What `work` makes of the index, or of a new one if that was damaged."""
    path = index_path()
    try:
        try:
            return _run(path, work)
        except sqlite3.DatabaseError as error:
            code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            if code not in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                raise
            problems.append(REPLACED)
            for side in ("-wal", "-shm", ""):
                Path(f"{path}{side}").unlink(missing_ok=True)
            return _run(path, work)
    except sqlite3.Error as error:
        raise WipdeckError(f"cannot use the search index {path}: {error}") from None


def checkpoint() -> None:
    """Move what is committed from the log into the index. A writer need not wait for this."""
    with (
        suppress(sqlite3.Error),  # the log keeps it, and the last connection to close tries again
        closing(sqlite3.connect(f"{index_path().as_uri()}?mode=rw", uri=True)) as index,
    ):
        index.execute("PRAGMA wal_checkpoint(PASSIVE)")


def among(values: object) -> str:
    """A list as one parameter, for `IN (SELECT value FROM json_each(?))`."""
    return encode(values).decode()


def _run(path: Path, work: Callable[[sqlite3.Connection], Answer]) -> Answer:
    if not path.exists():  # SQLite gives its side files the same mode
        os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600))
    index = sqlite3.connect(
        path, timeout=LOCK_WAIT_SECONDS, isolation_level=None, check_same_thread=False
    )
    with closing(index):
        if not index.execute("PRAGMA user_version").fetchone()[0]:
            with locked(path.parent):
                index.executescript(_SCHEMA)
                for superseded in path.parent.glob("index-*.db*"):
                    if not superseded.name.startswith(NAME):
                        superseded.unlink(missing_ok=True)
        index.execute("PRAGMA synchronous = NORMAL")
        index.execute("PRAGMA temp_store = MEMORY")
        return work(index)
