"""The two sets of tables in OpenCode's database. No other table is ever opened."""

import sqlite3
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, partial
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from state.stores import entries
from state.stores import opencode_messages as messages
from state.stores.decoding import MISSHAPEN, Json, count, decode, figure
from state.stores.entries import Call
from state.stores.opencode_messages import Listed, Piece
from state.types.sessions import Session, SessionState, Todo, Tokens

# Rows are updated in place, perhaps twice in one millisecond: the newest are always read again.
UNSETTLED_MS = 1000
RECENT_MESSAGES = 12

_TOKEN_COLUMNS = ("input", "output", "reasoning", "cache_read", "cache_write")
_JSON = msgspec.json.Decoder(Json)


class _Message(NamedTuple):
    kind: str
    data: Json
    updated: int
    call: Call
    state: SessionState  # of the turn, were this its last message


class Rows:
    """The pieces made from one session's rows, kept until a row's time changes."""

    def __init__(self) -> None:
        self._pieces: dict[str, tuple[int, Piece]] = {}
        self.damaged = ""

    def refresh(self, rows: list[tuple[str, int, Callable[[], Piece]]]) -> Piece:
        settled = max((updated for _, updated, _ in rows), default=0) - UNSETTLED_MS
        kept, self._pieces, self.damaged = self._pieces, {}, ""
        pieces = []
        for key, updated, make in rows:
            try:
                piece = kept[key][1] if key in kept and kept[key][0] == updated else make()
            except MISSHAPEN:
                self.damaged = self.damaged or f"row {key} is damaged and was skipped"
                continue
            pieces.append(piece)
            if updated < settled:
                self._pieces[key] = (updated, piece)
        return messages.joined(pieces)


class Tables(ABC):
    sessions: str
    messages: str
    order: str  # of one session's messages, newest first
    kind: str  # a message's type

    def __init__(self, database: sqlite3.Connection, names: set[str]) -> None:
        self.database = database
        self.names = names

    @abstractmethod
    def content(self, session: Session, rows: Rows) -> Piece: ...

    @abstractmethod
    def _latest_part(self) -> str:
        """SQL for a value that changes when session `s` gains or finishes a part."""

    @abstractmethod
    def todos(self, session_id: str) -> tuple[Todo, ...]: ...

    def listing(self, session_id: str | None = None) -> dict[str, Listed]:
        """A session's own time does not follow its messages, so the newest of them counts too."""
        query = f"""
            SELECT id, printf('%s %s %s %s', time_updated, title, {self._latest_part()}, (
                SELECT id || time_updated FROM {self.messages} WHERE session_id = s.id
                ORDER BY {self.order} LIMIT 1)), directory
            FROM {self.sessions} s WHERE {"id = :id" if session_id else "1"}"""
        rows = self.database.execute(query, {"id": session_id})
        return {key: Listed(stamp, directory) for key, stamp, directory in rows}

    def children(self, session_id: str) -> list[str]:
        query = f"SELECT id FROM {self.sessions} WHERE parent_id = ? ORDER BY time_created"
        return [key for (key,) in self.database.execute(query, (session_id,))]

    def summary(self, session_id: str) -> Session | None:
        cursor = self.database.execute(f"SELECT * FROM {self.sessions} WHERE id = ?", (session_id,))
        if not (values := cursor.fetchone()):
            return None
        row = {column[0]: value for column, value in zip(cursor.description, values, strict=True)}
        state, latest, updated = self._ending(session_id)
        return replace(
            messages.usage(session_id, self._spent(row), latest),
            parent_id=row["parent_id"],
            title=row["title"] or self._first_prompt(session_id),
            directory=row["directory"],
            created_at=figure(row["time_created"] / 1000),
            updated_at=figure(max(row["time_updated"], updated) / 1000),
            state=state,
        )

    def _spent(self, row: Json) -> list[Call]:
        """The session's row also counts side calls, so it is preferred to its messages."""
        used = [count(row.get(f"tokens_{name}")) for name in _TOKEN_COLUMNS]
        created = int(row["time_created"])
        if any(used) and not self._inherits(row["id"], created):
            return [
                Call("", Tokens(used[0], used[1] + used[2], *used[3:]), cost=figure(row["cost"]))
            ]
        own = self._messages(row["id"], f"time_created >= {created}")
        return [each.call for each in own]

    def _inherits(self, session_id: str, created: int) -> bool:
        """A fork made by version 1 inherits its source's use. Its older messages show that."""
        query = "SELECT 1 FROM message WHERE session_id = ? AND time_created < ? LIMIT 1"
        return "message" in self.names and any(self.database.execute(query, (session_id, created)))

    def _first_prompt(self, session_id: str) -> str:
        prompts = list(self._messages(session_id, f"{self.kind} = 'user'"))[-1:]
        pieces = [messages.v2_message(each.kind, each.data, [], "") for each in prompts]
        return entries.title_of(messages.joined(pieces).entries)

    def _ending(self, session_id: str) -> tuple[SessionState, Call | None, int]:
        """How the last turn stands, the last call that used any tokens, and when."""
        state: SessionState = "unknown"
        updated = 0
        for each in self._messages(session_id, limit=RECENT_MESSAGES):
            updated = max(updated, each.updated)
            if state == "unknown" and each.kind in ("user", "assistant", "idle"):
                state = each.state
            if each.kind == "assistant" and each.call.tokens.total:
                return state, each.call, updated
        return state, None, updated

    def _messages(
        self, session_id: str, condition: str = "1", limit: int = -1
    ) -> Iterator[_Message]:
        """The newest first, without those that are damaged."""
        query = f"""
            SELECT {self.kind}, CAST(data AS BLOB), time_updated FROM {self.messages}
            WHERE session_id = ? AND {condition} ORDER BY {self.order} LIMIT {limit}"""
        for column, raw, updated in self.database.execute(query, (session_id,)):
            with suppress(*MISSHAPEN):
                data = decode(_JSON, raw)
                kind, call = column or data["role"], messages.call_of(data)
                yield _Message(kind, data, updated, call, messages.state_after(kind, data))

    def _data(self, table: str, key: str) -> Json:
        query = f"SELECT CAST(data AS BLOB) FROM {table} WHERE id = ?"
        row = self.database.execute(query, (key,)).fetchone()
        return decode(_JSON, row[0]) if row else {}


class Version1(Tables):
    sessions, messages, order, kind = "session", "message", "time_created DESC, id DESC", "NULL"

    def content(self, session: Session, rows: Rows) -> Piece:
        parts: dict[str, list[tuple[str, int]]] = {}
        query = "SELECT message_id, id, time_updated FROM part WHERE session_id = ?"
        for owner, key, updated in self.database.execute(query, (session.id,)):
            parts.setdefault(owner, []).append((key, updated))
        message = cache(partial(self._data, "message"))

        def part(owner: str, key: str) -> Piece:
            return messages.part(self._data("part", key), message(owner), session.directory)

        def ending(owner: str) -> Piece:
            return Piece(messages.errors_of(message(owner)))

        found: list[tuple[str, int, Callable[[], Piece]]] = []
        query = (
            "SELECT id, time_updated FROM message WHERE session_id = ? ORDER BY time_created, id"
        )
        for owner, updated in self.database.execute(query, (session.id,)).fetchall():
            ordered = sorted(parts.get(owner, ()))
            found += [(key, at, partial(part, owner, key)) for key, at in ordered]
            found.append((owner, updated, partial(ending, owner)))
        return rows.refresh(found)

    def _latest_part(self) -> str:
        return """(SELECT id || time_updated FROM part WHERE session_id = s.id
            ORDER BY rowid DESC LIMIT 1)"""

    def todos(self, session_id: str) -> tuple[Todo, ...]:
        query = "SELECT content, status FROM todo WHERE session_id = ? ORDER BY position"
        rows = self.database.execute(query, (session_id,)) if "todo" in self.names else ()
        return entries.todos_of(({"text": text, "status": how} for text, how in rows), "text")


class Version2(Tables):
    sessions, messages, order, kind = "session_v2", "session_message", "seq DESC", "type"

    def content(self, session: Session, rows: Rows) -> Piece:
        def message(key: str, kind: str) -> Piece:
            data = self._data(self.messages, key)
            parts = self._parts(key) if kind == "assistant" and not data.get("content") else []
            return messages.v2_message(kind, data, parts, session.directory)

        query = (
            "SELECT id, time_updated, type FROM session_message WHERE session_id = ? ORDER BY seq"
        )
        found = self.database.execute(query, (session.id,)).fetchall()
        whole = rows.refresh([(key, at, partial(message, key, kind)) for key, at, kind in found])
        return Piece(whole.entries, whole.todos or ())

    def _parts(self, message_id: str) -> list[Json]:
        query = "SELECT type, data FROM session_part WHERE message_id = ? ORDER BY ordinal"
        rows = self.database.execute(query, (message_id,)) if "session_part" in self.names else ()
        return [{"type": kind, **decode(_JSON, data)} for kind, data in rows]

    def _latest_part(self) -> str:
        return "cost"

    def todos(self, session_id: str) -> tuple[Todo, ...]:
        condition = "type = 'assistant' AND instr(data, '\"todowrite\"')"
        for each in self._messages(session_id, condition):
            with suppress(*MISSHAPEN):
                if (todos := messages.v2_message(each.kind, each.data, [], "").todos) is not None:
                    return todos
        return ()
