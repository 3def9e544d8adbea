"""Cutting texts into passages, and ranking those against a question."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import date
from pathlib import Path

from flows.memory.words import finder, folded
from state.plans.progress import without_marks
from state.types.markdown import front_matter_end, headings
from state.types.memory import Passage
from state.types.text import MARKER, one_line

PASSAGE_CHARACTERS = 700
# A passage that scores less than this share of the best only repeats one of its words.
WEAKEST_SHARE = 0.3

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
    for line, under, piece in pieces(text, items=items):
        title = f"{path.stem}: {under}" if under else path.stem
        yield Passage(source, str(path), one_line(title), f"{path}:{line}", piece)


def said_in(session_id: str, title: str, speaker: str, at: float, text: str) -> Passage:
    citation = f"session {session_id}, {speaker}, {date.fromtimestamp(at)}"
    return Passage(
        "sessions", session_id, one_line(MARKER.sub("", title)), citation, MARKER.sub("", text)
    )


def ranked(wanted: list[str], passages: Iterable[Passage], *, least: int = 1) -> list[Passage]:
    """Best first by BM25, of those with `least` of the stems. A repeated text is given once."""
    find = finder(wanted).findall
    once = {" ".join(each.text.split()): each for each in reversed([*passages])}
    counted = [
        (each, Counter(find(folded(f"{each.title}\n{each.text}")))) for each in once.values()
    ]
    having = Counter(stem for _, counts in counted for stem in counts)
    weight = {stem: math.log(1 + (len(counted) + 10) / n) for stem, n in having.items()}

    def score(passage: Passage, counts: Counter[str]) -> float:
        length = 0.6 + 0.8 * len(passage.text) / PASSAGE_CHARACTERS
        total = sum(weight[stem] * n / (n + length) for stem, n in counts.items())
        return total * math.sqrt(len(counts))  # having more of the words beats repeating one

    scored = [(score(*each), each[0]) for each in reversed(counted) if len(each[1]) >= least]
    scored.sort(key=lambda each: -each[0])
    return [passage for value, passage in scored if value >= scored[0][0] * WEAKEST_SHARE]


def cited(passages: Iterable[Passage]) -> str:
    return "\n\n".join(f"[{each.citation}] {each.title}\n{each.text}" for each in passages)
