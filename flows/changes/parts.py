"""From the lines that the user chose to the change that they stand for."""

from collections.abc import Iterable, Sequence
from itertools import count, groupby

from state.errors import Refused
from state.git.checkout import Checkout
from state.git.merging import Overlap, carry, edits, is_text, touches, with_picked
from state.git.patches import Differ
from state.types.diff import Change, DiffLine, FileDiff, Hunk, Part, Picked, Review, Version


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
    change = part.file.change
    old, new = (change.new, change.old) if backwards else (change.old, change.new)
    is_plain = onto in (old, delta.new) or delta.path != change.path or not delta.new
    if is_plain or not _is_begun(checkout, old, new, onto):
        return carry(checkout, delta.old, delta.new, onto)
    picked, done = _picked(part, backwards), edits(checkout, old, onto)
    [rest] = Differ(checkout).diffs([Change(delta.path, onto, new)])
    replaced, wholly = _in_the_way(rest, picked.new, done)
    if replaced:  # text that was not drawn gives way only in the index, and only if it must
        try:
            return carry(checkout, delta.old, delta.new, onto)
        except Overlap:
            if backwards or not wholly:
                raise
    gone = _renumbered(picked.old, done) | replaced
    if not gone <= {line.old for line in rest.lines() if line.sign == "-"}:
        return carry(checkout, delta.old, delta.new, onto)  # `rest` took a line for its twin
    made = with_picked(checkout, rest, Picked(gone, picked.new), backwards=False)
    if made and old and delta.new and old.mode != delta.new.mode:
        return Version(delta.new.mode, made.id)
    return made


def _picked(part: Part, backwards: bool) -> Picked:
    """The lines that go and those that come, also of a whole file."""
    picked = Part(part.file, part.lines or tuple(part.file.lines())).picked or Picked()
    return Picked(picked.new, picked.old) if backwards else picked


def _is_begun(
    checkout: Checkout, old: Version | None, new: Version | None, onto: Version | None
) -> bool:
    """Whether `onto` is text that differs from `old` at or beside lines where `new` does."""
    return is_text(checkout, old or new, new, onto) and meet(
        edits(checkout, old, onto), edits(checkout, old, new)
    )


def _renumbered(lines: frozenset[int], done: Sequence[Hunk]) -> frozenset[int]:
    """Where these lines are after the edits, of those that are still there."""
    dropped, added = {n for h in done for n in h.old}, {n for h in done for n in h.new}
    before = (n for n in range(max(lines, default=0) + 1) if n not in dropped)
    after = (n for n in count() if n not in added)
    return frozenset(now for was, now in zip(before, after, strict=False) if was in lines)


def _in_the_way(
    rest: FileDiff, come: frozenset[int], done: Sequence[Hunk]
) -> tuple[set[int], bool]:
    """The lines that `done` added where those in `come` are to go.

    And whether all that `rest` puts in their place is in `come`.
    """
    added = {n for hunk in done for n in hunk.new}
    replaced, wholly = set[int](), True
    for _, group in groupby(rest.lines(), lambda line: line.sign in "+-"):
        run = list(group)
        chosen = [line.new in come for line in run if line.sign == "+"]
        if any(chosen) and (undrawn := added & {line.old for line in run if line.sign == "-"}):
            replaced, wholly = replaced | undrawn, wholly and all(chosen)
    return replaced, wholly


def meet(ours: Sequence[Hunk], theirs: Sequence[Hunk]) -> bool:
    """Whether two sets of edits to one version change the same lines, or neighbours."""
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
