"""How text is cut into chunks and words, the same way for the index and for a query.

FTS5 ranks by the row, so a row is many entries: a query then costs by sessions, not by messages.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple
from unicodedata import normalize

from state.types.sessions import Entry

CHUNK_CHARACTERS = 32_000
OUTPUT_CHARACTERS = 2_000  # of a tool's output: its start and its end
MARK = "\x1e"
SEPARATOR = f"\n{MARK}\n"  # between entries, so that each starts and ends a line
KINDS = {kind[0]: kind for kind in ("user", "assistant", "tool", "error", "compaction", "file")}

# Scripts that put no spaces between words: Thai, Lao, Myanmar, Khmer, Hangul, kana and Han.
_UNSPACED = (
    *((0x0E00, 0x0EFF), (0x1000, 0x11FF), (0x1780, 0x17FF), (0x2E80, 0x9FFF)),
    *((0xAC00, 0xD7FF), (0xF900, 0xFAFF), (0xFF00, 0xFFEF), (0x1F000, 0x3FFFF)),
)


class Chunk(NamedTuple):
    first: int  # the index of its first entry
    kinds: str  # a key of KINDS for each entry
    text: str


def cleaned(text: str) -> str:
    """With no separator in it, and with accents composed, as keyboards type them."""
    return normalize("NFC", text).replace(MARK, " ")


def title_chunk(title: str) -> Chunk:
    return Chunk(0, "", cleaned(title))


def file_chunk(text: str) -> Chunk:
    return Chunk(0, "f", cleaned(text))


def session_chunks(entries: Iterable[Entry]) -> Iterator[Chunk]:
    """A session that grows changes only its last chunk."""
    first, size, kinds, texts = 0, 0, "", []
    for entry in entries:
        text = _with_output(entry) if entry.output else entry.text
        texts.append(cleaned(text))
        kinds += entry.kind[0]
        if (size := size + len(text) + len(SEPARATOR)) >= CHUNK_CHARACTERS:
            yield Chunk(first, kinds, SEPARATOR.join(texts))
            first, size, kinds, texts = first + len(texts), 0, "", []
    if texts:
        yield Chunk(first, kinds, SEPARATOR.join(texts))


def _with_output(entry: Entry) -> str:
    output, half = entry.output, OUTPUT_CHARACTERS // 2
    if len(output) > OUTPUT_CHARACTERS:
        output = f"{output[:half]}\n{output[-half:]}"
    return f"{entry.text}\n{output}"


def folded(text: str) -> str:
    """In lower case, with every character where it was."""
    return text.lower() if text.isascii() else text.replace("İ", "i").lower().replace("ς", "σ")


def unaccented(text: str) -> str:
    if text.isascii():
        return text
    return normalize("NFC", re.sub("[\u0300-\u036f]", "", normalize("NFD", text)))


def spaced(text: str) -> str:
    """`text` for FTS5's `ascii` tokenizer, which takes every other character for a letter.

    Each symbol, and each character of an unspaced script, becomes a word. A phrase of them then
    finds any run of CJK, at a fraction of the trigram tokenizer's cost. Accents are left off, for
    `recall`; a search tells them apart in the text itself.
    """
    if text.isascii():
        return text
    return re.sub(r"[^\x00-\x7f]+", lambda run: "".join(map(_spaced, run[0])), text)


@cache
def _spaced(character: str) -> str:
    if character.isspace():
        return " "
    return unaccented(folded(character)) if is_letter(character) else f" {folded(character)} "


def is_letter(character: str) -> bool:
    """Whether it is a part of a word, rather than between words or a word of its own."""
    code = ord(character)
    return character.isalnum() and not any(low <= code <= high for low, high in _UNSPACED)


def words_of(text: str) -> list[str]:
    return re.findall(r"[^\x00-/:-@\[-`{-\x7f]+", spaced(text).lower())


def position_of(term: str, text: str) -> int:
    """Where `term` is in `text`, both folded: at the start of a word if it is anywhere so."""
    first = at = text.find(term)
    while at > 0 and is_letter(text[at - 1]) and is_letter(term[0]):
        at = text.find(term, at + 1)
    return first if at < 0 else at
