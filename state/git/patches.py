"""Changes as diffs to read. Only plumbing runs, so no setting of the user's bends the output."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import PurePosixPath

from msgspec.structs import replace

from state.git.checkout import Checkout, fields
from state.git.objects import scratch_index
from state.git.snapshots import is_stand_in
from state.types.diff import (
    FILE_MODE,
    SUBMODULE_MODE,
    Change,
    FileDiff,
    Version,
    file_diff,
    tree_order,
)

CONTEXT = 3

_BLOBS = re.compile(rb"^index ([0-9a-f]+)\.\.([0-9a-f]+)", re.MULTILINE)
_OWN_TEXT = ("--no-ext-diff", "--no-textconv")

# By the ids of its two blobs, a file's hunks and whether it is binary.
Sections = Mapping[tuple[str, ...], tuple[bytes, bool]]


class Differ:
    """Keep one for as long as you can: it compares only what has changed since it last did."""

    def __init__(self, checkout: Checkout, *, ignore_whitespace: bool = False) -> None:
        self.checkout, self.ignore_whitespace = checkout, ignore_whitespace
        self._known: dict[tuple[Change, int], FileDiff] = {}
        self._renames: tuple[frozenset[Change], dict[str, str]] = (frozenset(), {})

    def diffs(
        self, changes: Iterable[Change], contexts: Mapping[str, int] | None = None
    ) -> list[FileDiff]:
        """In the order of a file tree. `contexts` gives some paths more unchanged lines."""
        by_path = {each.path: each for each in changes}
        renames = self.find_renames(by_path.values())
        for path, old_path in renames.items():
            gone, come = by_path.pop(old_path), by_path[path]
            by_path[path] = replace(come, old=gone.old, shared=come.shared or gone.shared)
        wanted = [
            (by_path[path], (contexts or {}).get(path, CONTEXT))
            for path in sorted(by_path, key=tree_order)
        ]
        known = {key: self._known[key] for key in wanted if key in self._known}
        missing = [key for key in wanted if key not in known]
        for context in {context for _, context in missing}:
            batch = [change for change, each in missing if each == context]
            known |= {(each.change, context): each for each in self._compare(batch, context)}
        self._known = known
        files = (known[key] for key in wanted)
        return [replace(f, old_path=renames[f.path]) if f.path in renames else f for f in files]

    def few_unstaged(self, changes: Sequence[Change]) -> list[FileDiff]:
        """As `diffs`, in one run of git rather than four if the files are tracked and at rest."""
        tracked = [c for c in changes if all(_blobs(c)) and not is_stand_in(self.checkout, c.new)]
        if paths := [each.path for each in tracked]:
            options = (*_OWN_TEXT, *self._patch_options(CONTEXT))
            sections = _sections(self.checkout.read("diff-files", *options, "--", *paths))
            found = (each for each in tracked if _blobs(each) in sections)
            self._known |= {(each, CONTEXT): self._file(each, sections) for each in found}
        return self.diffs(changes)

    def find_renames(self, changes: Iterable[Change]) -> dict[str, str]:
        """Old paths by new."""
        lone = frozenset(
            each for each in changes if not ((each.old and each.new) or each.conflicted)
        )
        if lone != self._renames[0]:
            old = {each.path: each.old for each in lone if each.old}
            new = {each.path: each.new for each in lone if each.new}
            options = ("-z", "--name-status", "--find-renames", "--diff-filter=R")
            found = fields(self._between(old, new, *options)) if old and new else []
            # A file that took a folder's name, or the reverse, cannot share a tree with it.
            folders = {str(parent) for path in old for parent in PurePosixPath(path).parents}
            renames = {
                path: old_path
                for old_path, path in zip(found[1::3], found[2::3], strict=True)
                if path not in folders
                and not any(str(p) in old for p in PurePosixPath(path).parents)
            }
            self._renames = (lone, renames)
        return self._renames[1]

    def _compare(self, changes: Sequence[Change], context: int) -> list[FileDiff]:
        """Modes are left out, so that each file is one section, which its blobs identify."""
        old = {each.path: _content(each.old) for each in changes if _content(each.old)}
        new = {each.path: _content(each.new) for each in changes if _content(each.new)}
        sections = _sections(self._between(old, new, *self._patch_options(context)))
        return [self._file(change, sections) for change in changes]

    def _patch_options(self, context: int) -> list[str]:
        options = ["--patch", f"--unified={context}", "--full-index", "--no-renames"]
        return options + ["--ignore-all-space"] * self.ignore_whitespace

    def _file(self, change: Change, sections: Sections) -> FileDiff:
        hunks, binary = sections.get(_blobs(change), (b"", False))
        sides = (_content(change.old), _content(change.new))
        unread = binary and any(is_stand_in(self.checkout, each) for each in sides)
        return replace(file_diff(change, hunks or _submodule(change)), binary=binary, unread=unread)

    def _between(
        self, old: Mapping[str, Version | None], new: Mapping[str, Version | None], *options: str
    ) -> bytes:
        with scratch_index(self.checkout) as index:
            index.put(old)
            tree = index.write_tree()
            index.clear()
            index.put(new)
            return index.read("diff-index", "--cached", *_OWN_TEXT, *options, tree)


def _sections(patch: bytes) -> Sections:
    sections = {}
    for section in patch.removesuffix(b"\n").split(b"\ndiff --git "):
        head, marker, hunks = section.partition(b"\n@@")
        if blobs := _BLOBS.search(head):
            key = tuple(each.decode() if each.strip(b"0") else "" for each in blobs.groups())
            sections[key] = (b"@@" + hunks + b"\n" if marker else b"", b"\nBinary " in head)
    return sections


def _blobs(change: Change) -> tuple[str, ...]:
    return tuple(each.id if each else "" for each in map(_content, (change.old, change.new)))


def _content(version: Version | None) -> Version | None:
    return Version(FILE_MODE, version.id) if version and version.mode != SUBMODULE_MODE else None


def _submodule(change: Change) -> bytes:
    lines = [
        f"{sign}Subproject commit {each.id}\n"
        for sign, each in (("-", change.old), ("+", change.new))
        if each and each.mode == SUBMODULE_MODE and change.old != change.new
    ]
    return "".join(["@@ -1 +1 @@\n", *lines]).encode() if lines else b""


def patch_text(file: FileDiff) -> str:
    """For people and models to read, not for `git apply`."""
    old = f"a/{file.old_path or file.path}" if file.change.old else "/dev/null"
    new = f"b/{file.path}" if file.change.new else "/dev/null"
    modes = [each.mode for each in (file.change.old, file.change.new) if each]
    notes = [f"mode {modes[0]} -> {modes[1]}\n"] if len(set(modes)) == 2 else []
    notes += ["binary file\n"] * file.binary
    head = "".join([f"--- {old}\n+++ {new}\n", *notes]).encode(errors="surrogateescape")
    return (head + file.hunks).decode(errors="backslashreplace")
