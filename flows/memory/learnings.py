"""Proposing entries for `QUIRKS.md` and decisions for the vault. Only the user accepts one."""

import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from msgspec.structs import replace

from flows.hosting import announce
from flows.memory import evidence
from flows.memory.evidence import Remark
from flows.memory.words import stems
from state.errors import Refused, WipdeckError
from state.plans.location import QUIRKS, plans_dir
from state.plans.names import working_day
from state.plans.quirks import add_quirk, quirks_in, without_label
from state.plans.reading import text_or_problem
from state.plans.vault import existing_vault, record_decisions, vault_dir
from state.records import Table, transaction
from state.types.memory import Learning, Level, Passage
from state.types.project import Project
from state.types.text import one_line

# Those that the user has answered, and decisions that were proposed outright.
LEARNINGS = Table("learning", Learning)

DECISIONS_DAYS = 30
MOST_WAITING = 50
# The share of their stems that two remarks must have in common to be about one thing.
ALIKE = 0.5
MOST_COMPARED = 50


class _Topics:
    """Texts grouped by what they are about, each compared only with those that share a stem."""

    def __init__(self) -> None:
        self._firsts: list[set[str]] = []
        self._having: defaultdict[str, list[int]] = defaultdict(list)

    def of(self, text: str) -> int:
        own = set(stems(text))
        for topic in sorted({n for stem in own for n in self._having[stem][-MOST_COMPARED:]}):
            other = self._firsts[topic]
            shared, both = len(own & other), len(own) + len(other)
            # One stem in common is enough only when there is next to nothing else.
            if 2 * shared >= ALIKE * both and (shared > 1 or both <= 3):
                return topic
        for stem in own:
            self._having[stem].append(len(self._firsts))
        self._firsts.append(own)
        return len(self._firsts) - 1


def find_learnings(project: Project, corrections: Iterable[Remark] | None = None) -> list[Learning]:
    """All that waits for an answer. It is quick if the `corrections` are given."""
    recorded = {each.id: each for each in LEARNINGS.all(project.key)}
    handoffs = [*evidence.recent_handoffs(project)]
    files = [*handoffs, *evidence.recent_logs(project)]
    remarks = [each for file in files for each in evidence.noted_learnings(*file)]
    remarks += evidence.corrections(project) if corrections is None else corrections
    found = [*_quirks(remarks, _known(project, recorded.values()))]
    if vault_dir(project):
        noted = filter(None, (evidence.noted_decisions(*each) for each in handoffs))
        recent = (each for each in noted if (working_day() - each.day).days <= DECISIONS_DAYS)
        found += (_decisions(each.evidence.title, each) for each in recent)
    found.sort(key=lambda each: (len(each.evidence), each.date), reverse=True)
    answered = {each.id: each for each in found} | recorded
    return [each for each in answered.values() if each.status == "proposed"]


def _known(project: Project, recorded: Iterable[Learning]) -> list[str]:
    written = quirks_in(text_or_problem(plans_dir(project), QUIRKS)[0])
    return [*map(without_label, written), *(e.text for e in recorded if e.kind == "quirk")]


def _quirks(remarks: list[Remark], known: list[str]) -> Iterator[Learning]:
    topics, groups = _Topics(), defaultdict(list)
    settled = {topics.of(text) for text in known}
    for remark in sorted(remarks, key=lambda each: (each.day, each.at, each.evidence.citation)):
        if stems(remark.text):
            groups[topics.of(remark.text)].append(remark)
    for topic, group in groups.items():
        corrected = sum(each.evidence.source == "sessions" for each in group)
        if topic not in settled and (len(group) > 1 or not corrected):
            yield Learning(
                id=_id(
                    "quirk", group[0].text
                ),  # by its first remark, so that more leave it as it is
                kind="quirk",
                title=one_line(group[-1].text),
                text=group[-1].text,
                date=str(group[-1].day),
                level="important" if len(group) > 1 else "note",
                evidence=tuple(each.evidence for each in reversed(group)),
            )


def _decisions(title: str, remark: Remark) -> Learning:
    return Learning(
        id=_id("decisions", remark.text),
        kind="decisions",
        title=one_line(title),
        text=remark.text,
        date=str(remark.day),
        evidence=(remark.evidence,),
    )


def _id(kind: str, text: str) -> str:
    return f"{zlib.crc32(f'{kind} {text}'.encode(errors='replace')):08x}"


def propose_decisions(project: Project, title: str, text: str, origin: str) -> Learning:
    """For a flow or an agent, which `origin` names. A handoff's are proposed without this."""
    if not (title.strip() and text.strip()):
        raise WipdeckError("decisions need a title and some text")
    existing_vault(project)
    source = Passage("sessions", "", title, f"proposed by {origin}", text.strip())
    proposed = _decisions(title, Remark(text.strip(), working_day(), source))
    with transaction():
        if sum(each.status == "proposed" for each in LEARNINGS.all(project.key)) >= MOST_WAITING:
            raise Refused(f"{MOST_WAITING} proposed decisions already wait for the user")
        known = LEARNINGS.get(project.key, proposed.id)
        proposed = known or LEARNINGS.put(project.key, proposed.id, proposed)
    announce(project.key)
    return proposed


def find_learning(project: Project, learning_id: str) -> Learning:
    if found := next((each for each in find_learnings(project) if each.id == learning_id), None):
        return found
    raise WipdeckError(f"no proposal has the id {learning_id!r}; see `wipdeck learnings`")


def accept(
    project: Project, learning: Learning, text: str | None = None, level: Level | None = None
) -> Path:
    """Write it down, as the user may have reworded it, and give the file."""
    text = learning.text if text is None else text
    if learning.kind == "quirk":
        path = add_quirk(project, text, level or learning.level)
    else:
        path = record_decisions(project, learning.title, text)
    LEARNINGS.put(project.key, learning.id, replace(learning, status="accepted", evidence=()))
    return path


def drop(project: Project, learning: Learning) -> None:
    """Neither it nor anything like it is proposed again."""
    LEARNINGS.put(project.key, learning.id, replace(learning, status="dropped", evidence=()))
