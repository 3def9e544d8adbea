"""From a place in a chunk to a hit, and from many hits to a list of the asked length."""

import sqlite3
from collections.abc import Iterable

from state.search.database import CHUNK_BITS, CHUNK_MASK, among
from state.search.text import KINDS, MARK, SEPARATOR, Chunk
from state.types.search import Found, Hit, Source, as_entry
from state.types.sessions import Entry
from state.types.text import MARKER

SNIPPET_BEFORE, SNIPPET_AFTER = 40, 160
EXCERPT_BEFORE, EXCERPT_AFTER = 600, 1400
LONGEST_MATCH = 200

Condition = tuple[str, dict[str, object]]
Match = tuple[Chunk, int, int]  # with its start and end
_Facts = tuple[Source, str, str, str, str, float]


def newest_first(
    index: sqlite3.Connection, condition: Condition, documents: Iterable[int] | None = None
) -> list[int]:
    """The documents that meet the condition, of these or of all."""
    test, values = condition
    query = f"SELECT id FROM documents INDEXED BY by_time WHERE {test} ORDER BY updated_at DESC"
    if documents is not None:
        values = values | {"ids": among(list(documents))}
        query = f"""SELECT id FROM documents WHERE id IN (SELECT value FROM json_each(:ids))
            AND {test} ORDER BY +updated_at DESC"""
    return [number for (number,) in index.execute(query, values)]


def problems_in(index: sqlite3.Connection, condition: Condition) -> list[str]:
    """Why parts of these documents could not be read."""
    test, values = condition
    query = f"SELECT problem FROM documents INDEXED BY troubled WHERE problem != '' AND {test}"
    return [problem for (problem,) in index.execute(query, values)]


def chunk(index: sqlite3.Connection, number: int) -> Chunk:
    query = "SELECT first, kinds, text FROM chunks WHERE id = ?"
    return Chunk(*index.execute(query, (number,)).fetchone())


def chunks_of(index: sqlite3.Connection, document: int) -> list[int]:
    """Its title comes last."""
    start = document << CHUNK_BITS
    query = "SELECT id FROM chunks WHERE id BETWEEN ? AND ?"
    numbers = [number for (number,) in index.execute(query, (start, start + CHUNK_MASK))]
    return numbers[1:] + numbers[:1]


def collect(
    index: sqlite3.Connection, matches: Iterable[tuple[int, Match | None]], limit: int
) -> Found:
    """Hits for the documents, given best first, that have a match."""
    hits: dict[tuple[str, str], Hit] = {}
    for document, match in matches:
        if match:
            if len(hits) == limit:
                return Found(list(hits.values()), more=True)
            hit = _hit(index, document, match)
            hits.setdefault((hit.harness, hit.id), hit)  # a store may be a copy of another
    return Found(list(hits.values()))


def _hit(index: sqlite3.Connection, document: int, match: Match) -> Hit:
    query = "SELECT source, key, title, harness, place, updated_at FROM documents WHERE id = ?"
    facts: _Facts = index.execute(query, (document,)).fetchone()
    (first, kinds, text), start, end = match
    end = min(end, start + LONGEST_MATCH)
    entry = text.count(MARK, 0, start)
    opening = text.rfind(MARK, 0, start) + 2 if entry else 0
    closing = closing if (closing := text.find(SEPARATOR, end)) >= 0 else len(text)
    kind = KINDS[kinds[entry]] if kinds else ""
    position = text.count("\n", 0, start) + 1 if kind == "file" else first + entry

    def around(before: int, after: int, border: str) -> tuple[int, int]:
        low, high = start - before, end + after
        low = opening if low <= opening else text.find(border, low, start) + 1 or low
        if high >= closing:
            return low, closing
        return low, cut if (cut := text.rfind(border, end, high)) > 0 else high

    low, high = around(SNIPPET_BEFORE, SNIPPET_AFTER, " ")
    words = MARKER.sub("", text[low:high]).split()
    snippet = "…" * (low > opening) + " ".join(words) + "…" * (high < closing)
    excerpt = text[slice(*around(EXCERPT_BEFORE, EXCERPT_AFTER, "\n"))].strip("\n")
    before = _beside(
        text[max(text.rfind(MARK, 0, opening - 2), 0) : opening], kinds[entry - 1 : entry]
    )
    after = _beside(text[closing : closing + 2 * EXCERPT_AFTER], kinds[entry + 1 : entry + 4])
    return Hit(*facts, snippet, text[start:end], kind, position, excerpt, before, after)


def _beside(text: str, kinds: str) -> tuple[Entry, ...]:
    texts = text.removeprefix("\n").removeprefix(MARK).split(MARK)
    pairs = zip(kinds, texts, strict=False)
    return tuple(as_entry(KINDS[kind], each[:EXCERPT_BEFORE].strip()) for kind, each in pairs)
