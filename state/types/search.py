"""Questions to the search index, and its answers."""

from typing import Literal, cast

from msgspec import Struct

from state.types.sessions import Entry, EntryKind

Source = Literal["sessions", "plans", "tasks"]
SOURCES: tuple[Source, ...] = ("sessions", "plans", "tasks")
NO_END = 1e12


class Query(Struct, frozen=True):
    text: str
    regex: bool = False
    everywhere: bool = False  # in every project
    sources: tuple[Source, ...] = SOURCES
    harness: str | None = None
    # It was active at some time between these two.
    since: float = 0.0
    until: float = NO_END
    limit: int = 50


class Hit(Struct, frozen=True, gc=False):
    """The best match in one session or file."""

    source: Source
    id: str  # a session's id, or a file's path
    title: str
    harness: str
    directory: str  # of its project
    updated_at: float
    snippet: str = ""
    match: str = ""  # the text that matched
    kind: str = ""  # of the entry, or `file`
    position: int = 0  # the entry's index, or the file's line
    excerpt: str = ""  # whole lines around the match
    # The starts of the entries on either side of it.
    before: tuple[Entry, ...] = ()
    after: tuple[Entry, ...] = ()


def as_entry(kind: str, text: str) -> Entry:
    """Text from the index, in which a tool's call is the first line and its output the rest."""
    if kind == "tool":
        call, _, output = text.partition("\n")
        return Entry(kind="tool", tool="tool", text=call, output=output)
    return Entry(kind=cast(EntryKind, kind) if kind != "file" else "assistant", text=text)


class Found(Struct, frozen=True):
    hits: list[Hit] = []  # best first
    more: bool = False  # whether the limit cut the list short
    problems: list[str] = []


class Passage(Struct, frozen=True, gc=False):
    """One entry of a session, or one file."""

    source: Source
    id: str
    title: str
    harness: str
    updated_at: float
    kind: str
    position: int
    text: str
    score: float
    asked: str = ""  # for the reply that ends a turn, the start of its prompt


class Progress(Struct, frozen=True):
    """How the latest update of the index stands."""

    done: int = 0
    total: int = 0
    problems: list[str] = []

    @property
    def running(self) -> bool:
        return self.done < self.total
