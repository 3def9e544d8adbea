"""What the user has reviewed, and what they last saw."""

import os
from collections.abc import Iterable

from msgspec import Struct

from state.git.checkout import Checkout
from state.git.snapshots import Working
from state.records import Table, transaction
from state.types.diff import FileDiff, Version


class Mark(Struct, frozen=True):
    """It is on a file's content, so staging and committing leave it alone."""

    checkout: str
    raw_path: bytes
    version: Version | None


class Look(Struct, frozen=True):
    checkout: str
    tree: str


MARKS = Table("reviewed", Mark)
LOOKS = Table("look", Look)


def reviewed_paths(checkout: Checkout, files: Iterable[FileDiff]) -> frozenset[str]:
    marks = MARKS.all(checkout.project.key)
    here = {(os.fsdecode(m.raw_path), m.version) for m in marks if m.checkout == str(checkout.path)}
    return frozenset(file.path for file in files if (file.path, file.change.new) in here)


def mark_reviewed(checkout: Checkout, files: Iterable[FileDiff], reviewed: bool = True) -> None:
    with transaction():
        for file in files:
            mark = Mark(str(checkout.path), os.fsencode(file.path), file.change.new)
            key = f"{mark.checkout}/{mark.raw_path.hex()}"
            if reviewed:
                MARKS.put(checkout.project.key, key, mark)
            else:
                MARKS.delete(checkout.project.key, key)


def last_look(checkout: Checkout) -> str | None:
    look = LOOKS.get(checkout.project.key, str(checkout.path))
    return look.tree if look else None


def note_look(working: Working) -> None:
    path = str(working.checkout.path)
    LOOKS.put(working.checkout.project.key, path, Look(path, working.snapshot()))
