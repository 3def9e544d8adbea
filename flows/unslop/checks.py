"""The rules that take more than a pattern. Each gives the spans that it objects to."""

import re
from collections.abc import Iterator

Span = tuple[int, int]

_WORD = re.compile(r"[^\W\d_]+(?:['’][a-z]+)?")
_SMALL_WORDS = {
    "a",
    "an",
    "and",
    "as",
    "at",
    "by",
    "for",
    "in",
    "of",
    "on",
    "or",
    "the",
    "to",
    "vs",
    "with",
}


def curly_quotes(prose: str) -> Iterator[Span]:
    """The first on each line."""
    return (each.span(1) for each in re.finditer(r"([“”‘’]).*", prose))


def title_case_headings(prose: str) -> Iterator[Span]:
    """A word that the text also capitalises in mid-sentence is a name, and proves nothing."""
    headings = [*re.finditer(r"^ {0,3}#{1,6}[ \t]+(.+)", prose, re.MULTILINE)]
    body = "\n".join(line for line in prose.split("\n") if "#" not in line[:4])
    neutral = {*re.findall(r"[A-Z](?<=[a-z,] .)[a-z]+", body), *_SMALL_WORDS}
    for heading in headings:
        # What follows a colon or a number may start with a capital.
        clauses = re.split(r"[:.?!] ", heading[1])
        later = [word for clause in clauses for word in _WORD.findall(clause)[1:]]
        telling = [word for word in later if word[1:].islower() and word not in neutral]
        if telling and all(word[0].isupper() for word in telling):
            yield heading.span(1)


def repeating_labels(prose: str) -> Iterator[Span]:
    """As in `**Speed:** Speed has doubled`."""
    labelled = r"^[ \t]*(?:(?:[-*+]|\d+[.)]) +)?(\*\*([^*\n]{1,60})(?::\*\*|\*\*:))(.+)"
    for each in re.finditer(labelled, prose, re.MULTILINE):
        label = {word[:5] for word in _WORD.findall(each[2].lower()) if word not in _SMALL_WORDS}
        if label and label <= {word[:5] for word in _WORD.findall(each[3].lower())}:
            yield each.span(1)
