"""What the plans folder holds."""

from datetime import date
from pathlib import Path
from typing import Literal

from msgspec import Struct


class ProgressEntry(Struct, frozen=True):
    slug: str  # a title, in free text
    content: str
    next_steps: tuple[str, ...] | None = None  # without any, the log keeps those that it has
    completed: tuple[str, ...] = ()


class Logged(Struct, frozen=True):
    time: str
    title: str
    line: int  # of its heading, from 1


class Log(Struct, frozen=True):
    path: Path
    date: date
    entries: list[Logged]
    problem: str = ""


class Handoff(Struct, frozen=True):
    name: str  # of its file
    path: Path
    title: str
    body: str  # without the front matter
    facts: dict[str, str] = {}
    problem: str = ""  # why it cannot be delivered as it is


class Item(Struct, frozen=True):
    """One row of the timeline: a file, or an entry in a log."""

    kind: Literal["focus", "quirks", "pending", "entry", "completed", "document"]
    path: Path
    title: str
    label: str = ""  # an entry's time, or a document's folder
    day: date | None = None  # None for those that stay on top
    line: int = 1
    problem: str = ""
