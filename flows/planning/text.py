"""A plan as one Markdown text, which the planner writes and the user edits."""

import re

from msgspec import Struct

from flows.team.routing import Unreadable
from state.trackers.tracker import MAX_BODY_BYTES, MAX_TITLE_CHARACTERS
from state.types.markdown import fences, headings, paragraphs
from state.types.trackers import cycles_in

MAX_TICKETS = 100

_TICKET = re.compile(r"(?i)\**ticket\s*#?(\d{1,6})\b[\s*:.)\u2013\u2014-]*(.*)")
_BLOCKED_BY = re.compile(r"(?i)[\s*_-]*blocked[ _]by[\s*_]*:[\s*_]*(.*)")
_NONE = re.compile(r"(?i)(?:none|nothing|n/a)\b.*|[\s\u2013\u2014-]*")
_NUMBERS = re.compile(r"(?i)(?:tickets?|and|[\d\s#,;.&*])+")


class Ticket(Struct, frozen=True):
    title: str
    body: str = ""
    blockers: tuple[int, ...] = ()  # other tickets, counted from 1


class Plan(Struct, frozen=True):
    title: str
    body: str
    tickets: tuple[Ticket, ...]


def plan_text(plan: Plan) -> str:
    parts = [f"# {plan.title}", plan.body]
    for number, ticket in enumerate(plan.tickets, 1):
        blockers = ", ".join(map(str, ticket.blockers)) or "none"
        parts += [f"# Ticket {number}: {ticket.title}", f"Blocked by: {blockers}", ticket.body]
    return paragraphs(*parts) + "\n"


def read_plan(text: str, spec: str = "") -> Plan:
    """With `spec`, that is the epic, and only the tickets are taken from `text`."""
    lines = _unwrapped(text.strip().split("\n"))
    starts = {at: found for at, _, title in headings(lines) if (found := _TICKET.fullmatch(title))}
    if not starts:
        raise Unreadable("it has no ticket; each starts with a line such as `# Ticket 1: TITLE`")
    if len(starts) > MAX_TICKETS:
        raise Unreadable(f"it has more than {MAX_TICKETS} tickets")
    # Numbers are labels: the user may have deleted or moved a ticket.
    places = {int(found[1]): place for place, found in enumerate(starts.values(), 1)}
    if len(places) < len(starts):
        raise Unreadable("two tickets have the same number")
    ends = [*list(starts)[1:], len(lines)]
    tickets = tuple(
        _ticket(found, lines[start + 1 : end], places)
        for (start, found), end in zip(starts.items(), ends, strict=True)
    )
    labels = list(map(str, places))
    waits = {
        label: [labels[place - 1] for place in ticket.blockers]
        for label, ticket in zip(labels, tickets, strict=True)
    }
    for cycle in cycles_in(waits):
        raise Unreadable(f"tickets wait for each other: {' → '.join([*cycle, cycle[0]])}")
    return Plan(*_epic(spec.split("\n") if spec else lines[: min(starts)]), tickets)


def _unwrapped(lines: list[str]) -> list[str]:
    """Models like to put a whole document in a code block."""
    if any(_TICKET.fullmatch(title) for _, _, title in headings(lines)):
        return lines
    blocks = list(fences(lines))
    return lines[blocks[0][0] + 1 : blocks[-1][1]] if len(blocks) == 1 else lines


def _epic(lines: list[str]) -> tuple[str, str]:
    for at, _, title in headings(lines):
        return _checked("the epic", title, lines[at + 1 :])
    raise Unreadable("the epic has no title; start with a line such as `# TITLE`")


def _ticket(heading: re.Match[str], lines: list[str], places: dict[int, int]) -> Ticket:
    name = f"ticket {int(heading[1])}"
    code = {n for start, end, _ in fences(lines) for n in range(start, end)}
    found = {
        at: match[1].strip()
        for at, line in enumerate(lines)
        if at not in code and (match := _BLOCKED_BY.fullmatch(line))
    }
    blockers: list[int] = []
    for at, said in found.items():
        listed = not said and at + 1 < len(lines) and re.match(r"\s*[-*]\s+[^\[]", lines[at + 1])
        if listed or not (_NONE.fullmatch(said) or _NUMBERS.fullmatch(said)):
            raise Unreadable(f"`Blocked by:` of {name} takes ticket numbers on its line, or `none`")
        blockers += [] if _NONE.fullmatch(said) else map(int, re.findall(r"\d{1,6}", said))
    for number in blockers:
        if number not in places:
            raise Unreadable(f"{name} is blocked by ticket {number}, and there is no such ticket")
    text = [line for at, line in enumerate(lines) if at not in found]
    title, body = _checked(name, heading[2].removesuffix("**"), text)
    return Ticket(title, body, tuple(dict.fromkeys(places[number] for number in blockers)))


def _checked(name: str, title: str, lines: list[str]) -> tuple[str, str]:
    body = "\n".join(lines).strip()
    if not 0 < len(title.strip()) <= MAX_TITLE_CHARACTERS:
        raise Unreadable(f"{name} needs a title of 1 to {MAX_TITLE_CHARACTERS} characters")
    if len(body.encode(errors="replace")) > MAX_BODY_BYTES:
        raise Unreadable(f"the text of {name} is over the limit of {MAX_BODY_BYTES:,} bytes")
    return title.strip(), body
