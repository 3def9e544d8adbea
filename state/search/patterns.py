"""Search by regular expression, which reads all the text, newest first.

Python cannot stop a match from another thread, so this runs on a process's main thread.
"""

import re
import signal
import sqlite3
from typing import NoReturn

from state.errors import WipdeckError
from state.search import hits
from state.search.hits import Condition, Match
from state.search.text import SEPARATOR, Chunk
from state.types.search import Found

CHUNK_CPU_SECONDS = 2.0  # and as much again for each further million characters


def find(index: sqlite3.Connection, condition: Condition, text: str, limit: int) -> Found:
    try:
        compiled = re.compile(text, re.IGNORECASE | re.MULTILINE)
    except (re.error, RecursionError, OverflowError) as error:
        raise WipdeckError(f"not a regular expression: {error}") from None

    def locate(document: int) -> Match | None:
        chunks = (hits.chunk(index, number) for number in hits.chunks_of(index, document))
        return next(filter(None, (_match(compiled, chunk) for chunk in chunks)), None)

    before = signal.signal(signal.SIGVTALRM, _give_up)
    try:
        documents = hits.newest_first(index, condition)
        return hits.collect(index, ((each, locate(each)) for each in documents), limit)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)


def _match(pattern: re.Pattern[str], chunk: Chunk) -> Match | None:
    """Within one entry."""
    signal.setitimer(signal.ITIMER_VIRTUAL, CHUNK_CPU_SECONDS * (1 + len(chunk.text) // 10**6))
    offset = 0
    for entry in chunk.text.split(SEPARATOR):
        if found := pattern.search(entry):
            return chunk, offset + found.start(), offset + found.end()
        offset += len(entry) + len(SEPARATOR)
    return None


def _give_up(*_: object) -> NoReturn:
    raise WipdeckError("the regular expression takes too long; avoid a repeat inside a repeat")
