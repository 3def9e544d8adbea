"""Ranked search. FTS5 finds the words, and the text itself confirms what lies between them.

First come documents with the query as one phrase, then those with every term as whole words, by
BM25, and last those in which a term is only the start of a word.
"""

import re
import sqlite3
from collections.abc import Iterator

from state.errors import WipdeckError
from state.search import hits
from state.search.database import CHUNK_BITS, CHUNK_MASK, among
from state.search.hits import Condition, Match
from state.search.text import cleaned, folded, is_letter, position_of, words_of
from state.types.search import Found

MAX_TERMS = 64
# Of more documents than this, only the newest are ranked, and those that match in their title.
MOST_RANKED = 500
MOST_PHRASES = 500  # a phrase that is more common than this sets no document apart
SHORTEST_PREFIX = 3

Chunks = dict[int, list[int]]  # by document


def terms_of(query: str) -> list[str]:
    """Its words, or what stands between double quotes."""
    pairs = re.findall(r'"([^"]* [^"]*|\w+)"(?!\S)|(\S+)', folded(cleaned(query)))
    terms = [term for quoted, bare in pairs if (term := quoted.strip() or bare)]
    if len(terms) > MAX_TERMS:
        raise WipdeckError(f"the query is over the limit of {MAX_TERMS} words")
    return terms


def phrase(term: str, *, prefix: bool = False) -> str:
    """The FTS5 expression for a term's words, which hold no ASCII but letters and digits."""
    words = words_of(term)
    star = "*" if prefix and is_letter(term[-1]) and len(term) >= SHORTEST_PREFIX else ""
    return f'"{" ".join(words)}"{star}' if words else ""


def find(index: sqlite3.Connection, condition: Condition, text: str, limit: int) -> Found:
    terms = terms_of(text)
    return (
        hits.collect(index, _Search(index, condition, terms).matches(), limit) if terms else Found()
    )


class _Search:
    def __init__(self, index: sqlite3.Connection, condition: Condition, terms: list[str]) -> None:
        self._index, self._condition, self._terms = index, condition, terms
        self._whole = " ".join(terms)
        self._worded = [term for term in terms if phrase(term)]

    def matches(self) -> Iterator[tuple[int, Match | None]]:
        """Lazily, since the later kinds of match cost more and are seldom reached."""
        if not self._worded:  # punctuation alone is looked for in all the text
            everything = hits.newest_first(self._index, self._condition)
            yield from ((each, self._locate({}, {}, each)) for each in everything)
            return
        exact = {term: self._chunks(phrase(term)) for term in self._worded}
        whole = self._having(exact)
        several = whole and len(self._terms) > 1
        together = self._chunks(phrase(self._whole), MOST_PHRASES) if several else {}
        together = together if sum(map(len, together.values())) < MOST_PHRASES else {}
        scores = self._scores(whole, exact)
        whole.sort(key=lambda each: (each not in together, -scores.get(each, 0)))
        seen = set()
        for document in whole:
            if match := self._locate(exact, together, document):
                seen.add(document)
                yield document, match
        started = self._started(exact)
        rest = [each for each in self._having(started) if each not in seen]
        rest.sort(key=lambda each: -sum(_weight(found[each]) for found in started.values()))
        yield from ((each, self._locate(started, {}, each)) for each in rest)

    def _chunks(self, expression: str, limit: int = -1) -> Chunks:
        found: Chunks = {}
        query = "SELECT rowid FROM words WHERE words MATCH ? LIMIT ?"
        for (number,) in self._index.execute(query, (expression, limit)):
            found.setdefault(number >> CHUNK_BITS, []).append(number)
        return found

    def _having(self, found: dict[str, Chunks]) -> list[int]:
        documents = set.intersection(*map(set, found.values()))
        return hits.newest_first(self._index, self._condition, documents) if documents else []

    def _started(self, exact: dict[str, Chunks]) -> dict[str, Chunks]:
        """The rarest term first: a common one often needs no second look."""
        found: dict[str, Chunks] = {}
        left: set[int] | None = None
        for term in sorted(exact, key=lambda term: len(exact[term])):
            expression = phrase(term, prefix=True)
            settled = not expression.endswith("*") or (
                left is not None and left <= set(exact[term])
            )
            found[term] = exact[term] if settled else self._chunks(expression)
            left = set(found[term]) if left is None else left.intersection(found[term])
        return found

    def _scores(self, documents: list[int], exact: dict[str, Chunks]) -> dict[int, float]:
        """Each term counts by its best chunk, which is moved to the front, and by the title."""
        scores: dict[int, float] = {}
        total = self._index.execute("SELECT count(*) FROM documents").fetchone()[0]
        for term, found in sorted(exact.items(), key=lambda each: len(each[1])):
            if not documents or (scores and len(found) > max(total, MOST_RANKED) / 2):
                break  # BM25 gives next to nothing for the terms that most documents have
            titled = [each for each in documents[MOST_RANKED:] if not found[each][0] & CHUNK_MASK]
            ranked = documents[:MOST_RANKED] + titled[:MOST_RANKED]
            query = """SELECT rowid, -bm25(words) FROM words WHERE words MATCH ?
                AND +rowid IN (SELECT value FROM json_each(?))"""
            numbers = among([number for each in ranked for number in found[each]])
            ranks = dict(self._index.execute(query, (phrase(term), numbers)))
            for each in ranked:
                title = ranks.get(each << CHUNK_BITS, 0)
                if len(found[each]) > 1:
                    found[each].sort(key=ranks.__getitem__, reverse=True)
                scores[each] = scores.get(each, 0) + ranks[found[each][0]] + title
        return scores

    def _locate(self, found: dict[str, Chunks], together: Chunks, document: int) -> Match | None:
        """The match to show, if the document has every term as it was typed."""
        shown = self._seek(self._whole, together[document]) if document in together else None
        if shown:
            return shown
        # The rarest term says most about why the document was found.
        for term in sorted(self._terms, key=lambda term: len(found.get(term, ())) or 1 << 30):
            if shown and term.isalnum() and term in shown[0].text:  # spares reading a chunk
                continue
            numbers = (
                found[term][document] if term in found else hits.chunks_of(self._index, document)
            )
            if not (match := self._seek(term, numbers)):
                return None
            shown = shown or match
        return shown

    def _seek(self, term: str, numbers: list[int]) -> Match | None:
        for number in sorted(numbers, key=lambda number: not number & CHUNK_MASK):
            chunk = hits.chunk(self._index, number)
            text = chunk.text if term == term.upper() else folded(chunk.text)
            if (start := position_of(term, text)) >= 0:
                return chunk, start, start + len(term)
        return None


def _weight(numbers: list[int]) -> int:
    """Coarse, so that among equals the newest stays first."""
    return min(len(numbers), 3) + 3 * any(not number & CHUNK_MASK for number in numbers)
