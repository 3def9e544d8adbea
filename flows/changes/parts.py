"""From the lines that the user chose to the change that they stand for."""

from collections.abc import Iterable, Sequence
from itertools import count, groupby

from state.errors import Refused
from state.git.checkout import Checkout
from state.git.merging import Overlap, carry, edits, is_text, lines_of, touches, with_picked
from state.git.patches import Differ
from state.types.diff import Change, DiffLine, Hunk, Part, Picked, Review, Version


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


def applied(
    checkout: Checkout, part: Part, delta: Change, onto: Version | None, *, backwards: bool
) -> Version | None:
    """`onto`, with one of the part's deltas made in it.

    A turn or a branch goes on showing lines that were staged or discarded. Beside those, the
    part's lines are picked again from what is left to do, which alone tells their order.
    """
    old, new = part.file.change.old, part.file.change.new
    old, new = (new, old) if backwards else (old, new)
    if (
        onto in (old, delta.new)
        or delta.path != part.file.path
        or not (delta.new and is_text(checkout, old or new, new, onto))
        or not _meet(done := edits(checkout, old, onto), edits(checkout, old, new))
    ):
        return carry(checkout, delta.old, delta.new, onto)
    picked = Part(part.file, part.lines or tuple(part.file.lines())).picked or Picked()
    picked = Picked(picked.new, picked.old) if backwards else picked
    dropped, other = {n for h in done for n in h.old}, {n for h in done for n in h.new}
    kept = (n for n in range(len(lines_of(checkout, old))) if n not in dropped)
    places = zip(kept, (n for n in count() if n not in other), strict=False)
    gone = {place for number, place in places if number in picked.old}
    [rest] = Differ(checkout).diffs([Change(delta.path, onto, new)])
    replaced, wholly = set[int](), True
    for _, group in groupby(rest.lines(), lambda line: line.sign in "+-"):
        run = list(group)
        chosen = {line.new in picked.new for line in run if line.sign == "+"}
        if True in chosen and (undrawn := other & {e.old for e in run if e.sign == "-"}):
            replaced, wholly = replaced | undrawn, wholly and all(chosen)
    if replaced:  # text that was not drawn gives way only in the index, and only if it must
        try:
            return carry(checkout, delta.old, delta.new, onto)
        except Overlap:
            if backwards or not wholly:
                raise
    picked = Picked(frozenset(gone | replaced), picked.new)
    made = with_picked(checkout, rest, picked, backwards=False)
    is_new_mode = old and old.mode != delta.new.mode
    return Version(delta.new.mode, made.id) if made and is_new_mode else made


def _meet(ours: Sequence[Hunk], theirs: Sequence[Hunk]) -> bool:
    one, other = (
        {n for hunk in side for n in range(hunk.old.start, hunk.old.stop + 1)}
        for side in (ours, theirs)
    )
    return not one.isdisjoint(other)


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
