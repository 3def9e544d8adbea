"""OpenCode: versions 1 and 2 share one SQLite database, and older ones kept JSON files.

Each upgrade copies sessions and leaves the old ones frozen, so the newest layout wins for each id.
"""

import sqlite3
import threading
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import TypeVar

from msgspec.structs import replace

from state.errors import WipdeckError
from state.stores import database
from state.stores.decoding import MISSHAPEN
from state.stores.jsonl import KEPT_LOGS, KEPT_SUMMARIES, listing
from state.stores.opencode_files import OpenCodeFiles
from state.stores.opencode_messages import Listed
from state.stores.opencode_tables import Rows, Tables, Version1, Version2
from state.stores.store import Store, home
from state.types.sessions import Session, Transcript

Found = TypeVar("Found")

# Short reads, so that OpenCode's checkpoints never wait for ours.
SESSIONS_PER_READ = 250


class OpenCodeStore(Store):
    harness = "opencode"
    variables = ("XDG_DATA_HOME", "OPENCODE_DB")
    has_quick_summaries = True

    def __init__(self, env: Mapping[str, str]) -> None:
        folder = Path(env.get("XDG_DATA_HOME") or home(env) / ".local/share", "opencode")
        self.location = folder / (env.get("OPENCODE_DB") or "opencode.db")
        self._has_channels = not env.get("OPENCODE_DB")
        self._files = OpenCodeFiles(folder / "storage")
        self._lock = threading.RLock()
        self._listed: dict[str, Listed] = {}
        self._rows: dict[str, Rows] = {}  # least recently used first
        self._members: dict[str, tuple[str, Session]] = {}
        self._answers: dict[tuple[str, str], object] = {}
        self._answered_at: str | None = None

    def version(self) -> str | None:
        versions = [database.version(path) for path in self._databases()]
        return " ".join(map(str, versions)) if versions and all(versions) else None

    def stamps(self, problems: list[str]) -> dict[str, str]:
        listed: dict[str, Listed] = {}
        for path in self._databases():
            listed = _read(path, _listing) | listed
        self._listed = listed
        return self._files.stamps(problems) | {key: each.stamp for key, each in listed.items()}

    def directory(self, session_id: str) -> str:
        if listed := self._listed.get(session_id):
            return listed.directory
        return self._files.directory(session_id) or super().directory(session_id)

    def summary(self, session_id: str) -> Session | None:
        found = self._from_holder(session_id, lambda tables, _: tables.summary(session_id))
        return found or self._files.summary(session_id)

    def summaries(self, session_ids: list[str], problems: list[str]) -> list[Session]:
        found: dict[str, Session] = {}
        for path in self._databases():
            wanted = [each for each in session_ids if each not in found]
            for start in range(0, len(wanted), SESSIONS_PER_READ):
                batch = wanted[start : start + SESSIONS_PER_READ]
                found |= _read(path, partial(_summaries, batch, problems))
        older = self._files.summaries([each for each in session_ids if each not in found], problems)
        return [*found.values(), *older]

    def transcript(self, session_id: str) -> Transcript | None:
        read = partial(self._transcript, session_id)
        return self._answer("transcript", session_id, read) or self._files.transcript(session_id)

    def family(self, session_id: str) -> list[Session]:
        read = partial(self._family, session_id)
        return self._answer("family", session_id, read) or self._files.family(session_id)

    def children(self, session_id: str) -> list[str]:
        return [each.id for each in self.family(session_id) if each.parent_id == session_id]

    def folders(self, session_ids: Iterable[str]) -> set[Path]:
        return {self.location.parent}

    def _databases(self) -> list[Path]:
        """The usual one first, then those of other release channels."""
        beside = listing(str(self.location.parent), []) if self._has_channels else []
        names = sorted(each.name for each in beside if each.name.startswith("opencode-"))
        channels = [self.location.with_name(name) for name in names if name.endswith(".db")]
        return [path for path in (self.location, *channels) if path.exists()]

    def _answer(
        self, question: str, session_id: str, read: Callable[[Tables, list[Tables]], Found]
    ) -> Found | None:
        """An unchanged database is not even opened, since that can wake those who watch it."""
        with self._lock:
            version = self.version()
            if not version or version != self._answered_at or len(self._answers) >= KEPT_LOGS:
                self._answers, self._answered_at = {}, version
            if (key := (question, session_id)) not in self._answers:
                self._answers[key] = self._from_holder(session_id, read)
            return self._answers[key]  # type: ignore[return-value]

    def _from_holder(
        self, session_id: str, read: Callable[[Tables, list[Tables]], Found]
    ) -> Found | None:
        """What `read` finds in the tables that hold this session, given all the database's too."""

        def ask(layouts: list[Tables]) -> Found | None:
            holder = _holder(layouts, session_id)
            return read(holder[0], layouts) if holder else None

        return next(filter(None, (_read(path, ask) for path in self._databases())), None)

    def _transcript(self, session_id: str, tables: Tables, _: list[Tables]) -> Transcript | None:
        if not (session := tables.summary(session_id)):
            return None
        rows = self._rows.pop(session_id, Rows())
        self._rows[session_id] = rows
        if len(self._rows) > KEPT_LOGS:
            del self._rows[next(iter(self._rows))]
        content = tables.content(session, rows)
        problem = rows.damaged and f"{self.location}: {rows.damaged}"
        todos = tables.todos(session_id) if content.todos is None else content.todos
        return Transcript(replace(session, todos=todos, problem=problem), content.entries)

    def _family(self, session_id: str, _: Tables, layouts: list[Tables]) -> list[Session]:
        if len(self._members) >= KEPT_SUMMARIES:
            self._members.clear()
        family: dict[str, Session] = {}
        pending = [session_id]
        for each in pending:
            if each not in family and (session := self._member(each, layouts)):
                family[each] = session
                pending += [child for tables in layouts for child in tables.children(each)]
        return list(family.values())

    def _member(self, session_id: str, layouts: list[Tables]) -> Session | None:
        if not (holder := _holder(layouts, session_id)):
            return None
        tables, listed = holder
        stamp, session = self._members.get(session_id, ("", None))
        if session and stamp == listed.stamp and session.state != "working":
            return session
        if session := tables.summary(session_id):
            session = replace(session, todos=tables.todos(session_id))
            self._members[session_id] = (listed.stamp, session)
        return session


def _read(path: Path, ask: Callable[[list[Tables]], Found]) -> Found:
    """What `ask` finds in the database's sets of tables, given newest first."""

    def query(connection: sqlite3.Connection) -> Found:
        rows = connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
        names = {name for (name,) in rows}
        layouts: list[Tables] = [
            each(connection, names) for each in (Version2, Version1) if each.sessions in names
        ]
        if names - {"migration"} and not layouts:
            raise WipdeckError(f"{path}: not an OpenCode layout that wipdeck knows")
        try:
            return ask(layouts)
        except MISSHAPEN as error:
            raise WipdeckError(f"{path}: unsupported layout ({error!r})") from None

    return database.read(path, query)


def _holder(layouts: list[Tables], session_id: str) -> tuple[Tables, Listed] | None:
    found = ((tables, tables.listing(session_id).get(session_id)) for tables in layouts)
    return next(((tables, listed) for tables, listed in found if listed), None)


def _listing(layouts: list[Tables]) -> dict[str, Listed]:
    return {key: each for tables in reversed(layouts) for key, each in tables.listing().items()}


def _summaries(
    session_ids: list[str], problems: list[str], layouts: list[Tables]
) -> dict[str, Session]:
    found = {}
    for each in session_ids:
        try:
            if session := next(filter(None, (tables.summary(each) for tables in layouts)), None):
                found[each] = session
        except MISSHAPEN:
            problems.append(f"OpenCode session {each} is damaged")
    return found
