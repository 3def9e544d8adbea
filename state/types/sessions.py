"""Conversations, as read from a harness's own store."""

from collections.abc import Iterator, Mapping
from typing import Literal

from msgspec import Struct

# How the last turn stands in the store. A killed session stays `working` there.
SessionState = Literal["working", "idle", "failed", "unknown"]
EntryKind = Literal["user", "assistant", "tool", "error", "compaction"]


class Tokens(Struct, frozen=True, gc=False):
    input: int = 0  # cached tokens aside
    output: int = 0  # reasoning included
    cache_read: int = 0
    cache_write: int = 0

    def __add__(self, other: "Tokens") -> "Tokens":
        return Tokens(
            self.input + other.input,
            self.output + other.output,
            self.cache_read + other.cache_read,
            self.cache_write + other.cache_write,
        )

    def __sub__(self, other: "Tokens") -> "Tokens":
        return Tokens(
            max(self.input - other.input, 0),
            max(self.output - other.output, 0),
            max(self.cache_read - other.cache_read, 0),
            max(self.cache_write - other.cache_write, 0),
        )

    @property
    def total(self) -> int:
        return self.input + self.output + self.cache_read + self.cache_write


class Todo(Struct, frozen=True):
    text: str
    status: Literal["pending", "in_progress", "completed"]


class Session(Struct, frozen=True, kw_only=True):
    id: str
    harness: str
    parent_id: str | None = None
    title: str = ""
    directory: str = ""
    created_at: float = 0.0
    updated_at: float = 0.0
    state: SessionState = "unknown"
    model: str = ""
    # Its own: not its children's, and not history that a fork copied.
    tokens: Tokens = Tokens()
    # From a store, only what the harness recorded; `state.stores.tree` adds the rest.
    cost: float | None = None
    cost_is_estimate: bool = False
    # By model, the part of `tokens` that `cost` does not cover.
    unpriced: dict[str, Tokens] = {}
    # `cost` also covers the subagents that had started by this time.
    cost_covers_until: float = 0.0
    context_tokens: int = 0
    context_window: int = 0  # 0 where it is not known
    todos: tuple[Todo, ...] = ()
    problem: str = ""  # why a part of it could not be read


class Entry(Struct, frozen=True, kw_only=True, gc=False):
    """One step of a transcript."""

    kind: EntryKind
    # What was said; for a tool, a one-line summary of the call.
    text: str
    at: float = 0.0
    tool: str = ""
    output: str = ""
    failed: bool = False
    # For a tool that changed files: their paths, and a unified diff where the store has one.
    edited: tuple[str, ...] = ()
    diff: str = ""
    child: str = ""  # the subagent that a tool started


class Transcript(Struct, frozen=True):
    session: Session
    entries: tuple[Entry, ...]


class Totals(Struct, frozen=True):
    """A session with everything below it."""

    tokens: Tokens = Tokens()
    cost: float | None = None  # None where no price is known
    cost_is_estimate: bool = False  # also where a part of it has no price

    def __add__(self, other: "Totals") -> "Totals":
        costs = [each.cost for each in (self, other) if each.cost is not None]
        inexact = any(
            each.cost_is_estimate or (each.cost is None and each.tokens.total)
            for each in (self, other)
        )
        cost = sum(costs) if costs else None
        return Totals(self.tokens + other.tokens, cost, bool(costs) and inexact)


class SessionNode(Struct, frozen=True):
    session: Session
    children: tuple["SessionNode", ...]  # oldest first
    totals: Totals
    working: bool  # this session, or one below it
    # At a pane's root: the conversations that it held before this one. Not in `totals`.
    earlier: tuple["SessionNode", ...] = ()

    def walk(self) -> Iterator[tuple[int, "SessionNode"]]:
        """Itself and all below it, parents first, each with its depth."""
        pending = [(0, self)]
        while pending:
            depth, node = pending.pop()
            yield depth, node
            pending += [(depth + 1, child) for child in reversed(node.children)]


def earlier_totals(families: Mapping[str, SessionNode]) -> dict[str, Totals]:
    """By pane. A conversation counts once, and for the pane that holds it now if one does."""
    counted = {family.session.id for family in families.values()}
    totals = {}
    for pane, family in families.items():
        own = [each for each in family.earlier if each.session.id not in counted]
        counted.update(each.session.id for each in own)
        totals[pane] = sum((each.totals for each in own), Totals())
    return totals


class Listing(Struct, frozen=True):
    sessions: list[Session]  # newest first
    trees: list[SessionNode]  # the same, nested
    problems: list[str]  # what could not be read, one line each
