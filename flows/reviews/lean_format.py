"""A lean review's reply, in the newer format of numbered findings or the older of tagged lines."""

import re

from msgspec import Struct
from msgspec.structs import replace

from flows.reviews.findings import Finding, Severity, leading_place, plain_lines
from flows.team.routing import Unreadable

_GROUPS: dict[str, Severity] = {"must fix": "must", "should fix": "should", "nice to have": "nice"}
_GROUP = re.compile(rf"(?i)({'|'.join(_GROUPS)})\s*(?:\(\d+\))?:?(?:\s*none\.?)?$")
_NUMBERED = re.compile(r"(\d{1,4})[.)]\s+(.+)")
_PLACED = re.compile(r"\((?=`|[^\s(]+:L?\d)")
_TAGGED = re.compile(
    r"(?i)`?(?:([^\s:`]+):)?L(\d{1,9})(?:-L?(\d{1,9}))?`?:\s*(delete|stdlib|native|yagni|shrink):\s*(.+)"
)
_LABELS = {
    "what this change does": "summary",
    "what this is": "about",
    "problem": "case",
    "fix": "fix",
    "if we skip it": "cost",
    "verdict": "verdict",
    "lean": "lines",
    "net": "lines",
    "unasked": "unasked",
    "not checked": "not_checked",
    "load assumed": "load",
}
_OF_A_FINDING = ("about", "case", "fix", "cost")
_LABEL = re.compile(rf"(?i)({'|'.join(_LABELS)})\s*:\s*(.*)")
_SHIP = re.compile(r"(?i)(?:(?:looks good|lean already)[.,!]\s*)?ship(?: it)?[.!]?")
_FIX_FIRST = re.compile(r"(?i)fix\b")


class Opinion(Struct, frozen=True, kw_only=True):
    summary: str = ""
    findings: tuple[Finding, ...]
    ship: bool
    removable_lines: int = 0
    unasked: str = ""
    load: str = ""
    not_checked: str = ""


def parse_opinion(reply: str) -> Opinion:
    facts: dict[str, str] = {}
    found: list[tuple[Finding, dict[str, str]]] = []
    group: Severity | None = None
    filling: tuple[dict[str, str], str] = ({}, "")
    for line in plain_lines(reply):
        if heading := _GROUP.match(line):
            group, filling = _GROUPS[heading[1].casefold()], ({}, "")
        elif tagged := _TAGGED.match(line):
            found.append((_tagged(len(found) + 1, tagged), {}))
            facts.setdefault("verdict", "fix")
        elif label := _LABEL.match(line):
            name = _LABELS[label[1].casefold()]
            into = found[-1][1] if found and name in _OF_A_FINDING else facts
            into[name] = label[2]
            filling = ({}, "") if name == "verdict" and label[2] else (into, name)
            group = group if name in _OF_A_FINDING else None
        elif _SHIP.fullmatch(line):
            facts["verdict"] = facts.get("verdict") or line
        elif (numbered := _NUMBERED.match(line)) and (group or _PLACED.search(line)):
            found.append((_numbered(len(found) + 1, numbered[2], group), {}))
            filling = ({}, "")
        elif not line.startswith("```"):
            into, name = filling
            into[name] = f"{into.get(name, '')} {line}".strip()
    findings = (
        replace(f, case=f.case or d.get("case", ""), fix=d.get("fix", "")) for f, d in found
    )
    lines = re.search(r"\d{1,9}", facts.get("lines", "").replace(",", ""))
    return Opinion(
        findings=tuple(findings),
        ship=_ships(facts.get("verdict", "")),
        removable_lines=int(lines[0]) if lines else 0,
        **{name: facts.get(name, "") for name in ("summary", "unasked", "load", "not_checked")},
    )


def _ships(verdict: str) -> bool:
    if _SHIP.fullmatch(verdict.strip("` ")):
        return True
    if _FIX_FIRST.match(verdict.strip("` ")):
        return False
    raise Unreadable("it needs a line `Verdict: Ship.` or `Verdict: fix 1 and 3 first.`")


def _numbered(number: int, text: str, group: Severity | None) -> Finding:
    if group is None:
        raise Unreadable(f"finding {number} is under none of Must fix, Should fix and Nice to have")
    start = max((each.start() for each in _PLACED.finditer(text)), default=len(text))
    place, _ = leading_place(text[start + 1 :])
    return Finding(
        id=str(number),
        severity=group,
        claim=text[:start].strip("* "),
        file=place.file,
        line=place.line,
        last_line=place.last_line,
    )


def _tagged(number: int, found: re.Match[str]) -> Finding:
    """That format is only about code that can go, and the code is its own case."""
    file, first, last, tag, what = found.groups("")
    return Finding(
        id=str(number),
        severity="should",
        claim=tag.capitalize(),
        file=file,
        line=int(first),
        last_line=int(last or 0),
        case=what,
    )
