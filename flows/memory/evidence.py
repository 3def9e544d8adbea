"""Where learnings come from: what the user keeps correcting, and what handoffs and logs note."""

import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import date
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from flows.memory.passages import said_in
from state.cached import Cached
from state.errors import WipdeckError
from state.files import path_key
from state.plans.handoffs import newest_completed
from state.plans.location import PENDING, plans_dir
from state.plans.names import day_of, markdown_files, title_in
from state.plans.progress import logs_in, without_marks
from state.plans.reading import text_or_problem
from state.types.markdown import blocks, first_heading, headings
from state.types.memory import Passage
from state.types.project import Project
from state.types.sessions import Entry, Session
from state.types.text import MARKER

NEWEST_HANDOFFS = 200
NEWEST_LOGS = 60
NEWEST_SESSIONS = 200
# A longer message is a brief or a paste, not a correction.
LONGEST_CORRECTION = 600

_CORRECTS = re.compile(
    r"\b(?:don['’]?t|do not|never|always|stop \w+ing|instead|rather than|avoid"
    r"|should(?: not|n['’]t)|must(?: not|n['’]t))\b|, not \w|\buse [\w./-]+ not \w",
    re.IGNORECASE,
)
_ONLY_REMARKS = re.compile(
    r"\bI (?:don['’]?t|do not|never|always)\b|never ?mind|don['’]?t worry|\?$"
    r"|^(?:thanks|thank you|go (?:on|ahead)|try again|that(?:['’]s| is) (?:fine|wrong))\W*$",
    re.IGNORECASE,
)
_OPENER = re.compile(
    r"^(?:(?:no|nope|wrong|actually|again|remember|(?:as )?I(?: already)? (?:said|told you))"
    r"(?: before| already)?(?:\s*[,:;.!—]+\s*|\s+- |$|\s+(?=don|do |use|never|always)))+",
    re.IGNORECASE,
)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n+")
_LEARNED = re.compile(r"\W{0,6}(?:key )?(?:learnings?|learned|lessons?|gotchas?|quirks?)\b", re.I)
_LABELLED = re.compile(rf"{_LEARNED.pattern}(?: learned)?\**:\**\s*", re.IGNORECASE)
_NOTHING = re.compile(r"\W*(?:none|n/?a|nothing)\b.{0,30}$", re.IGNORECASE)


# Told how many sessions are read. It may raise, to stop the reading.
Report = Callable[[int], object]


class Remark(NamedTuple):
    text: str  # as an entry would put it
    day: date
    evidence: Passage
    at: float = 0.0


def corrections(project: Project, report: Report = lambda _: None) -> list[Remark]:
    """What the user typed to put an agent right, in the newest sessions that they drove."""
    from flows.delivery import MESSAGES
    from flows.sessions import list_sessions, transcript_reader

    # Any other marked message is one of wipdeck's own.
    prompts = {each.id for each in MESSAGES.all(project.key) if each.purpose == "prompt"}
    found: dict[tuple[float, str], Remark] = {}  # a fork's copy of a message is not a repeat
    # A subagent's prompts are a model's.
    driven = [each for each in list_sessions(project).sessions if not each.parent_id]
    read = transcript_reader(project)

    def correcting(session: Session) -> list[Entry]:
        typed = (e for each in read(session) for e in each.entries if e.kind == "user")
        short = (each for each in typed if len(each.text) <= LONGEST_CORRECTION)
        return [each for each in short if correction_in(MARKER.sub("", each.text))]

    rules = (_CORRECTS.pattern, _ONLY_REMARKS.pattern, _OPENER.pattern, LONGEST_CORRECTION)
    version = zlib.crc32(repr(rules).encode())
    with Cached(f"corrections-{path_key(project.root)}", list[Entry]) as cached:
        for done, session in enumerate(driven[:NEWEST_SESSIONS], 1):
            report(done)
            entries = []
            with suppress(WipdeckError):  # one broken session hides no other
                entries = cached.get((version, session), partial(correcting, session))
            for entry in entries:
                if {*MARKER.findall(entry.text)} <= prompts:
                    at = entry.at or session.updated_at
                    said = said_in(session.id, session.title, "user", at, entry.text)
                    rule = correction_in(said.text)
                    found[at, entry.text] = Remark(rule, date.fromtimestamp(at), said, at)
    return [*found.values()]


def correction_in(message: str) -> str:
    """The sentences of a message that correct, less their opening protest; else nothing."""
    kept, protested = [], False
    for sentence in filter(None, map(str.strip, _SENTENCE_END.split(message))):
        rule = _OPENER.sub("", sentence)
        corrects = protested or rule != sentence or _CORRECTS.search(rule)
        protested = not rule  # as after a bare "No."
        if corrects and rule and not _ONLY_REMARKS.search(rule):
            kept.append(rule)
    return " ".join(kept)


def recent_handoffs(project: Project) -> Iterator[tuple[Path, str]]:
    plans = plans_dir(project)
    for path in [
        *markdown_files(plans, PENDING),
        *islice(newest_completed(plans), NEWEST_HANDOFFS),
    ]:
        if text := text_or_problem(plans, path)[0]:
            yield path, text


def recent_logs(project: Project) -> Iterator[tuple[Path, str]]:
    plans = plans_dir(project)
    return ((path, text_or_problem(plans, path)[0]) for path in logs_in(plans)[:NEWEST_LOGS])


def noted_learnings(path: Path, text: str) -> Iterator[Remark]:
    """The items under a heading or a label such as "Learnings"."""
    if not any(word in text.lower() for word in ("learn", "lesson", "gotcha", "quirk")):
        return
    for under, block in blocks(_labels_as_headings(without_marks(text))):
        label = _LABELLED.match(block)
        rule = block[label.end() :] if label else block if _LEARNED.match(under) else ""
        if rule and not _NOTHING.match(rule):
            yield Remark(rule, day_of(path), _written(path, text, rule))


def noted_decisions(path: Path, text: str) -> Remark | None:
    """A handoff's section of decisions, whole."""
    lines = _labels_as_headings(text).split("\n")
    found = [*headings(lines), (len(lines), 0, "")]
    for index, (start, level, title) in enumerate(found):
        if re.fullmatch(r"(?:key )?decisions?(?: made)?:?", title, re.IGNORECASE):
            end = next(number for number, depth, _ in found[index + 1 :] if depth <= level)
            section = "\n".join(lines[start + 1 : end]).strip()
            if section and not _NOTHING.match(section):
                return Remark(section, day_of(path), _written(path, text, section))
    return None


def _labels_as_headings(text: str) -> str:
    """`**Learnings**` or `Learnings:` on a line of its own serves as a heading."""
    return re.sub(
        r"^(?:\*\*([\w ]{1,30}):?\*\*:?|([\w ]{1,30}):) *$", r"###### \1\2", text, flags=re.M
    )


def _written(path: Path, text: str, quote: str) -> Passage:
    return Passage("plans", str(path), first_heading(text) or title_in(path.name), str(path), quote)
