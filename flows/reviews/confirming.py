"""The filter of `vet`: a finding needs a concrete case, and a line of code that exists."""

import re
from collections.abc import Callable, Sequence
from typing import Literal, get_args

from msgspec import Struct

from flows.reviews.findings import Finding, plain_lines
from flows.team.routing import Unreadable

Ruling = Literal["confirmed", "unconfirmed", "duplicate"]

_RULINGS: dict[str, Ruling] = {each: each for each in get_args(Ruling)}
_RULED = re.compile(rf"(?i)([SL]\d{{1,6}})[\s:]+({'|'.join(_RULINGS)})\b[\s:.]*(.*)")
_CODE = re.compile(r"(?i)[-*\s]*code\**:\**\s*(.*)")


class Check(Struct, frozen=True):
    id: str
    ruling: Ruling
    question: str = ""
    code: str = ""  # a line of the finding's file


class Checks(Struct, frozen=True):
    findings: tuple[Check, ...]


class Kept(Struct, frozen=True):
    finding: Finding
    question: str


def parse_checks(reply: str) -> Checks:
    found: list[Check] = []
    for raw, line in zip(reply.splitlines(), plain_lines(reply), strict=False):
        if ruled := _RULED.match(line):
            found.append(Check(ruled[1].upper(), _RULINGS[ruled[2].casefold()], ruled[3]))
        elif (code := _CODE.match(raw)) and found:
            last = found.pop()
            found.append(Check(last.id, last.ruling, last.question, code[1].strip()))
    return Checks(tuple(found))


def kept_of(
    findings: Sequence[Finding], checks: Checks, text_of: Callable[[str], str]
) -> list[Kept]:
    """`text_of` gives all that may be quoted from a file."""
    by_id, kept = {each.id.upper(): each for each in checks.findings}, []
    for finding in findings:
        id, check = finding.id, by_id.get(finding.id)
        if check is None:
            raise Unreadable(f"it needs a line `{id} confirmed: QUESTION` or `{id} unconfirmed`")
        if check.ruling != "confirmed":
            continue
        if "?" not in check.question:
            raise Unreadable(f"{id} is confirmed, but not put as a question")
        quote = _squeezed(check.code).strip("`").strip()
        if not quote or quote not in _squeezed(text_of(finding.file)):
            raise Unreadable(f"the `Code:` of {id} is no line of {finding.file}; copy one exactly")
        kept.append(Kept(finding, " ".join(check.question.split())))
    if not kept and (copy := next((c for c in by_id.values() if c.ruling == "duplicate"), None)):
        raise Unreadable(f"{copy.id} is a duplicate, but no finding is confirmed")
    return kept


def _squeezed(text: str) -> str:
    return " ".join(text.split())
