import resource
import sqlite3
from concurrent.futures import ThreadPoolExecutor

import pytest
from msgspec import Struct

from state.errors import WipdeckError
from state.records import Table, records_path, transaction


class Note(Struct, frozen=True):
    text: str
    count: int = 0


NOTES = Table("note", Note)


def test_rows_keep_their_order_and_their_project():
    NOTES.put("a", "2", Note("first"))
    NOTES.put("a", "1", Note("second"))
    NOTES.put("b", "1", Note("elsewhere"))
    NOTES.update("a", "2", count=5)
    assert NOTES.all("a") == [Note("first", 5), Note("second")]
    assert len(NOTES.all()) == 3


def test_a_failed_transaction_leaves_nothing():
    with pytest.raises(ZeroDivisionError), transaction():
        NOTES.put("a", "1", Note("half"))
        raise ZeroDivisionError
    assert NOTES.all() == []


def test_writers_at_once_lose_nothing():
    NOTES.put("a", "1", Note("counter"))

    def increment(_):
        with transaction():
            NOTES.update("a", "1", count=NOTES.get("a", "1").count + 1)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(increment, range(40)))
    assert NOTES.get("a", "1").count == 40


def test_newer_records_are_refused_and_left_alone():
    sqlite3.connect(records_path()).execute("PRAGMA user_version = 999").connection.close()
    with pytest.raises(WipdeckError, match="newer wipdeck"):
        NOTES.all()


def test_corrupt_records_are_named_and_left_alone():
    records_path().write_bytes(b"not a database" * 100)
    with pytest.raises(WipdeckError, match=r"records\.db"):
        NOTES.all()
    assert records_path().read_bytes() == b"not a database" * 100


def test_a_commit_that_fails_is_one_line_and_leaves_the_records_usable():
    NOTES.put("a", "1", Note("kept"))
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 18, limits[1]))
    try:
        with pytest.raises(WipdeckError, match="cannot use"), transaction():
            NOTES.put("a", "2", Note("x" * (1 << 19)))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    NOTES.update("a", "1", count=1)
    assert NOTES.all() == [Note("kept", 1)]


def test_a_damaged_row_is_named():
    NOTES.put("a", "1", Note("whole"))
    with sqlite3.connect(records_path()) as connection:
        connection.execute("UPDATE records SET body = '{'")
    with pytest.raises(WipdeckError, match="damaged note"):
        NOTES.all()


def test_records_that_were_read_only_can_be_written_once_they_are_not(monkeypatch):
    with ThreadPoolExecutor(1) as pool:
        pool.submit(NOTES.put, "a", "1", Note("kept")).result()
    connect = sqlite3.connect
    with monkeypatch.context() as patch:  # as SQLite opens them on a read-only disk
        patch.setattr(
            sqlite3, "connect", lambda path, **how: connect(f"file:{path}?mode=ro", uri=True, **how)
        )
        with pytest.raises(WipdeckError, match="cannot use"):
            NOTES.update("a", "1", count=1)
    NOTES.update("a", "1", count=2)
    assert NOTES.all() == [Note("kept", 2)]
