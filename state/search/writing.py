"""Putting documents into the index. Any number of processes may, at once."""

import sqlite3
from functools import cache
from typing import NamedTuple

from msgspec import msgpack

from state.search import text
from state.search.database import CHUNK_BITS, CHUNK_MASK
from state.search.origins import Document, Origin
from state.search.scope import place_of
from state.types.text import printable

_PUT = """
INSERT INTO documents VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
ON CONFLICT (origin, key) DO UPDATE SET harness = excluded.harness, place = excluded.place,
    title = excluded.title, created_at = excluded.created_at, updated_at = excluded.updated_at,
    problem = excluded.problem, stamp = excluded.stamp, session = excluded.session,
    text_stamp = coalesce(excluded.text_stamp, text_stamp)"""


class Change(NamedTuple):
    key: str
    stamp: str = ""
    document: Document | None = None  # None once it is gone


class Writer:
    def __init__(self, index: sqlite3.Connection) -> None:
        self._index = index
        self._place_of = cache(place_of)
        index.execute("CREATE TEMP TABLE IF NOT EXISTS fresh (id INTEGER PRIMARY KEY, text TEXT)")

    def save(self, origin: Origin, changes: list[Change]) -> None:
        self.begin(origin, changes)
        self.index_words()
        self.commit()

    def begin(self, origin: Origin, changes: list[Change]) -> None:
        self._index.execute("BEGIN IMMEDIATE")
        for key, stamp, document in changes:
            if document:
                self._put(origin, key, stamp, document)
            elif (number := self._number(origin, key)) is not None:
                self._replace_chunks(number, [])
                self._index.execute("DELETE FROM documents WHERE id = ?", (number,))

    def index_words(self) -> None:
        """Most of the work, in a few calls that leave Python free for another thread."""
        self._index.execute(
            "INSERT INTO words (rowid, text) SELECT fresh.id, coalesce(fresh.text, chunks.text) "
            "FROM fresh CROSS JOIN chunks USING (id) ORDER BY fresh.id"
        )
        self._index.execute("DELETE FROM fresh")

    def commit(self) -> None:
        self._index.execute("COMMIT")

    def _number(self, origin: Origin, key: str) -> int | None:
        query = "SELECT id FROM documents WHERE origin = ? AND key = ?"
        return next((row[0] for row in self._index.execute(query, (origin.name, key))), None)

    def _put(self, origin: Origin, key: str, stamp: str, document: Document) -> None:
        session, body = document.session, document.body
        if session:
            place: str | None = printable(self._place_of(session.directory)) or "?"
        else:
            place = "" if document.title else None
        self._index.execute(
            _PUT,
            (
                *(origin.name, key, origin.source, session.harness if session else "", place),
                *(document.title, (session.created_at if session else 0) or document.updated_at),
                *(document.updated_at, printable(document.problem), stamp),
                *(None if body is None else stamp, session and msgpack.encode(session)),
            ),
        )
        if body is not None and (number := self._number(origin, key)):
            self._replace_chunks(number, [text.title_chunk(document.title), *body])

    def _replace_chunks(self, document: int, chunks: list[text.Chunk]) -> None:
        run, start = self._index.execute, document << CHUNK_BITS
        new = dict(enumerate(chunks, start))
        query = "SELECT id, first, kinds, text FROM chunks WHERE id BETWEEN ? AND ?"
        for number, *old in run(query, (start, start + CHUNK_MASK)).fetchall():
            if new.get(number) == tuple(old):
                del new[number]
                continue
            run("DELETE FROM chunks WHERE id = ?", (number,))
            forget = "INSERT INTO words (words, rowid, text) VALUES ('delete', ?, ?)"
            run(forget, (number, text.spaced(old[-1])))
        for number, chunk in new.items():
            run("INSERT INTO chunks VALUES (?, ?, ?, ?)", (number, *chunk))
            words = None if chunk.text.isascii() else text.spaced(chunk.text)
            run("INSERT INTO fresh VALUES (?, ?)", (number, words))
