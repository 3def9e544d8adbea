"""The entries and files that have any of some words. Rare words weigh more."""

import math
import sqlite3
from collections.abc import Collection, Iterator, Mapping

from state.search import hits
from state.search.database import CHUNK_BITS, CHUNK_MASK, among
from state.search.finding import MAX_TERMS, phrase
from state.search.hits import Condition
from state.search.text import KINDS, SEPARATOR, folded, is_letter, position_of, unaccented
from state.types.search import Passage
from state.types.text import MARKER

CHUNKS_PER_PASSAGE = 4
TYPICAL_CHARACTERS = 1500
ASKED_CHARACTERS = 160


def passages(
    index: sqlite3.Connection,
    condition: Condition,
    words: Mapping[str, float],
    kinds: Collection[str] | None,
    limit: int,
) -> list[Passage]:
    terms = [(folded(word), weight) for word, weight in words.items() if phrase(word)][:MAX_TERMS]
    allowed = set(hits.newest_first(index, condition))
    total = index.execute("SELECT count(*) FROM words_docsize").fetchone()[0]
    weights: dict[str, float] = {}
    scores: dict[int, float] = {}
    for term, weight in terms:
        query = "SELECT rowid, -bm25(words) FROM words WHERE words MATCH ?"
        ranks = index.execute(query, (phrase(term, prefix=True),)).fetchall()
        weights[term] = weight * math.log(1 + (total - len(ranks) + 0.5) / (len(ranks) + 0.5))
        for number, rank in ranks:
            if number >> CHUNK_BITS in allowed:
                chunk = number if number & CHUNK_MASK else number + 1  # what follows a title
                scores[chunk] = scores.get(chunk, 0) + weights[term] + weight * rank
    best = sorted(scores, key=scores.__getitem__, reverse=True)[: CHUNKS_PER_PASSAGE * limit]
    query = "SELECT value FROM json_each(?) WHERE value IN (SELECT id FROM chunks)"
    best = [number for (number,) in index.execute(query, (among(best),))]  # a title may be all
    found = [each for number in best for each in _passages(index, number, weights, kinds)]
    found.sort(key=lambda each: (-each.score, -each.updated_at))
    distinct: dict[str, Passage] = {}
    for each in found:  # a fork repeats what its source said
        distinct.setdefault(each.text, each)
    return list(distinct.values())[:limit]


def words_starting(index: sqlite3.Connection, starts: Collection[str]) -> list[str]:
    """From the vocabulary of the whole index, whatever the project."""
    index.execute("CREATE VIRTUAL TABLE temp.vocabulary USING fts5vocab(main, words, row)")
    query = """SELECT term FROM json_each(?) CROSS JOIN vocabulary
        WHERE term >= value AND term <= value || char(0x10FFFF)"""
    return [word for (word,) in index.execute(query, (among([*starts]),))]


def _passages(
    index: sqlite3.Connection, number: int, weights: dict[str, float], kinds: Collection[str] | None
) -> Iterator[Passage]:
    query = "SELECT source, key, title, harness, updated_at FROM documents WHERE id = ?"
    source, key, title, harness, at = index.execute(query, (number >> CHUNK_BITS,)).fetchone()
    chunk = hits.chunk(index, number)
    prompt = ""
    for offset, (letter, text) in enumerate(
        zip(chunk.kinds, chunk.text.split(SEPARATOR), strict=False)
    ):
        kind = KINDS[letter]
        if kind == "user":
            prompt = MARKER.sub("", text[: 2 * ASKED_CHARACTERS])[:ASKED_CHARACTERS].strip()
        ends_turn = kind == "assistant" and chunk.kinds[offset + 1 : offset + 2] in ("u", "")
        # An answer seldom repeats the question's words, or a file its own name.
        asked = prompt if ends_turn else ""
        about = title if ends_turn or kind == "file" else ""
        if kinds is not None and kind not in kinds:
            continue
        if score := _score(unaccented(folded(f"{about}\n{asked}\n{text}")), weights):
            position = 1 if kind == "file" else chunk.first + offset
            yield Passage(source, key, title, harness, at, kind, position, text, score, asked)


def _score(text: str, weights: dict[str, float]) -> float:
    """BM25, with little regard for length, since a whole file is one passage."""
    damping = 0.9 + 0.3 * min(len(text) / TYPICAL_CHARACTERS, 4)
    score = 0.0
    for term, weight in weights.items():
        at = position_of(term, text)
        if at == 0 or (at > 0 and not (is_letter(text[at - 1]) and is_letter(term[0]))):
            count = text.count(term)
            score += weight * count / (count + damping)
    return score
