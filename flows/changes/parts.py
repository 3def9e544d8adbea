"""From the lines that the user chose to the change that they stand for."""

from collections.abc import Iterable
from itertools import groupby

from state.errors import Refused
from state.git.checkout import Checkout
from state.git.merging import Overlap, edits, is_text, touches, with_picked
from state.types.diff import Change, DiffLine, Part, Review, Version


class Stale(Refused):
    def __init__(self, path: str) -> None:
        super().__init__(f"those lines of {path} have changed since; look at them again")


def meaningful(parts: Iterable[Part]) -> list[Part]:
    chosen = [p for p in parts if p.lines is None or any(line.sign in "+-" for line in p.lines)]
    if not chosen:
        raise Refused("no changed line is chosen")
    return chosen


def paths_of(parts: Iterable[Part]) -> set[str]:
    return {path for part in parts for path in (part.file.path, part.file.old_path) if path}


def deltas(checkout: Checkout, part: Part, *, backwards: bool) -> list[Change]:
    """By path, from the version without the part to the one with it, or the other way."""
    file, picked = part.file, part.picked
    old, new = file.change.old, file.change.new
    if picked and is_text(checkout, *filter(None, (old, new))):
        made = with_picked(checkout, file, picked, backwards=backwards)
        if backwards:
            return [Change(file.path, new, made)]
        new = made
    steps = [Change(file.path, old, new)]
    if file.old_path:
        steps = [Change(file.old_path, old, None), Change(file.path, None, new)]
    return [Change(each.path, each.new, each.old) for each in steps] if backwards else steps


def check_unchanged(checkout: Checkout, review: Review, part: Part, now: Version | None) -> None:
    """Raise Overlap unless the part's lines are in `now` as they were drawn.

    A scope that shows the files as they are also vouches for the unchanged lines around.
    """
    drawn = part.file.change.new
    if now == drawn:
        return
    if not is_text(checkout, drawn, now):
        raise Overlap
    signs = "+-" if review.scope.kind in ("pane", "turn", "task") else "+- "
    runs = groupby(part.lines or part.file.lines(), lambda line: line.sign in signs)
    spans = [_span(list(run), widen=" " in signs) for counts, run in runs if counts]
    if any(touches(span, hunk.old) for hunk in edits(checkout, drawn, now) for span in spans):
        raise Overlap


def _span(lines: list[DiffLine], widen: bool) -> range:
    """Widened, it also catches lines that were added right beside a changed one."""
    first, last = lines[0], lines[-1]
    start = first.new - (widen and first.sign != " ")
    return range(start, last.new + (last.sign != "-") + (widen and last.sign != " "))
