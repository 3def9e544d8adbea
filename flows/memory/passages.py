"""Cutting texts into passages, and ranking those against a question."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import date
from pathlib import Path

from flows.memory.words import Term, finder, folded, stem_of, stems
from state.plans.log import is_summary
from state.plans.progress import without_marks
from state.types.markdown import first_heading, front_matter_end, headings, only_headings
from state.types.memory import Passage
from state.types.text import MARKER, one_line
from state.wip.folders import DESCRIPTION

PASSAGE_CHARACTERS = 700
# A passage that scores less than this share of the best only repeats one of its words.
WEAKEST_SHARE = 0.3
LONGER_WORD_SHARE = 0.3
CHATTER_CHARACTERS = 70

_LIST_ITEM = re.compile(r"[-*+] ")


def pieces(text: str, *, items: bool = False) -> Iterator[tuple[int, str, str]]:
    """Short runs of paragraphs with their line and heading. With `items`, each list item."""
    lines = text.split("\n")
    titles = {number: title for number, _, title in headings(lines)}
    start, under, run, size = 0, "", list[str](), 0
    for number in range(front_matter_end(lines), len(lines) + 1):
        line = lines[number] if number < len(lines) else "---"
        is_break = number in titles or line.strip() == "---"
        is_full = size + len(line) > PASSAGE_CHARACTERS or (
            size > PASSAGE_CHARACTERS / 2 and not line
        )
        if run and (is_break or is_full or (items and _LIST_ITEM.match(line))):
            yield from ((start + 1, under, part) for part in _parts("\n".join(run)))
            run, size = [], 0
        under = titles.get(number, under)
        if not is_break and (run or line.strip()):
            start, size = start if run else number, size + len(line) + 1
            run.append(line)


def _parts(text: str) -> Iterator[str]:
    """One long line is cut at spaces."""
    text, start = without_marks(text).strip(), 0
    while start < len(text):
        end = start + PASSAGE_CHARACTERS
        if end < len(text):
            end = text.rfind(" ", start + PASSAGE_CHARACTERS // 2, end) + 1 or end
        yield text[start:end].strip()
        start = end


def file_passages(source: str, path: Path, text: str, *, items: bool = False) -> Iterator[Passage]:
    """Each is titled with its task, file and headings, which say what it is about."""
    name = f"{path.parent.name}/{path.stem}" if source == "tasks" else path.stem
    top = first_heading(text)
    is_log = path.name.endswith("-progress.md")
    if is_log or {*stems(top)} <= {*stems(name)}:
        top = ""
    elif source == "tasks" and {*stems(path.parent.name)} <= {*stems(top)}:
        name = ""
    # A task may be no more than its title.
    bare = (
        [(1, "", first_heading(text))] if path.name == DESCRIPTION and only_headings(text) else []
    )
    for line, under, piece in bare or pieces(text, items=items):
        if not (is_log and is_summary(piece)):
            title = ": ".join(filter(None, dict.fromkeys([name, top, under])))
            yield Passage(source, str(path), one_line(title), f"{path}:{line}", piece)


def said_in(session_id: str, title: str, speaker: str, at: float, text: str) -> Passage:
    citation = f"session {session_id}, {speaker}, {date.fromtimestamp(at)}"
    return Passage(
        "sessions", session_id, one_line(MARKER.sub("", title)), citation, MARKER.sub("", text)
    )


def ranked(
    sought: dict[str, Term], passages: Iterable[Passage], *, least: int = 1
) -> list[Passage]:
    """Best first by BM25, of those with `least` of the stems. A repeated text is given once."""
    find = finder(sought).findall
    once = {" ".join(each.text.split()): each for each in reversed([*passages])}
    counted = [
        (each, _counts(find(folded(f"{each.title}\n{each.text}")))) for each in once.values()
    ]
    having = Counter(stem for _, counts in counted for stem in counts)
    rarity = {stem: math.log(1 + (len(counted) + 10) / n) for stem, n in having.items()}
    scored = []
    for passage, counts in reversed(counted):
        length = 0.6 + 0.8 * len(passage.text) / PASSAGE_CHARACTERS
        best: dict[str, float] = {}  # a word and its synonyms count once
        for stem, count in counts.items():
            meant, weight = sought[stem]
            value = weight * min(rarity[stem], rarity.get(meant, math.inf))
            best[meant] = max(best.get(meant, 0), value * count / (count + length))
        if len(best) >= least:  # having more of the words beats repeating one
            scored.append((sum(best.values()) * math.sqrt(len(best)) * _worth(passage), passage))
    scored.sort(key=lambda each: -each[0])
    return [passage for value, passage in scored if value >= scored[0][0] * WEAKEST_SHARE]


def _counts(found: list[tuple[str, str]]) -> dict[str, float]:
    """A word that only starts like a stem, as "status" does like "state", counts for little."""
    counts: dict[str, float] = {}
    for stem, rest in found:
        is_same = not rest or stem_of(stem + rest) == stem
        counts[stem] = counts.get(stem, 0) + (1 if is_same else LONGER_WORD_SHARE)
    return counts


def _worth(passage: Passage) -> float:
    """A question, or a few words of chatter, is seldom the answer."""
    substance = min(1, len(passage.text) / CHATTER_CHARACTERS)
    if passage.source != "sessions":
        return math.sqrt(substance)
    return substance / 2 if passage.text.endswith("?") else substance


def cited(passages: Iterable[Passage]) -> str:
    return "\n\n".join(f"[{each.citation}] {each.title}\n{each.text}" for each in passages)
