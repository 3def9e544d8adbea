"""What the plans folder holds."""

from pathlib import Path

from msgspec import Struct


class ProgressEntry(Struct, frozen=True):
    slug: str  # a title, in free text
    content: str
    next_steps: tuple[str, ...] = ()  # when empty, the log keeps those that it has
    completed: tuple[str, ...] = ()


class Handoff(Struct, frozen=True):
    name: str  # of its file
    path: Path
    title: str
    body: str  # without the front matter
    facts: dict[str, str] = {}
    problem: str = ""  # why it cannot be delivered as it is
