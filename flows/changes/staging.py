"""Staging and unstaging by file, hunk and line. Only what was drawn reaches the index."""

from collections.abc import Iterable, Mapping

from flows.changes.parts import Stale, applied, check_unchanged, deltas, meaningful, paths_of
from state.errors import Refused
from state.files import locked
from state.git.checkout import Checkout, joined
from state.git.merging import Overlap, carry
from state.git.objects import index_info, is_stored, read_blob
from state.git.snapshots import current_versions, is_stand_in, staged_changes
from state.git.status import read_status
from state.types.diff import Change, Part, Review, Version


def stage(review: Review, parts: Iterable[Part]) -> None:
    if review.scope.kind == "commit":
        raise Refused("this is committed already")
    _move(review, meaningful(parts), backwards=False)


def unstage(review: Review, parts: Iterable[Part]) -> None:
    _move(review, meaningful(parts), backwards=True)


def _move(review: Review, parts: list[Part], *, backwards: bool) -> None:
    checkout = Checkout.at(review.checkout)
    with locked(checkout.path / "index"):
        index, files = current_versions(checkout, paths_of(parts))
        earlier = review.start and staged_changes(read_status(checkout))
        heads = index | {each.path: each.old for each in earlier or ()}
        wanted: dict[str, Version | None] = {}
        for part in parts:
            _check_conflict(part)
            path = part.file.path
            try:
                check_unchanged(checkout, review, part, (index if backwards else files)[path])
            except Overlap:
                raise Stale(path) from None
            for delta in deltas(checkout, part, backwards=backwards):
                try:
                    if backwards:
                        made = carry(checkout, delta.old, delta.new, index[delta.path])
                    elif delta.new == files[delta.path] and _is_all(review, delta, heads):
                        made = delta.new
                    else:
                        made = applied(checkout, part, delta, index[delta.path], backwards=False)
                except Overlap:
                    raise Refused(
                        f"the index has other text at those lines of {path}; "
                        "stage them from the unstaged changes"
                    ) from None
                if made != index[delta.path] or part.file.change.conflicted:
                    wanted[delta.path] = made
        if not wanted:
            raise Refused(f"that is {'unstaged' if backwards else 'staged'} already")
        write_index(checkout, wanted, files)


def _is_all(review: Review, delta: Change, heads: Mapping[str, Version | None]) -> bool:
    """Whether it holds all that is uncommitted in its file, and so replaces what is staged."""
    return delta.old == heads[delta.path] if review.start else review.scope.kind != "unseen"


def _check_conflict(part: Part) -> None:
    file = part.file
    if file.change.conflicted and b"\n+<<<<<<< " in file.hunks:
        raise Refused(f"{file.path} still has conflict markers; resolve them first")
    if file.change.conflicted and part.lines is not None:
        raise Refused(f"{file.path} is in conflict, and can only be staged whole")


def write_index(
    checkout: Checkout, wanted: Mapping[str, Version | None], files: Mapping[str, Version | None]
) -> None:
    """Git adds whole files itself, so that filters run and it need not read them again."""
    whole = [path for path, each in wanted.items() if each and each == files[path]]
    rest = {path: wanted[path] for path in wanted.keys() - set(whole)}
    for path, each in rest.items():
        if is_stand_in(checkout, each):
            raise Stale(path)
        if each and is_stored(checkout, each.id):
            blob = read_blob(checkout, each)
            checkout.change("hash-object", "-w", "--no-filters", "--stdin", stdin=blob)
    if rest:
        checkout.change("update-index", "-z", "--index-info", stdin=index_info(checkout, rest))
    if whole:
        checkout.change("update-index", "--add", "--replace", "-z", "--stdin", stdin=joined(whole))
