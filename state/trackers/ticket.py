"""One ticket's text. Its fields are in front matter, or on `Status: done` lines under its title."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from state.errors import WipdeckError
from state.trackers.tracker import listed_blockers, unmarked
from state.types.markdown import blocks, front_matter_end, heading, uncommented
from state.types.trackers import Item, ItemState

_FIELD = re.compile(r"((?:[-*] )?[*_]*([A-Za-z][\w -]{0,20}?)[*_]* ?:[*_]*)(.*)")
_LIST_ENTRY = re.compile(r" *[-*+] +(.*)")
_REFERENCE = re.compile(r"\[\[([^\[\]|#]+)[^\[\]]*\]\]|\[[^\[\]]*\]\(([^()]+)\)|([^,;\[\]\"']+)")
_BOX = re.compile(r"(?<!\S)\[[ xX]\](?!\S)")
_NUMBERED = re.compile(r"#\d+")
_ID = re.compile(r"(?i)(?:#|(?:ticket|task|issue)[ #-]*)?\d+(?:-[a-z]|\s*$|[,;]|\s+[(&]|\s+and )")
_REMARK = re.compile(r"(?<!\])\([^()]*\)")
_DATED = re.compile(r"\s(?:\(|[-–—] |on |in #).*\d.*")  # as in `done (2027-01-02)`
_ELSEWHERE = re.compile(r"(?im)^(?:#{2,6}|>|\|) *[*_]*status[*_]* *[:|]([^|\n]+)\|? *$")
_TICKED = re.compile(r"(?i)(?:done|completed?) *: *(?:true|yes) *")
_NOTHING = re.compile(r"(?:none|null|nothing|n/a)\b|[-~–—]?$", re.IGNORECASE)

_KEYS = {
    **dict.fromkeys(["status", "state"], "status"),
    **dict.fromkeys(["parent", "epic"], "parent"),
    **dict.fromkeys(["blockedby", "blockers", "blockedon", "dependson", "deps"], "blocked_by"),
    **dict.fromkeys(["dependencies", "requires"], "needs"),
    "priority": "priority",
    "title": "title",
}
_SPELLINGS: dict[ItemState, str] = {
    "open": "open,todo,to do,ready,ready for agent,new,planned,backlog,not started,blocked,",
    "in_progress": "in progress,doing,started,claimed,active,wip,review,in review",
    "on_hold": "on hold,deferred,draft,needs triage,needs info,ready for human",
    "closed": "closed,done,complete,completed,resolved,fixed,cancelled,canceled,wontfix,won t fix",
}
_STATES = {word: state for state, words in _SPELLINGS.items() for word in words.split(",")}
_PRIORITIES = {"critical": 0, "urgent": 0, "high": 1, "low": 3}
_USUAL_PRIORITY = 2


class _Field(NamedTuple):
    key: str
    label: str  # as it is written, with its colon
    value: str
    lines: range


def parse_ticket(path: Path, text: str) -> Item:
    if not text.strip():
        raise WipdeckError("its file is empty; give it a title")
    lines = text.split("\n")
    fields = list(_fields(lines))
    values = {each.key: each.value for each in reversed(fields)}
    title_at = _title_line(lines)
    skipped = {*range(front_matter_end(lines)), title_at}
    skipped.update(number for each in fields if each.key != "needs" for number in each.lines)
    body, key = unmarked("\n".join(line for n, line in enumerate(lines) if n not in skipped))
    title = "" if title_at is None else heading(lines[title_at])[1]
    priority = values.get("priority", "").strip("\"' ").lower().removeprefix("p")
    waits = [each.value for each in fields if each.key == "blocked_by"]
    waits += [] if key else listed_blockers(body)
    blockers = tuple(name for value in waits for name in _references(value))
    # These may as well be libraries or versions, and so stay in the text.
    needs = (name for each in fields if each.key == "needs" for name in _references(each.value))
    blockers += tuple(filter(_ID.match, needs))
    is_ticked = any(map(_TICKED.fullmatch, lines[: front_matter_end(lines)]))
    status = values.get("status", "done" if is_ticked else "" if key else _status_section(body))
    return Item(
        id=path.stem,
        title=title or values.get("title", "").strip("\"'") or path.stem,
        body=body,
        # Blocked by nothing that it names, it waits for a person.
        state="on_hold" if _words(status) == "blocked" and not blockers else _state(status),
        parent=next(_references(values.get("parent", "")), None),
        blockers=blockers,
        priority=int(priority[:9]) if priority.isdecimal() else _rank(priority),
        location=str(path),
        key=key,
    )


def with_field(text: str, key: str, value: str) -> str:
    """The ticket with that field set where it stands, else in the front matter."""
    lines = text.split("\n")
    if old := next((each for each in _fields(lines) if each.key == key), None):
        lines[old.lines.start : old.lines.stop] = [f"{old.label} {value}"]
    elif end := front_matter_end(lines):
        lines.insert(end - 1, f"{key}: {value}")
    else:
        lines[:0] = ["---", f"{key}: {value}", "---", ""]
    return "\n".join(lines)


def _fields(lines: list[str]) -> Iterator[_Field]:
    """Those of the front matter, then any before the first section.

    The text of a ticket that wipdeck made was given to it, and holds no fields.
    """
    end = front_matter_end(lines)
    yield from _fields_in(lines, range(end))
    if not unmarked("\n".join(lines))[1]:
        sections = (n for n in range(end, len(lines)) if lines[n].startswith(("##", "```")))
        yield from _fields_in(lines, range(end, next(sections, len(lines))))


def _fields_in(lines: list[str], numbers: range) -> Iterator[_Field]:
    for number in numbers:
        found = _FIELD.match(lines[number])
        if found and (key := _KEYS.get(re.sub(r"[-_ ]", "", found[2].lower()))):
            values, end = [uncommented(found[3])], number + 1
            for below in range(end, end if values[0] else numbers.stop):
                if entry := _LIST_ENTRY.match(lines[below]):
                    values.append(uncommented(entry[1]))
                    end = below + 1
                elif lines[below].strip() or key not in ("blocked_by", "needs") or values[1:]:
                    break
            yield _Field(key, found[1], ", ".join(filter(None, values)), range(number, end))


def _title_line(lines: list[str]) -> int | None:
    numbers = range(front_matter_end(lines), len(lines))
    first = next((n for n in numbers if lines[n].strip() and not _FIELD.match(lines[n])), None)
    return first if first is not None and heading(lines[first])[0] == 1 else None


def _status_section(body: str) -> str:
    """A section of that name may also be a report in prose, which says nothing."""
    said = (entry for title, entry in blocks(body) if _words(title) == "status")
    found = (_DATED.sub("", each) for each in (*said, *_ELSEWHERE.findall(body)))
    return next((each for each in found if _words(each) in _STATES), "")


def _words(text: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", text.lower()))


def _state(status: str) -> ItemState:
    if state := _STATES.get(_words(_DATED.sub("", status))):
        return state
    raise WipdeckError(
        f"its status '{status}' is unknown; use open, in-progress, on-hold or closed"
    )


def _rank(priority: str) -> int:
    return _PRIORITIES.get(priority, _USUAL_PRIORITY)


def _references(value: str) -> Iterator[str]:
    if not _NOTHING.match(value):
        value = _BOX.sub("", value)
        # After a number, brackets hold a remark. Otherwise they may be part of a title.
        for found in _REFERENCE.finditer(_REMARK.sub("", value) if _ID.match(value) else value):
            name = (found[1] or found[2] or found[3]).strip(" `").rpartition("/")[2]
            yield from filter(None, _names_in(name) if found[3] else [name.removesuffix(".md")])


def _names_in(text: str) -> list[str]:
    """`#1 and #2` or `1 & 2` is several. Any other text is one name or title."""
    if len(numbers := _NUMBERED.findall(text)) > 1:
        return numbers
    names = [each.removesuffix(".md") for each in re.split(r"\s+and\s+|[\s&]+", text)]
    return names if all(each[:1].isdecimal() for each in names) else [text.removesuffix(".md")]
