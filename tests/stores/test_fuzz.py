"""Recorded stores, damaged at random. What is read must be sound enough for all that follows."""

import json
import os
import random
from contextlib import suppress

import msgspec
import pytest

from flows.search import find
from flows.sessions import list_sessions
from state.errors import WipdeckError
from state.project import find_project
from state.stores.export import markdown
from state.stores.known import STORES
from state.types.search import Query
from state.types.sessions import Transcript
from tests.stores.made import connected
from tests.stores.recorded import NAMES, restore
from widgets.transcript_rows import entry_rows

ROUNDS = int(os.environ.get("WIPDECK_TEST_ROUNDS", 12))
ODD = [
    None,
    True,
    -1,
    0.5,
    1e300,
    10**30,
    "",
    "x",
    "\0\x1b[2J",
    "\ud83d",
    "0001-01-01",
    [],
    [1],
    {},
]
ODD += [[{}], {"type": "x"}, {"text": 5}, "9999-12-31T23:59:59-23:00"]


def mutated(value, chance):
    if isinstance(value, dict | list) and value and chance.random() < 0.9:
        key = chance.choice(list(value) if isinstance(value, dict) else range(len(value)))
        if chance.random() < 0.1:
            del value[key]
        else:
            value[key] = mutated(value[key], chance)
        return value
    return json.loads(json.dumps(chance.choice(ODD)))


def damaged(text, chance):
    if (roll := chance.random()) < 0.03:
        return text[: chance.randrange(len(text))]
    return json.dumps(mutated(json.loads(text), chance)) if roll < 0.4 else text


def damage(store, chance):
    if store.location.is_dir():
        for path in sorted(store.location.rglob("*.json*")):
            path.write_text(
                "".join(f"{damaged(x, chance)}\n" for x in path.read_text().splitlines())
            )
        return
    with connected(store.location) as writer:
        writer.executescript("PRAGMA synchronous = OFF; BEGIN")
        tables = "SELECT name FROM sqlite_master WHERE sql LIKE '%`data`%'"
        for (table,) in writer.execute(tables).fetchall():
            for id, data in writer.execute(f"SELECT rowid, data FROM {table}").fetchall():
                writer.execute(
                    f"UPDATE {table} SET data = ? WHERE rowid = ?", (damaged(data, chance), id)
                )
        writer.execute("COMMIT")


def check(transcript):
    assert msgspec.json.decode(msgspec.json.encode(transcript), type=Transcript) == transcript
    assert min(msgspec.structs.astuple(transcript.session.tokens)) >= 0
    markdown(transcript)
    for entry in transcript.entries:
        for row in entry_rows(entry, None, "agent", 40, True):
            row.draw()


@pytest.mark.parametrize("name", NAMES)
def test_damage_never_gives_a_fault_or_an_unsound_session(name, sandbox):
    read = 0
    for seed in range(ROUNDS):
        store = restore(name, sandbox)
        damage(store, random.Random(seed))
        for each in store.stamps([]):
            with suppress(WipdeckError):
                if transcript := store.transcript(each):
                    check(transcript)
                    read += 1
                store.family(each)
        list_sessions(find_project(), everywhere=True)
        find(find_project(), Query("total", everywhere=True))
        if store.location.is_file():
            store.location.unlink()
    assert read > 2 * ROUNDS


@pytest.mark.parametrize("name", ["claude", "codex", "omp"])
def test_a_file_read_as_it_grows_reads_like_one_read_at_once(name, sandbox):
    store, chance = restore(name, sandbox), random.Random(1)
    expected = {each: store.transcript(each) for each in store.stamps([])}
    growing = STORES[name](os.environ)
    for path in sorted(store.location.rglob("*.jsonl")):
        whole = path.read_bytes()
        cuts = sorted(chance.sample(range(len(whole)), 15))
        path.write_bytes(b"")
        for start, end in zip([0, *cuts], [*cuts, len(whole)], strict=True):
            with path.open("ab") as file:
                file.write(whole[start:end])
            for each in expected:
                with suppress(WipdeckError):
                    growing.transcript(each)
    assert {each: growing.transcript(each) for each in expected} == expected
