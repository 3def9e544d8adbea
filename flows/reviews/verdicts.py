"""The lines that a reviewer and an author exchange.

VERDICT: CHANGES
S2 [should] cart.py:12 An empty cart divides by zero. Fix: return 0 first
S1 resolved
S2 fixed: it returns 0
"""

import re
from collections.abc import Collection, Iterator
from typing import Literal

from msgspec import Struct

from flows.reviews.findings import Finding, Severity, leading_place, plain_lines
from flows.team.routing import Unreadable

State = Literal["resolved", "still open", "fixed", "disagree", "declined"]

_SEVERITIES: dict[str, Severity] = {"blocker": "blocker", "should": "should", "nit": "nit"}
_SEVERITIES |= {"must": "blocker", "should-fix": "should", "nice": "nit"}
_STATES: dict[str, State] = {
    **dict.fromkeys(["still open", "open", "unresolved", "not resolved"], "still open"),
    **dict.fromkeys(["disagree", "disagreed", "dispute", "disputed"], "disagree"),
    **dict.fromkeys(["declined", "decline"], "declined"),
    "resolved": "resolved",
    "fixed": "fixed",
}
_VERDICT = re.compile(r"(?i)verdict\s*:\s*(.*)")
_WORDS = {"approve": "APPROVE", "approved": "APPROVE"}
_WORDS |= dict.fromkeys(["changes", "changes needed", "changes requested"], "CHANGES")
_WORDS |= {"request changes": "CHANGES"}
_NUMBERED = re.compile(r"(?i)(?:\d+[.)]\s+)?`?(S\d{1,6})\b`?[\s:.—–-]*(.*)")
_GRADE = re.compile(rf"(?i)[\[(]\s*({'|'.join(_SEVERITIES)})\s*[\])][\s:—–-]*(.*)")
_ANY_GRADE = re.compile(  # a finding out of form: in a table or a quote, or with no id
    r"(?i)\[(?:blocker|should|must)\]|^\W+S\d{1,6}\W+(?:blocker|should|must)\b"
    r"|^[\W\d]*(?:blocker|(?:must|should)(?:[ -]fix)?):\s*(?!none|no\b|0)\S"
)
_STATE = re.compile(rf"(?i)({'|'.join(_STATES)})(?:$|\s*[:.,—–(-]\s*(.*))")
_FIX = re.compile(r"(?i)(?:^|\s)fix:\s*")


class Mark(Struct, frozen=True):
    """A word on an earlier finding."""

    id: str
    state: State
    note: str = ""


class Verdict(Struct, frozen=True):
    verdict: Literal["APPROVE", "CHANGES"]
    findings: tuple[Finding, ...]
    earlier: tuple[Mark, ...] = ()


def parse_verdict(reply: str) -> Verdict:
    """A line that may be a finding is never skipped, or an approval could pass over it."""
    stated = (found[1] for line in plain_lines(reply) if (found := _VERDICT.match(line.strip("`"))))
    words = {_WORDS.get(each.strip("`*_.! ✅❌").casefold()) for each in stated}
    if words not in ({"APPROVE"}, {"CHANGES"}):
        raise Unreadable("it needs one line that is `VERDICT: APPROVE` or `VERDICT: CHANGES`")
    findings, marks = [], []
    for id, text in _entries(reply):
        if mark := _mark(id, text):
            marks.append(mark)
        elif id and (finding := _finding(id, text)):
            findings.append(finding)
        elif id or _ANY_GRADE.search(text):
            raise Unreadable(
                f"`{f'{id} {text}'.strip()[:40]}` is not "
                "`S1 [blocker|should|nit] FILE:LINE CLAIM`, `S1 resolved` "
                "or `S1 still open: REASON`"
            )
    return Verdict("APPROVE" if words == {"APPROVE"} else "CHANGES", tuple(findings), tuple(marks))


def findings_in(reply: str) -> tuple[Finding, ...]:
    """Those that a text in no fixed format happens to hold."""
    found = (_finding(id, text) for id, text in _entries(reply) if id)
    return tuple(filter(None, found))


def parse_answers(reply: str, owed: Collection[str]) -> list[Mark]:
    """The author's, which must cover every id in `owed`."""
    marks = filter(None, (_mark(id, text) for id, text in _entries(reply)))
    answers = {each.id: each for each in marks if each.state in ("fixed", "disagree", "declined")}
    for id in owed:
        if id not in answers or not (answers[id].note or answers[id].state == "fixed"):
            raise Unreadable(f"it needs a line `{id} fixed: WHAT` or `{id} disagree: EVIDENCE`")
    return list(answers.values())


def _entries(reply: str) -> Iterator[tuple[str, str]]:
    """Each id with its text, wrapped lines included. Other lines come with no id."""
    id, texts = "", [""]
    for line in plain_lines(reply):
        numbered = _NUMBERED.match(line)
        ends = not line or _VERDICT.match(line) or _ANY_GRADE.search(line)
        if numbered or ends or not id:
            yield id, " ".join(texts).strip()
            id, texts = (numbered[1].upper(), [numbered[2]]) if numbered else ("", [line])
        elif not line.startswith("```"):
            bare = texts[1:] == [] and texts[0].casefold() in _STATES
            texts.append(f": {line}" if bare else line)
    yield id, " ".join(texts).strip()


def _mark(id: str, text: str) -> Mark | None:
    graded = _GRADE.match(text)
    found = _STATE.match((graded[2] if graded else text).removesuffix("`" * (text.count("`") % 2)))
    return Mark(id, _STATES[found[1].casefold()], found[2] or "") if id and found else None


def _finding(id: str, text: str) -> Finding | None:
    graded = _GRADE.match(text)
    if graded is None:
        return None
    place, rest = leading_place(graded[2])
    claim, *fix = _FIX.split(rest, maxsplit=1)
    return Finding(
        id=id,
        severity=_SEVERITIES[graded[1].casefold()],
        file=place.file,
        line=place.line,
        last_line=place.last_line,
        claim=claim.strip(),
        fix="".join(fix).strip(),
    )
