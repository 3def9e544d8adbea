"""The list of sessions, with the index as its memory. It never waits for text to be indexed."""

import sqlite3
from contextlib import suppress

from msgspec import msgpack

from state.errors import WipdeckError
from state.search.database import index_path
from state.search.hits import Condition
from state.search.origins import Sessions, described
from state.search.scope import Scope, place_of
from state.search.writing import Change, Writer
from state.types.sessions import Session

BRIEF_WAIT_MS = 200

_SESSION = msgpack.Decoder(Session)


def current_sessions(index: sqlite3.Connection, scope: Scope, problems: list[str]) -> list[Session]:
    """As the stores have them now, newest first. For a store that fails, as last seen."""
    found: dict[tuple[str, str], Session] = {}
    for origin in scope.origins:
        if isinstance(origin, Sessions):
            for session in _of_store(index, scope, origin, problems):
                found.setdefault((session.harness, session.id), session)
    return sorted(found.values(), key=lambda each: (-each.updated_at, each.id))


def _of_store(
    index: sqlite3.Connection, scope: Scope, origin: Sessions, problems: list[str]
) -> list[Session]:
    query = "SELECT key, stamp, place, session FROM documents WHERE origin = ?"
    rows = index.execute(query, (origin.name,)).fetchall()
    held = {place: scope.holds(place) for place in {row[2] for row in rows} if place}
    known = {key: _SESSION.decode(raw) for key, _, place, raw in rows if held.get(place)}
    try:
        stamps = origin.stamps(problems)
        stale = stamps.items() - {(key, stamp) for key, stamp, *_ in rows}
        wanted = _within(scope, origin, sorted(key for key, _ in stale), problems)
        read = {each.id: each for each in origin.store.summaries(wanted, problems)}
    except WipdeckError as error:
        problems.append(f"{error}; its sessions are stale" if known else str(error))
        return list(known.values())
    _remember(index, origin, [Change(key, stamps[key], described(read[key])) for key in read])
    return [session for key, session in (known | read).items() if key in stamps]


def _within(scope: Scope, origin: Sessions, keys: list[str], problems: list[str]) -> list[str]:
    if scope.project is None:
        return keys
    by_directory: dict[str, list[str]] = {}
    for key in keys:
        try:
            by_directory.setdefault(origin.store.directory(key), []).append(key)
        except WipdeckError as error:
            problems.append(str(error))
    # One that names no folder may be too damaged to, which reading it will tell.
    mine = (each for each in by_directory if not each or scope.holds(place_of(each)))
    return [key for directory in mine for key in by_directory[directory]]


def _remember(index: sqlite3.Connection, origin: Sessions, changes: list[Change]) -> None:
    if changes:
        index.execute(f"PRAGMA busy_timeout = {BRIEF_WAIT_MS}")
        with suppress(sqlite3.OperationalError):  # an update is under way, and will save them
            Writer(index).save(origin, changes)
        index.rollback()


async def recent_sessions(condition: Condition, limit: int) -> list[Session]:
    """The newest sessions that the index knows, subagents aside. For an event loop."""
    import aiosqlite

    test, values = condition
    query = f"SELECT session FROM documents WHERE session NOT NULL AND {test}"
    found: list[Session] = []
    async with (
        aiosqlite.connect(f"{index_path().as_uri()}?mode=rw", uri=True) as index,
        index.execute(f"{query} ORDER BY updated_at DESC", values) as rows,
    ):
        while len(found) < limit and (batch := await rows.fetchmany(limit)):
            found += [each for (raw,) in batch if not (each := _SESSION.decode(raw)).parent_id]
    return found[:limit]
