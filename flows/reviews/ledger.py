"""The findings of a review in rounds. Only the reviewer or the user can close one."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import count
from typing import Literal

from msgspec.structs import replace

from flows.reviews.findings import Finding, sentence
from flows.reviews.verdicts import Mark, Verdict
from flows.team.routing import Unreadable

REPLIES_BEFORE_THE_USER = 2

Standing = Literal["open", "fixed", "withdrawn", "noted", "overruled"]

_GRAVE = re.compile(
    r"(?i)\b(security|permissions?|auth|(un)?auth(enticat|ori[sz])\w+|data[ -]loss"
    r"|lo(ses|st) data|concurren\w+|race|deadlock|injection)\b"
)
_EVIDENCE = re.compile(r"(?i)\w:L?\d|\bline \d|`[^`]+`|test|\$ \w")


@dataclass
class Entry:
    finding: Finding
    standing: Standing
    exchange: list[str] = field(default_factory=list)
    claims_fixed: bool = False  # in the author's last reply
    disputes: int = 0  # since the user last ruled on it

    @property
    def markdown(self) -> str:
        head = f"- {self.finding.markdown} → **{self.standing}**"
        return "\n".join([head, *(f"  - {line}" for line in self.exchange)])


class Ledger:
    def __init__(self) -> None:
        self.entries: dict[str, Entry] = {}

    def standing(self, *wanted: Standing) -> list[Entry]:
        return [each for each in self.entries.values() if each.standing in wanted]

    @property
    def open(self) -> list[Entry]:
        return self.standing("open")

    @property
    def deadlocked(self) -> list[Entry]:
        return [each for each in self.open if each.disputes >= REPLIES_BEFORE_THE_USER]

    @property
    def is_grave(self) -> bool:
        """Whether something that is open, at a real place, earns the longer budget."""
        findings = (each.finding for each in self.open)
        return any(each.file and not each.is_lost and _GRAVE.search(each.text) for each in findings)

    def check(self, verdict: Verdict) -> Verdict:
        """Raises Unreadable unless it says where every open finding stands."""
        told = {each.id.upper() for each in verdict.findings} | set(_rulings(verdict))
        for id in (each.finding.id for each in self.open if each.finding.id not in told):
            raise Unreadable(f"it needs a line `{id} resolved` or `{id} still open: REASON`")
        for id, mark in _rulings(verdict).items():
            if id not in self.entries and mark.state != "resolved":
                raise Unreadable(f"there is no earlier finding {id}")
        kept_open = any(each.state != "resolved" for each in _rulings(verdict).values())
        if verdict.verdict == "CHANGES" and not verdict.findings and not kept_open:
            raise Unreadable("it asks for changes, but has no finding")
        return verdict

    def take_verdict(self, verdict: Verdict) -> None:
        for id, mark in _rulings(verdict).items():
            if entry := self.entries.get(id):
                self._rule(entry, mark)
        earlier = {each.finding.id: each for each in self.open}
        for finding in verdict.findings:
            entry = earlier.pop(finding.id.upper(), None)
            if entry and entry.finding.file == finding.file:
                self._restate(entry, finding)
            else:
                id = self._free_id(finding.id.upper())
                standing: Standing = "noted" if finding.is_minor else "open"
                self.entries[id] = Entry(replace(finding, id=id), standing)

    def take_answers(self, answers: Iterable[Mark]) -> None:
        for mark in answers:
            entry = self.entries.get(mark.id)
            if entry and entry.standing in ("open", "noted"):
                entry.claims_fixed = mark.state == "fixed"
                entry.disputes += not entry.claims_fixed
                bare = entry.standing == "open" and not entry.claims_fixed
                bare &= not _EVIDENCE.search(mark.note)
                entry.exchange.append(f"Author, {_said(mark)}" + " (No evidence is given.)" * bare)

    def take_ruling(self, for_author: bool, note: str) -> None:
        for entry in self.deadlocked:
            side = "the author is right" if for_author else "this is to be fixed"
            entry.exchange.append(f"User: {sentence(side)} {note and sentence(note)}".strip())
            entry.standing, entry.disputes = "overruled" if for_author else "open", 0

    def _rule(self, entry: Entry, mark: Mark) -> None:
        if mark.state == "resolved" and entry.standing == "open":
            disputed = entry.disputes and not entry.claims_fixed
            entry.standing = "withdrawn" if disputed else "fixed"
        elif mark.state != "resolved" and entry.standing in ("open", "fixed", "withdrawn"):
            entry.standing = "open"
        else:
            return
        entry.exchange.append(f"Reviewer, {_said(mark)}")

    def _restate(self, entry: Entry, finding: Finding) -> None:
        """This is how the reviewer grants another severity."""
        entry.exchange.append(f"Reviewer, as a {finding.severity}: {finding.text}")
        entry.finding = replace(entry.finding, severity=finding.severity)
        entry.standing = "noted" if finding.is_minor else "open"

    def _free_id(self, wanted: str) -> str:
        if re.fullmatch(r"S\d{1,6}", wanted) and wanted not in self.entries:
            return wanted
        return self.next_id

    @property
    def next_id(self) -> str:
        return next(id for n in count(len(self.entries) + 1) if (id := f"S{n}") not in self.entries)


def listed(entries: Iterable[Entry]) -> str:
    return "\n".join(each.markdown for each in entries)


def _rulings(verdict: Verdict) -> dict[str, Mark]:
    """The reviewer's marks. Where two differ, the finding stays open."""
    marks = (each for each in verdict.earlier if each.state in ("resolved", "still open"))
    return {m.id.upper(): m for m in sorted(marks, key=lambda each: each.state != "resolved")}


def _said(mark: Mark) -> str:
    return f"{mark.state}: {sentence(mark.note)}" if mark.note.strip() else f"{mark.state}."
