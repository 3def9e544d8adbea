"""Finding what makes public text read as if a model wrote it, as far as code can tell."""

import re
import tomllib
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path

import msgspec
from msgspec import Struct

from flows.unslop import checks
from flows.unslop.prose import prose_only
from state.files import read_text


class Rule(Struct, forbid_unknown_fields=True):
    advice: str
    phrases: dict[str, str] = {}
    pattern: str = ""
    needs: tuple[str, ...] = ("",)
    check: str = ""


class Finding(Struct, frozen=True, order=True):
    line: int  # from 1, as is the column
    column: int
    rule: str
    text: str
    advice: str


def rules() -> dict[str, Rule]:
    declared = tomllib.loads(read_text(Path(__file__).with_name("rules.toml")))
    return msgspec.convert(declared, dict[str, Rule])


def find_slop(text: str) -> list[Finding]:
    """In reading order. `text` is Markdown or plain; its code, links and quotations don't count."""
    prose = prose_only(text)
    # Offsets must hold, and a dotted capital I is the one letter that lowers to two.
    plain = prose.replace("İ", "I").lower().replace("’", "'")
    words = " ".join(plain.split())
    starts = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]
    found = []
    for name, rule in rules().items():
        for start, end, advice in _matches(rule, prose, plain, words):
            line, matched = bisect_right(starts, start), " ".join(text[start:end].split())
            found.append(Finding(line, start - starts[line - 1] + 1, name, matched, advice))
    return sorted(found)


def _matches(rule: Rule, prose: str, plain: str, words: str) -> Iterator[tuple[int, int, str]]:
    for phrase, instead in rule.phrases.items():
        if phrase.rstrip("*") in words:  # compiling them all would cost more than the search
            advice = f'try "{instead}"' if instead else "cut it"
            yield from ((*span, advice) for span in _phrase_spans(phrase, plain))
    if rule.pattern and any(each in words for each in rule.needs):
        yield from ((*each.span(), rule.advice) for each in re.finditer(rule.pattern, plain))
    if rule.check:
        yield from ((start, end, rule.advice) for start, end in getattr(checks, rule.check)(prose))


def _phrase_spans(phrase: str, plain: str) -> Iterator[tuple[int, int]]:
    """Whole words only, over a line break too."""
    pattern = r"\s+".join(map(re.escape, phrase.rstrip("*").split()))
    for each in re.finditer(pattern + (r"[^\W_]*" if phrase[-1] == "*" else r"(?![^\W_])"), plain):
        if not plain[each.start() - 1 : each.start()].isalnum():
            yield each.span()
