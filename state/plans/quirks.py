"""`QUIRKS.md`: dated things to remember about a project."""

import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from state.errors import WipdeckError
from state.files import locked, write_atomic
from state.plans.documents import TEMPLATES
from state.plans.location import QUIRKS, inside, plans_dir
from state.plans.names import working_day
from state.plans.reading import read_inside
from state.types.markdown import blocks, fences, headings
from state.types.memory import Level
from state.types.project import Project

LEVELS = {"critical": "🔴", "important": "🟡", "note": "🟢"}

_LABEL = re.compile(r"^\W*(?:critical|important|note)[* ]*(?:\([^)]*\))?\**[:—]+[* ]*", re.I)
_LEVEL = re.compile(r"🔴|🟡|🟢|^[\W\d]*(?:critical|important)\b", re.I)
_STARTS_ENTRY = re.compile(r"(?:[-*+]|\d+[.)])[ \t]|🔴|🟡|🟢")
# In characters. A section up to this long is one quirk, and a longer one is a list of them.
LONGEST_SECTION = 1500
NOTICE_ROOM = 400


class _Entry(NamedTuple):
    urgency: int
    lines: range
    headings: tuple[int, ...]  # the lines of those that it is under


def quirks_in(text: str) -> list[str]:
    """Each top-level list item or paragraph, on one line."""
    return [block for _, block in blocks(text)]


def quirks_within(text: str, room: int, path: Path) -> str:
    """Whole entries in the file's order. If not all fit, the most urgent do, and then the last."""
    if len(text) <= room:
        return text.strip()
    lines = text.split("\n")
    kept, left, room = set[int](), list[_Entry](), room - NOTICE_ROOM
    for entry in sorted(_entries(lines), key=lambda each: (-each.urgency, -each.lines.start)):
        added = {*entry.headings, *entry.lines} - kept
        if (size := sum(len(lines[number]) + 1 for number in added)) <= room:
            kept |= added
            room -= size
        else:
            left.append(entry)
    shown = "\n".join(lines[number] for number in sorted(kept)).strip()
    if not left:
        return shown
    critical = sum(each.urgency == 2 for each in left)
    first, last = min(each.lines.start for each in left), max(each.lines.stop for each in left)
    return (
        f"{shown}\n\n[Entries left out for length: {len(left):,}, of which {critical:,} critical. "
        f"They are within lines {first + 1}-{last} of {path}, and `recall` finds them.]"
    ).strip()


def _entries(lines: list[str]) -> Iterator[_Entry]:
    levels = {number: level for number, level, _ in headings(lines)}
    code = {number for start, end, _ in fences(lines) for number in range(start, end + 1)}
    above: tuple[int, ...] = ()
    for start, end in pairwise(sorted({0, *levels, len(lines)})):
        if start in levels:
            above = (*(each for each in above if levels[each] < levels[start]), start)
            start += 1
        cuts = {start, end}
        if sum(map(len, lines[start:end])) > LONGEST_SECTION:
            prose = [number for number in range(start, end) if number not in code]
            items = [number for number in prose if _STARTS_ENTRY.match(lines[number])]
            paragraphs = (n for n in prose if lines[n][:1].strip() and not lines[n - 1].strip())
            cuts.update(items or paragraphs)
        for first, stop in pairwise(sorted(cuts)):
            if own := "\n".join(lines[first:stop]).strip():
                yield _Entry(
                    _urgency(own, *(lines[n] for n in above[::-1])), range(first, stop), above
                )


def _urgency(*texts: str) -> int:
    """By the first that names a level."""
    mark = next((found[0].lower() for text in texts if (found := _LEVEL.search(text))), "")
    return 2 if mark.endswith(("🔴", "critical")) else int(mark.endswith(("🟡", "important")))


def without_label(quirk: str) -> str:
    return _LABEL.sub("", quirk)


def add_quirk(project: Project, text: str, level: Level = "note") -> Path:
    if not text.strip():
        raise WipdeckError("the quirk is empty; give it some text")
    plans = plans_dir(project)
    label = f"{LEVELS[level]} **{level.capitalize()}** ({working_day()})"
    with locked(path := inside(plans, QUIRKS)):
        before = (read_inside(plans, QUIRKS).strip() or TEMPLATES[QUIRKS]).rstrip()
        gap = "\n" if before.rpartition("\n")[2].startswith("- ") else "\n\n"
        if (entry := f"- {label}: {' '.join(text.split())}") not in before.split("\n"):
            write_atomic(path.resolve(), f"{before}{gap}{entry}\n")
    return path
