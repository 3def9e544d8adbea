"""Conversations, as read from a harness's own store."""

from typing import Literal

from msgspec import Struct


class Tokens(Struct, frozen=True):
    input: int = 0  # cached tokens aside
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0


class Todo(Struct, frozen=True):
    text: str
    status: Literal["pending", "in_progress", "completed"]


class Session(Struct, frozen=True, kw_only=True):
    id: str
    harness: str
    parent_id: str | None = None
    title: str = ""
    directory: str = ""
    updated_at: float = 0.0
    model: str = ""
    # Its own: not its children's, and not history that a fork copied.
    tokens: Tokens = Tokens()
    cost: float | None = None
    cost_is_estimate: bool = False
    context_tokens: int = 0
    todos: tuple[Todo, ...] = ()


class Entry(Struct, frozen=True, kw_only=True):
    """One step of a transcript."""

    kind: Literal["user", "assistant", "tool", "error", "compaction"]
    # What was said; for a tool, a one-line summary of the call.
    text: str
    at: float = 0.0
    tool: str = ""
    output: str = ""
    failed: bool = False
    # For a tool that changed files: their paths, and a unified diff where the store has one.
    edited: tuple[str, ...] = ()
    diff: str = ""


class Transcript(Struct, frozen=True):
    session: Session
    entries: tuple[Entry, ...]
