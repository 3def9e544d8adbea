"""What is kept of each turn."""

import math
from pathlib import Path

from msgspec import Struct

from state.files import path_key
from state.paths import state_dir
from state.records import Table


class Moment(Struct, frozen=True):
    at: float
    tree: str | None


class Outcome(Struct, frozen=True):
    """A turn's own part of what changed while others ran: two trees of only those files."""

    old: str
    new: str
    shared: bytes  # paths, each ended by NUL


class Pause(Struct, frozen=True):
    """A time in which the user had wipdeck change these files."""

    start: Moment
    end: Moment
    paths: bytes  # each ended by NUL


class Turn(Struct, frozen=True, kw_only=True):
    project: str
    pane: str
    number: int
    checkout: str
    start: Moment
    end: Moment | None = None
    # If the opening snapshot was late, the last one before it.
    earlier: Moment | None = None
    sessions: tuple[str, ...] = ()
    task: str | None = None
    outcome: Outcome | None = None
    pauses: tuple[Pause, ...] = ()

    @property
    def key(self) -> str:
        return f"{self.pane}/{self.number}"

    @property
    def approximate(self) -> bool:
        return self.earlier is not None

    @property
    def since(self) -> float:
        return (self.earlier or self.start).at

    @property
    def until(self) -> float:
        return self.end.at if self.end else math.inf

    @property
    def moments(self) -> list[Moment]:
        return [each for each in (self.earlier, self.start, self.end) if each]

    @property
    def cuts(self) -> list[Moment]:
        return [*self.moments, *(m for each in self.pauses for m in (each.start, each.end))]

    def overlaps(self, other: "Turn") -> bool:
        at_once = self.since < other.until and other.since < self.until
        return at_once and self.checkout == other.checkout


TURNS = Table("turn", Turn)


def news_folder(project_key: str) -> Path:
    """Changes whenever a turn or a comment does, for those who follow files."""
    return state_dir("review", path_key(Path(project_key)))


def tell_readers(project_key: str) -> None:
    (news_folder(project_key) / "news").write_bytes(b".")
