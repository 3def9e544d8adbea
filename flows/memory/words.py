"""The words that carry a text's meaning, cut to stems that match from a word's start."""

import re
from collections.abc import Collection
from functools import cache, lru_cache
from pathlib import Path
from string import ascii_lowercase
from typing import NamedTuple

from state.search.text import unaccented

# Thai, kana and Han; and Hangul, whose words carry their particles.
_UNSPACED = "\u0e01-\u0e4e\u3040-\u30ff\u3400-\u9fff\uac00-\ud7a3"
_IS_UNSPACED = re.compile(f"[{_UNSPACED}]")
_WORD = re.compile(rf"[{_UNSPACED}]+|[^\W_{_UNSPACED}]+")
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
# One slip turns a shorter stem into too many other words, and a longer one is no word.
RESPELT_LETTERS = range(5, 25)


class Term(NamedTuple):
    stands_for: str  # a stem of the question
    weight: float


def folded(text: str) -> str:
    """In lower case and without accents."""
    return unaccented(text.lower())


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


def respellings(stem: str) -> set[str]:
    """The stems that it would be with one letter more, fewer, changed or swapped with the next."""
    if len(stem) not in RESPELT_LETTERS or not stem.isalpha():
        return set()
    found = set()
    for at in range(1, len(stem) + 1):  # the first letter is seldom the wrong one
        start, rest = stem[:at], stem[at:]
        found |= {start + rest[1:], start + rest[1:2] + rest[:1] + rest[2:]}
        found |= {start + new + end for new in ascii_lowercase for end in (rest, rest[1:])}
    return {*map(stem_of, found)} - {stem}


def is_unspaced(word: str) -> bool:
    return bool(_IS_UNSPACED.match(word))


def finder(wanted: Collection[str]) -> re.Pattern[str]:
    """Finds a stem in folded text, and the rest of its word. A very short one has no rest."""
    spaced = [each for each in sorted(wanted, key=len, reverse=True) if not is_unspaced(each)]
    starts = "|".join(
        rf"{re.escape(each)}(?![^\W_])" if len(each) < 3 else re.escape(each) for each in spaced
    )
    ways = [rf"(?<![^\W_])(?:{starts})"] * bool(spaced) + [*filter(is_unspaced, wanted)]
    return re.compile(rf"({'|'.join(ways)})((?<![{_UNSPACED}])[^\W_{_UNSPACED}]*|)")
