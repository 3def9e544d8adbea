"""Changes to files, and what the user has said about them."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from msgspec import Struct

Status = Literal["added", "modified", "deleted", "renamed", "conflicted"]

FILE_MODE, PROGRAM_MODE, LINK_MODE, SUBMODULE_MODE = "100644", "100755", "120000", "160000"

HUNK_HEADER = re.compile(rb"^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@ ?(.*)$", re.MULTILINE)


class Version(Struct, frozen=True):
    """A file at one moment, as git names it."""

    mode: str
    id: str


class Change(Struct, frozen=True):
    """One path, before and after. None is no file."""

    path: str
    old: Version | None
    new: Version | None
    shared: bool = False  # it cannot be told which of several agents made it
    conflicted: bool = False
    note: str = ""


class DiffLine(NamedTuple):
    sign: str  # "+", "-", " ", or "@" for the head of a hunk
    # Lines of each side that come before this one.
    old: int
    new: int
    text: str
    ends_file_bare: bool = False  # the file ends here, with no newline


class FileDiff(Struct, frozen=True, kw_only=True):
    change: Change
    old_path: str | None = None  # of a file that was renamed
    hunks: bytes = b""  # as git printed them
    binary: bool = False
    added: int = 0
    removed: int = 0

    @property
    def path(self) -> str:
        return self.change.path

    @property
    def status(self) -> Status:
        if self.change.conflicted:
            return "conflicted"
        if self.old_path:
            return "renamed"
        if self.change.old is None:
            return "added"
        return "modified" if self.change.new else "deleted"

    def lines(self) -> list[DiffLine]:
        lines: list[DiffLine] = []
        old = new = 0
        for raw in self.hunks.decode(errors="replace").split("\n")[:-1]:
            sign = raw[0]
            if sign == "\\":
                lines[-1] = lines[-1]._replace(ends_file_bare=True)
            elif sign == "@":
                hunk = next(hunks_in(raw.encode()))
                old, new = hunk.old.start, hunk.new.start
                lines.append(DiffLine(sign, old, new, hunk.heading))
            else:
                lines.append(DiffLine(sign, old, new, raw[1:]))
                old += sign != "+"
                new += sign != "-"
        return lines


class Hunk(NamedTuple):
    # Lines counted from 0.
    old: range
    new: range
    heading: str = ""


def hunks_in(patch: bytes) -> Iterator[Hunk]:
    for match in HUNK_HEADER.finditer(patch):
        old, new = _span(match[1], match[2]), _span(match[3], match[4])
        yield Hunk(old, new, match[5].decode(errors="replace"))


def _span(start: bytes, length: bytes | None) -> range:
    count = 1 if length is None else int(length)
    first = int(start) - bool(count)  # an empty side names the line before it
    return range(first, first + count)


class Picked(Struct, frozen=True):
    """Some of a file's changed lines, counted from 0: removed ones by `old`, added by `new`."""

    old: frozenset[int] = frozenset()
    new: frozenset[int] = frozenset()


def tree_order(path: str) -> tuple[tuple[bool, str], ...]:
    """Sorts paths as a file tree lists them: folders first."""
    *folders, name = path.split("/")
    return (*((False, folder) for folder in folders), (True, name))
