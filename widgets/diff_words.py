"""Which words of a rewritten line changed."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import accumulate

from rich.segment import Segment
from rich.style import Style

# Longer lines are not compared: that takes quadratic time.
MOST_WORDS = 120
LONGEST_LINE = 1000
# Lines that share less than this are different lines, and marks would only be noise.
LEAST_SHARED = 0.4

_WORD = re.compile(r"\w+|\s+|.")


@lru_cache(maxsize=256)  # each line of a pair asks
def changed_words(old: str, new: str) -> tuple[list[range], list[range]]:
    """The characters of each line that the other lacks."""
    if max(len(old), len(new)) > LONGEST_LINE:
        return [], []
    before, after = _WORD.findall(old), _WORD.findall(new)
    old_at, new_at = ([0, *accumulate(map(len, words))] for words in (before, after))
    spans = [
        (range(old_at[old_from], old_at[old_to]), range(new_at[new_from], new_at[new_to]))
        for old_from, old_to, new_from, new_to in _differences(before, after)
    ]
    changed = sum(len(gone) + len(come) for gone, come in spans)
    if changed > (1 - LEAST_SHARED) * (len(old.lstrip()) + len(new.lstrip())):
        return [], []
    return [gone for gone, _ in spans if gone], [come for _, come in spans if come]


def _differences(before: list[str], after: list[str]) -> list[tuple[int, int, int, int]]:
    start = _shared_start(before, after)
    end = _shared_start(before[start:][::-1], after[start:][::-1])
    old, new = before[start : len(before) - end], after[start : len(after) - end]
    if not 1 < max(len(old), len(new)) <= MOST_WORDS:
        return [(start, start + len(old), start, start + len(new))]
    return [
        (start + old_from, start + old_to, start + new_from, start + new_to)
        for tag, old_from, old_to, new_from, new_to in SequenceMatcher(
            str.isspace, old, new
        ).get_opcodes()
        if tag != "equal"
    ]


def _shared_start(one: list[str], other: list[str]) -> int:
    differing = (at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differing, min(len(one), len(other)))


def tint_words(
    line: Sequence[Segment], words: Sequence[range], tint: Style, strong: Style
) -> list[Segment]:
    """The line on `tint`, with `words` on `strong`."""
    if not words:
        return [Segment(text, tint + style) for text, style, _ in line]
    cuts = [offset for word in words for offset in (word.start, word.stop)]
    made, offset, passed = [], 0, 0
    for text, style, _ in line:
        while text:
            while passed < len(cuts) and cuts[passed] <= offset:
                passed += 1
            length = min(len(text), cuts[passed] - offset) if passed < len(cuts) else len(text)
            made.append(Segment(text[:length], (strong if passed % 2 else tint) + style))
            text, offset = text[length:], offset + length
    return made
