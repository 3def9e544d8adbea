"""Versions of a file, line by line: how they differ, and new ones made from parts of them."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from io import BytesIO
from itertools import groupby

from state.git.checkout import Checkout
from state.git.objects import read_blob, store_blob
from state.types.diff import (
    FILE_MODE,
    PROGRAM_MODE,
    DiffLine,
    FileDiff,
    Hunk,
    Picked,
    Version,
    hunks_in,
)

# Lines to replace, and what replaces them.
Splice = tuple[range, list[bytes]]


class Overlap(Exception):
    """Two changes touch the same lines."""


@lru_cache(maxsize=32)
def lines_of(checkout: Checkout, version: Version | None) -> list[bytes]:
    return BytesIO(read_blob(checkout, version)).readlines()


def is_text(checkout: Checkout, *versions: Version | None) -> bool:
    return all(
        each
        and each.mode in (FILE_MODE, PROGRAM_MODE)
        and not any(b"\0" in line for line in lines_of(checkout, each))
        for each in versions
    )


@lru_cache(maxsize=4096)
def edits(checkout: Checkout, old: Version | None, new: Version | None) -> tuple[Hunk, ...]:
    """The runs of lines that differ."""
    if not (old and new):
        sizes = (range(len(lines_of(checkout, each))) for each in (old, new))
        return (Hunk(next(sizes), next(sizes)),) if old or new else ()
    if old.id == new.id:
        return ()
    options = ("--no-color", "--no-ext-diff", "--no-textconv", "--text", "--no-relative")
    shape = ("--unified=0", "--inter-hunk-context=0", "--diff-algorithm=myers")
    return tuple(hunks_in(checkout.read("diff", *options, *shape, old.id, new.id, "--")))


def touches(one: range, other: range) -> bool:
    """Whether both replace one line, or it cannot be told which goes first."""
    if not one and not other:
        return one.start == other.start
    return one.start < other.stop and other.start < one.stop


def follow(lines: range, hunks: Iterable[Hunk]) -> tuple[range, bool]:
    """Where these lines are after the edits, and whether any of them was rewritten."""
    start, stop, rewritten = lines.start, lines.stop, False
    for old, new, _ in hunks:
        growth = len(new) - len(old)
        if touches(lines, old):
            rewritten = True
            if not growth:
                continue
            start = new.start if old.start <= lines.start else start
            stop = new.stop if old.stop >= lines.stop else stop + growth
        elif old.stop <= lines.start:
            start, stop = start + growth, stop + growth
    return range(start, stop), rewritten


def spliced(lines: Sequence[bytes], splices: Iterable[Splice]) -> bytes:
    """The splices must be in order."""
    made: list[bytes] = []
    done = 0
    for gone, come in splices:
        made += [*lines[done : gone.start], *come]
        done = gone.stop
    made += lines[done:]
    # A file's last line may lack its ending, and be last no longer.
    ending = b"\r\n" if any(line.endswith(b"\r\n") for line in made[:2]) else b"\n"
    return b"".join(
        [line if line.endswith(b"\n") else line + ending for line in made[:-1]] + made[-1:]
    )


def with_hunks(checkout: Checkout, old: Version, new: Version, hunks: Iterable[Hunk]) -> Version:
    """`old`, with only these of the edits that lead to `new`."""
    come = lines_of(checkout, new)
    splices = [(hunk.old, come[hunk.new.start : hunk.new.stop]) for hunk in hunks]
    return Version(old.mode, store_blob(checkout, spliced(lines_of(checkout, old), splices)))


def with_picked(
    checkout: Checkout, file: FileDiff, picked: Picked, *, backwards: bool
) -> Version | None:
    """The old version with the picked lines changed, or `backwards` the new with them undone."""
    base, other = file.change.old, file.change.new
    if backwards:
        base, other = other, base
    kept, offered = lines_of(checkout, base), lines_of(checkout, other)
    splices: list[Splice] = []
    for is_change, run in groupby(file.lines(), lambda line: line.sign in "+-"):
        if is_change:
            splices += _splices(list(run), picked, offered, backwards)
    content = spliced(kept, splices)
    mode = base.mode if base else other.mode if other else FILE_MODE
    return Version(mode, store_blob(checkout, content)) if content or other else None


def _splices(
    run: list[DiffLine], picked: Picked, offered: list[bytes], backwards: bool
) -> list[Splice]:
    """Each line that comes takes the place of one that goes; the rest follow the last of those."""
    gone = [line.old for line in run if line.sign == "-" and line.old in picked.old]
    come = [line.new for line in run if line.sign == "+" and line.new in picked.new]
    end = run[-1].old + (run[-1].sign == "-")
    if backwards:
        gone, come, end = come, gone, run[0].new
    texts = [offered[number] for number in come]
    end = gone[-1] + 1 if gone else end
    splices = [(range(at, at + 1), texts[index : index + 1]) for index, at in enumerate(gone)]
    return [*splices, (range(end, end), texts[len(gone) :])]


def carry(
    checkout: Checkout, old: Version | None, new: Version | None, onto: Version | None
) -> Version | None:
    """`onto`, changed as `old` was to make `new`. Unlike git's merge, neighbours do not clash."""
    if onto in (old, new):
        return new
    if old == new:
        return onto
    if not (old and new and onto):
        raise Overlap
    mode = onto.mode if old.mode == new.mode else new.mode
    if old.id in (new.id, onto.id):
        return Version(mode, new.id if old.id == onto.id else onto.id)
    if not is_text(checkout, old, new, onto):
        raise Overlap
    ours, theirs = (_as_splices(checkout, old, each) for each in (new, onto))
    merged: list[Splice] = []
    for splice in sorted(ours + theirs, key=lambda each: (each[0].start, each[0].stop)):
        if not merged or not touches(merged[-1][0], splice[0]):
            merged.append(splice)
        elif merged[-1] != splice:
            raise Overlap
    return Version(mode, store_blob(checkout, spliced(lines_of(checkout, old), merged)))


def _as_splices(checkout: Checkout, old: Version, new: Version) -> list[Splice]:
    come = lines_of(checkout, new)
    return [(hunk.old, come[hunk.new.start : hunk.new.stop]) for hunk in edits(checkout, old, new)]
