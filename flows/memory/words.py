"""The words that carry a text's meaning, cut to stems that match from a word's start."""

import re
import unicodedata
from collections.abc import Collection
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]+|[^\W_{_UNSPACED}]+")
_ACCENTS = re.compile("[\u0300-\u036f]")
_ENDING = re.compile(
    r"(?<=\w{3})(?:i(?:es|ed)|ings?|(?<!e)ed|es|(?<![su])s|e|y)$|(?<=\w{4})(?:ions?|ly)$"
)
_DOUBLED = re.compile(r"(?<=\w{2})([bdgmnprt])\1$")
_COMMON_WORDS = """
    a about after again all also always am an and any are aren as at be because been before being
    but by can could d did didn do does doesn don dont for from get got had has have he her here
    him his how i if in instead into is isn it its just let ll m me more most must my never no nope
    not now of off ok okay on once only or our out over please re s said she should shouldn so some
    still stop t than that the their them then there these they this those to told too up us use
    used uses using ve very was wasn we were what when where which while who why will with won would
    wrong yes you your
"""
COMMON = frozenset(_COMMON_WORDS.split())
# How a question is put, rather than what it is about.
_ASKING_WORDS = """
    anything ask cause choose decide ever exactly explain find go going happen know long look make
    many much need people pick reason remember remind right see settle show someone supposed talk
    tell thing think time try want way work
"""
ASKING_WEIGHT = 0.3
SYNONYM_WEIGHT = 0.6


class Term(NamedTuple):
    stands_for: str  # a stem of the question
    weight: float


def folded(text: str) -> str:
    """In lower case and without accents."""
    if text.isascii():
        return text.lower()
    return unicodedata.normalize(
        "NFC", _ACCENTS.sub("", unicodedata.normalize("NFD", text.lower()))
    )


def stems(text: str) -> list[str]:
    """Each once, in order. Text without spaces gives its pairs of characters."""
    found: list[str] = []
    for word in _WORD.findall(folded(text)):
        if is_unspaced(word):
            found += (word[at : at + 2] for at in range(max(1, len(word) - 1)))
        elif word not in COMMON:
            found.append(stem_of(word))
    return list(dict.fromkeys(found))


@lru_cache(maxsize=20_000)
def stem_of(word: str) -> str:
    return _DOUBLED.sub(r"\1", _ENDING.sub("", word))


def terms(wanted: list[str]) -> dict[str, Term]:
    """The stems to look for: those wanted, then their synonyms."""
    asking = stems(_ASKING_WORDS)
    own = {stem: Term(stem, ASKING_WEIGHT if stem in asking else 1) for stem in wanted}
    return own | {
        other: Term(stem, term.weight * SYNONYM_WEIGHT)
        for stem, term in own.items()
        for group in _synonyms()
        if stem in group
        for other in group
        if other not in own
    }


@cache
def _synonyms() -> list[list[str]]:
    lines = Path(__file__).with_name("synonyms.txt").read_text().splitlines()
    return [*map(stems, lines)]


def is_unspaced(word: str) -> bool:
    return "\u3040" <= word[0] <= "\u9fff"


def finder(wanted: Collection[str]) -> re.Pattern[str]:
    """Finds a stem in folded text, and the rest of its word. A very short one has no rest."""
    spaced = [each for each in sorted(wanted, key=len, reverse=True) if not is_unspaced(each)]
    starts = "|".join(
        rf"{re.escape(each)}(?![^\W_])" if len(each) < 3 else re.escape(each) for each in spaced
    )
    ways = [rf"(?<![^\W_])(?:{starts})"] * bool(spaced) + [*filter(is_unspaced, wanted)]
    return re.compile(rf"({'|'.join(ways)})((?<![{_UNSPACED}])[^\W_{_UNSPACED}]*|)")
