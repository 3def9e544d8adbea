"""The text of one day's progress log. Every change inserts; what a person typed stays."""

import re
from collections.abc import Iterable, Sequence
from datetime import date

from state.types.markdown import fences, headings
from state.types.plans import Logged, ProgressEntry

_TIME = r"(\d\d?)[:.h](\d\d)(?!\.?\d)(?::\d\d)?(?: ?([ap])\.?m\b\.?)?"
_DATE = r"\d{1,4}[-./]\d\d?[-./]\d{1,4}[ T,]+"
_ENTRY = re.compile(rf"\[?(?:{_DATE})?{_TIME}\]?\s*[-—–:|]*\s*(.*)", re.IGNORECASE)
_SUMMARY_LINE = re.compile(rf"\s*[-*+] +{_TIME}", re.IGNORECASE)
_BULLET = re.compile(r"^\s*(?:[-*+]|\d+[.)])\s+")


def new_log(project_name: str, day: date) -> str:
    title = project_name[:1].upper() + project_name[1:]
    return f"# {title} Progress Update\n\n## {day}\n\n## Summary\n"


def logged_entries(text: str) -> list[Logged]:
    """In file order, which is not clock order once a day has run past midnight."""
    found = ((number, _ENTRY.match(title)) for number, _, title in _sections(text.split("\n")))
    return [Logged(_clock(match), match[4], number + 1) for number, match in found if match]


def is_summary(text: str) -> bool:
    """Whether it only lists the titles of entries."""
    return all(map(_SUMMARY_LINE.match, text.split("\n")))


def step_lines(steps: Iterable[str] | None) -> list[str]:
    items = (" ".join(step.split()) for step in steps or ())
    return [f"- {_BULLET.sub('', item)}" for item in items if item]


def with_entry(text: str, entry: ProgressEntry, time: str, ours: Sequence[str] | None) -> str:
    """The log with one more entry.

    New next steps replace `ours`, the lines that the last append wrote. Others stay in the list;
    if nothing is known of who wrote what, the old list is kept above the new entry.
    """
    lines = text.rstrip("\n").split("\n")
    start, end = _section(lines, "next steps") or (len(lines), len(lines))
    above, steps, below = lines[:start], lines[start:end], lines[end:]
    if any(_ENTRY.match(title) for _, _, title in _sections(below)):
        above, steps, below = lines, [], []  # that list is part of an older entry
    if fresh := step_lines(entry.next_steps):
        kept = _trimmed(
            [line for line in steps[1:] if line.rstrip() not in (*fresh, *(ours or ()))]
        )
        if ours is None and kept:
            above, kept = [*_trimmed(above), "", "**Earlier next steps**", "", *kept], []
        steps = ["## Next Steps", "", *fresh, *kept]
    title = f"{time} — {' '.join(entry.slug.split())}"
    above = _trimmed(_closed(_summarised(above, f"- {title}")))
    rule = [] if above[-1:] == ["---"] else ["---"]
    blocks = (above, rule, [f"## {title}"], _content(entry), _trimmed(steps), below)
    return "\n\n".join("\n".join(block) for block in blocks if block) + "\n"


def _clock(match: re.Match[str]) -> str:
    hour = int(match[1])
    if match[3]:
        hour = hour % 12 + (12 if match[3].lower() == "p" else 0)
    return f"{hour:02}:{match[2]}"


def _sections(lines: Sequence[str]) -> list[tuple[int, int, str]]:
    return [each for each in headings(lines) if each[1] <= 2]


def _section(lines: Sequence[str], name: str, which: int = -1) -> tuple[int, int] | None:
    """Where a section of that name starts and ends; by default the last."""
    sections = _sections(lines)
    ends = [*(number for number, _, _ in sections[1:]), len(lines)]
    spans = [
        (start, end)
        for (start, _, title), end in zip(sections, ends, strict=False)
        if title.lower().rstrip(":") == name
    ]
    return spans[which] if spans else None


def _summarised(lines: list[str], line: str) -> list[str]:
    if not (span := _section(lines, "summary", 0)):
        return lines
    listed = [number for number in range(*span) if _SUMMARY_LINE.match(lines[number])]
    if listed:
        return [*lines[: listed[-1] + 1], line, *lines[listed[-1] + 1 :]]
    return [*lines[: span[0] + 1], "", line, *lines[span[0] + 1 :]]


def _content(entry: ProgressEntry) -> list[str]:
    """The entry's text, with nothing in it that could pass for a section of the log."""
    lines = _closed(_trimmed(entry.content.replace("\r\n", "\n").replace("\r", "\n").split("\n")))
    for number, _, title in _sections(lines):
        lines[number] = f"### {title}"
    done = step_lines(entry.completed)
    return [*lines, "", "**Completed**", "", *done] if done else lines


def _closed(lines: list[str]) -> list[str]:
    """An open code block would swallow whatever comes after it."""
    for start, end, info in fences(lines):
        if end == len(lines):
            return [*_trimmed(lines), lines[start].strip().removesuffix(info).strip()]
    return lines


def _trimmed(lines: list[str]) -> list[str]:
    filled = [number for number, line in enumerate(lines) if line.strip()]
    return lines[filled[0] : filled[-1] + 1] if filled else []
