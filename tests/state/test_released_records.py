"""The records of every release still open, whole.

A file in `releases/` is a dump of sample rows from that release's database. It never changes.
"""

import json
import pkgutil
import sqlite3
from contextlib import closing
from importlib import import_module
from pathlib import Path

import msgspec
import pytest

from state.records import Table, records_path

RELEASES = sorted(Path(__file__).with_name("releases").glob("*.sql"))


def declared_tables():
    tables = {}
    for package in map(import_module, ("state", "flows", "tui")):
        for found in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            if not found.name.endswith("__main__"):
                values = vars(import_module(found.name)).values()
                tables |= {each._kind: each for each in values if isinstance(each, Table)}
    return tables


def keeps(new, old):
    if isinstance(old, dict):
        return all(key in new and keeps(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(keeps, new, old))
    return new == old


@pytest.mark.parametrize("dump", RELEASES, ids=lambda dump: dump.stem)
def test_every_row_is_read_with_every_field(dump):
    with closing(sqlite3.connect(records_path())) as database:
        database.executescript(dump.read_text())
        rows = database.execute("SELECT kind, project, key, body FROM records").fetchall()
    tables = declared_tables()
    assert rows
    for kind, project, key, body in rows:
        read = json.loads(msgspec.json.encode(tables[kind].get(project, key)))
        assert keeps(read, json.loads(body)), kind
