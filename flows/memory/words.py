"""The words that carry a text's meaning, cut to stems that match from a word's start."""

import re
import unicodedata

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]+|[^\W_{_UNSPACED}]+")
_ACCENTS = re.compile("[\u0300-\u036f]")
_ENDING = re.compile(
    r"(?<=\w{3})(?:i(?:es|ed)|ings?|ed|es|(?<![su])s|e|y)$|(?<=\w{4})(?:ions?|ly)$"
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
            found.append(_DOUBLED.sub(r"\1", _ENDING.sub("", word)))
    return list(dict.fromkeys(found))


def is_unspaced(word: str) -> bool:
    return "\u3040" <= word[0] <= "\u9fff"


def finder(wanted: list[str]) -> re.Pattern[str]:
    """Finds those stems in folded text. One of under three letters must be a whole word."""
    spaced = [each for each in sorted(wanted, key=len, reverse=True) if not is_unspaced(each)]
    starts = "|".join(
        rf"{re.escape(each)}(?![^\W_])" if len(each) < 3 else re.escape(each) for each in spaced
    )
    return re.compile(
        "|".join([rf"(?<![^\W_])(?:{starts})"] * bool(spaced) + [*filter(is_unspaced, wanted)])
    )
