"""What differs between HEAD, the index and the files."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec import Struct

from state.git.checkout import Checkout, fields
from state.types.diff import Version


class PathStatus(Struct, frozen=True):
    path: str
    head: Version | None = None
    index: Version | None = None
    edited: bool = True  # the file may differ from the index
    missing: bool = False
    conflicted: bool = False
    busy_submodule: bool = False  # it has uncommitted changes of its own


class Survey(NamedTuple):
    head: str | None  # the commit that the statuses were taken against
    statuses: dict[str, PathStatus]


def read_status(checkout: Checkout, paths: Sequence[str] = ()) -> dict[str, PathStatus]:
    """Every path that differs somewhere, or those at and below `paths`."""
    return survey(checkout, paths).statuses


def survey(checkout: Checkout, paths: Sequence[str] = ()) -> Survey:
    options = ("--porcelain=v2", "-z", "--untracked-files=all", "--no-renames", "--no-ahead-behind")
    head = None
    found: dict[str, PathStatus] = {}
    for record in fields(checkout.read("status", "--branch", *options, "--", *paths)):
        if record.startswith("# branch.oid ") and not record.endswith("(initial)"):
            head = record.split()[-1]
        elif record[0] in "1u":
            status = _tracked(record) if record[0] == "1" else _unmerged(record)
            found[status.path] = status
        elif record[0] == "?":
            path = record[2:].removesuffix("/")
            # After `git rm --cached`, a path is listed twice.
            found[path] = PathStatus(path, found[path].head if path in found else None)
    return Survey(head, found)


def version(mode: str, object_id: str) -> Version | None:
    return Version(mode, object_id) if int(mode) else None


def _tracked(record: str) -> PathStatus:
    _, letters, submodule, head_mode, index_mode, _, head_id, index_id, path = record.split(" ", 8)
    return PathStatus(
        path,
        version(head_mode, head_id),
        version(index_mode, index_id),
        edited=letters[1] != ".",
        missing=letters[1] == "D",
        busy_submodule=submodule[2:] != "..",
    )


def _unmerged(record: str) -> PathStatus:
    """Our side stands for both HEAD and the index."""
    parts = record.split(" ", 10)
    ours = version(parts[4], parts[8])
    return PathStatus(parts[10], ours, ours, missing=not int(parts[6]), conflicted=True)
