"""Changes to files, and what the user has said about them."""

import os
import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from msgspec import Struct

Status = Literal["added", "modified", "deleted", "renamed", "conflicted"]

FILE_MODE, PROGRAM_MODE, LINK_MODE, SUBMODULE_MODE = "100644", "100755", "120000", "160000"

_SPAN = rb"(\d{1,9})(?:,(\d{1,9}))?"
HUNK_HEADER = re.compile(rb"^@@ -%b \+%b @@ ?(.*)$" % (_SPAN, _SPAN), re.MULTILINE)
_REPLACEMENT = re.compile(rb"(?<!-)(-+)(\++)")
_FILE_HEADER = re.compile(r"^--- .*\n\+\+\+ (.*)\n(?=@@)", re.MULTILINE)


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
    unread: bool = False  # no copy of it is kept, so it counts as binary
    added: int = 0
    removed: int = 0
    length: int = 0  # of `lines()`
    paired: int = 0  # added lines that stand beside a removed one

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
        for raw in self.hunks.decode(errors="backslashreplace").split("\n")[:-1]:
            sign = raw[:1] or " "
            if sign == "\\":
                lines[-1] = lines[-1]._replace(ends_file_bare=True)
            elif sign == "@":
                hunk = next(hunks_in(raw.encode()), Hunk(range(old, old), range(new, new)))
                old, new = hunk.old.start, hunk.new.start
                lines.append(DiffLine(sign, old, new, hunk.heading))
            else:
                # A patch from a store may have lost the blank before a line of context.
                sign, text = (sign, raw[1:]) if sign in "+- " else (" ", raw)
                lines.append(DiffLine(sign, old, new, text))
                old += sign != "+"
                new += sign != "-"
        return lines


def file_diff(change: Change, hunks: bytes) -> FileDiff:
    signs = b"".join([line[:1] or b" " for line in hunks.split(b"\n")[:-1]]).replace(b"\\", b"")
    return FileDiff(
        change=change,
        hunks=hunks,
        added=signs.count(b"+"),
        removed=signs.count(b"-"),
        length=len(signs),
        paired=sum(min(len(old), len(new)) for old, new in _REPLACEMENT.findall(signs)),
    )


def text_diff(name: str, old: str, new: str) -> FileDiff:
    """How two texts differ, for showing only."""
    from difflib import unified_diff

    before, after = (text.removesuffix("\n").split("\n") if text else [] for text in (old, new))
    return _outside_git(name, "\n".join(list(unified_diff(before, after, lineterm=""))[2:]))


def parse_patch(text: str) -> list[FileDiff]:
    """The files of a plain unified diff, for showing only."""
    _, *parts = _FILE_HEADER.split(text)
    return [_outside_git(*each) for each in zip(parts[::2], parts[1::2], strict=True)]


def _outside_git(name: str, hunks: str) -> FileDiff:
    unnamed = Version(FILE_MODE, "")
    body = hunks.removesuffix("\n") + "\n" if hunks else ""
    return file_diff(Change(name, unnamed, unnamed), body.encode(errors="replace"))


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


class Part(NamedTuple):
    """Some lines of a file's diff. None is the whole file."""

    file: FileDiff
    lines: tuple[DiffLine, ...] | None = None

    @property
    def picked(self) -> Picked | None:
        if self.lines is None:
            return None
        return Picked(
            frozenset(line.old for line in self.lines if line.sign == "-"),
            frozenset(line.new for line in self.lines if line.sign == "+"),
        )


def tree_order(path: str) -> tuple[tuple[int, str], ...]:
    """Sorts paths as a file tree lists them: folders first, but those like `.wip` last."""
    *folders, name = path.split("/")
    return (*((2 if folder.startswith(".") else 0, folder) for folder in folders), (1, name))


class Comment(Struct, frozen=True, kw_only=True):
    """A remark on lines of one version of a file, from which it is followed into others."""

    id: str
    checkout: str
    raw_path: bytes  # a file's name need not be text
    version: Version | None
    first: int  # counted from 0
    count: int  # 0 for a remark on the whole file
    on_removed: bool = False  # `version` is the file before the change
    code: str = ""  # the lines as the diff showed them
    text: str
    author: str = ""  # blank for the user
    severity: str = ""
    pane: str | None = None  # whose change it was made on, where that is known
    sent_to: str = ""

    @property
    def path(self) -> str:
        return os.fsdecode(self.raw_path)


class PlacedComment(NamedTuple):
    comment: Comment
    lines: range
    outdated: bool = False  # its lines have been rewritten since


ScopeKind = Literal[
    "unstaged", "staged", "uncommitted", "unseen", "branch", "commit", "task", "pane", "turn"
]


class Scope(Struct, frozen=True):
    """Which changes to show."""

    kind: ScopeKind = "unstaged"
    subject: str = ""  # a base branch, a revision, or the id of a task or pane
    turn: int = 0  # 0 is the newest
    checkout: str = ""  # blank for the user's own; a task or pane brings its own


class Review(Struct, frozen=True, kw_only=True):
    """A scope as it stands, with what the user has said about it."""

    scope: Scope
    checkout: str
    title: str
    note: str = ""
    files: tuple[FileDiff, ...] = ()
    pane: str | None = None  # that made all of it
    start: str | None = None  # the snapshot with which its first turn began
    comments: dict[str, tuple[PlacedComment, ...]] = {}
    unsent: int = 0  # in the whole project
    reviewed: frozenset[str] = frozenset()
    # Each path with staged changes, and whether it has no others.
    staged: dict[str, bool] = {}
    is_preview: bool = False  # only the first files, while the rest are read
