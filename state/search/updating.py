"""Bringing the index up to date, by reading only the sessions and files that have changed."""

import sqlite3
import zlib
from collections.abc import Callable
from typing import NamedTuple

from state.errors import WipdeckError
from state.files import locked
from state.search.database import index_path
from state.search.origins import Origin
from state.types.search import Progress

Report = Callable[[Progress], object]


class Backlog(NamedTuple):
    origin: Origin
    version: str | None  # what to remember once it is done; None if some part cannot be listed
    changed: dict[str, str]  # keys and their stamps
    gone: list[str]


def update(
    index: sqlite3.Connection,
    origins: list[Origin],
    problems: list[str],
    report: Report | None = None,
) -> None:
    """Waits for an update that is under way. What cannot be read is tried again next time."""
    with locked(index_path()):
        backlogs = [found for each in origins if (found := _backlog(index, each, problems))]
        if any(each.changed or each.gone for each in backlogs):
            from state.search.reading import Reading  # most updates find nothing to do

            backlogs = Reading(index, backlogs, problems, report).run()
        index.executemany(
            "INSERT OR REPLACE INTO origins VALUES (?, ?, ?)",
            [(each.origin.name, each.origin.source, each.version) for each in backlogs],
        )


def _backlog(index: sqlite3.Connection, origin: Origin, problems: list[str]) -> Backlog | None:
    row = index.execute("SELECT version FROM origins WHERE name = ?", (origin.name,)).fetchone()
    known, version, unlisted = row and row[0], origin.version(), list[str]()
    if version and version == known:
        return None
    try:
        stamps = origin.stamps(unlisted)
    except WipdeckError as error:
        problems.append(f"{error}; what was indexed before may be stale")
        return None
    problems += unlisted
    version = version or _digest(stamps)
    if version == known:
        return None
    query = "SELECT key, text_stamp FROM documents WHERE origin = ?"
    indexed = dict(index.execute(query, (origin.name,)))
    changed = {key: stamp for key, stamp in stamps.items() if indexed.get(key) != stamp}
    return Backlog(
        origin, None if unlisted else version, changed, [*indexed.keys() - stamps.keys()]
    )


def _digest(stamps: dict[str, str]) -> str:
    joined = "\n".join([*stamps, *stamps.values()]).encode()
    return f"{len(joined)} {zlib.crc32(joined)} {zlib.adler32(joined)}"
