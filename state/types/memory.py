"""What is recalled from earlier work, and what is proposed for keeping."""

from typing import Literal

from msgspec import Struct

Level = Literal["critical", "important", "note"]

NOTHING_TO_PROPOSE = "Nothing to propose: no repeated correction, and no new learning."


class Passage(Struct, frozen=True):
    source: str  # sessions, plans, tasks or vault; in suggestions also quirks and architecture
    id: str  # a session's id, or a file's path
    title: str
    citation: str
    text: str


class Recalled(Struct, frozen=True):
    passages: list[Passage]  # best first
    problems: list[str] = []


class Learning(Struct, frozen=True, kw_only=True):
    """A proposal: an entry for `QUIRKS.md`, or decisions for the vault."""

    id: str
    kind: Literal["quirk", "decisions"]
    title: str
    text: str
    date: str  # of the newest evidence
    level: Level = "note"
    evidence: tuple[Passage, ...] = ()
    status: Literal["proposed", "accepted", "dropped"] = "proposed"
