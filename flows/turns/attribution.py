"""Which of a checkout's changes are whose.

Every snapshot cuts time. What changed between two cuts belongs to the one turn that ran then.
Where several ran, each run of changed lines goes to the session that recorded it, or is shared.
"""

import time
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from itertools import pairwise
from typing import Literal

from msgspec.structs import replace

from flows.turns.claims import Claim, claims_of
from flows.turns.records import TURNS, Moment, Outcome, Turn
from state.git.checkout import Checkout, fields, joined
from state.git.merging import Overlap, carry, edits, is_text, lines_of, with_hunks
from state.git.snapshots import Working, make_tree, tree_changes, work_only
from state.types.diff import Change

# By then a harness has written all of a turn to its store.
SETTLED_SECONDS = 30

Verdict = Literal["own", "shared", "other"]


class Attribution:
    """One reading of a project's turns. `working` is called only if one of them is still open."""

    def __init__(self, checkout: Checkout, working: Callable[[], Working]) -> None:
        self._checkout, self._working, self._claims = checkout, cache(working), cache(claims_of)
        self.turns = TURNS.all(checkout.project.key)

    def combined(self, turns: Iterable[Turn]) -> list[Change]:
        """What these turns did, with what others did between them left out."""
        return self._compose(change for turn in turns for change in self.changes(turn))

    def changes(self, turn: Turn) -> list[Change]:
        if turn.outcome:
            shared = set(fields(turn.outcome.shared))
            kept = tree_changes(self._checkout, turn.outcome.old, turn.outcome.new)
            return [replace(each, shared=each.path in shared) for each in kept]
        company = [each for each in self.turns if each.overlaps(turn)]
        if company == [turn] and not (turn.approximate or turn.pauses):
            return self._between(turn.start, turn.end)
        changes = self._compose(self._steps(turn, company))
        if turn.until < time.time() - SETTLED_SECONDS:
            self._keep(turn, changes)
        return changes

    def settle(self, turn: Turn) -> None:
        if not turn.outcome:
            self._keep(turn, self.changes(turn))

    def _between(self, start: Moment, end: Moment | None) -> list[Change]:
        if end is None:
            return work_only(self._working().since(start.tree))
        return work_only(tree_changes(self._checkout, start.tree, end.tree))

    def _steps(self, turn: Turn, company: Sequence[Turn]) -> Iterable[Change]:
        moments = {m for each in company for m in each.cuts if turn.since <= m.at <= turn.until}
        cuts: list[Moment | None] = [*sorted(moments, key=lambda each: each.at)]
        for start, end in pairwise(cuts if turn.end else [*cuts, None]):
            assert start
            present = [each for each in company if each.since <= start.at < each.until]
            running = [each for each in present if each.start.at <= start.at]
            pauses = (each for each in turn.pauses if each.start.at <= start.at < each.end.at)
            users = {path for each in pauses for path in fields(each.paths)}
            for change in self._between(start, end):
                if change.path in users:
                    if part := self._part(turn, change, present, ()):
                        yield part
                elif running == present == [turn]:
                    yield change
                elif part := self._part(turn, change, present, running):
                    yield part

    def _part(
        self, turn: Turn, change: Change, present: Sequence[Turn], running: Sequence[Turn]
    ) -> Change | None:
        """`present` also has turns that may have begun, and own only what they recorded."""
        claims: dict[Turn, Claim] = {
            each: claim for each in present if (claim := self._claims(each).get(change.path))
        }

        def verdict(claimants: Iterable[Turn]) -> Verdict:
            owners = list(claimants) or running
            return "other" if turn not in owners else "own" if len(owners) == 1 else "shared"

        checkout, old, new = self._checkout, change.old, change.new
        by_line = claims and is_text(checkout, *filter(None, (old, new)))
        hunks = edits(checkout, old, new) if by_line else ()
        verdicts = [
            verdict(each for each, claim in claims.items() if claim.covers(removed, added))
            for hunk in hunks
            for removed in [lines_of(checkout, old)[hunk.old.start : hunk.old.stop]]
            for added in [lines_of(checkout, new)[hunk.new.start : hunk.new.stop]]
        ] or [verdict(claims)]
        if set(verdicts) == {"other"}:
            return None
        if old and new and "other" in verdicts:
            others = [hunk for hunk, each in zip(hunks, verdicts, strict=True) if each == "other"]
            old = with_hunks(checkout, old, new, others)
        return replace(change, old=old, shared="shared" in verdicts)

    def _compose(self, steps: Iterable[Change]) -> list[Change]:
        """Others' edits go into the old side, so that the new side is the file as it really was."""
        whole: dict[str, Change] = {}
        for step in steps:
            if so_far := whole.get(step.path):
                try:
                    old, mixed = carry(self._checkout, so_far.new, step.old, so_far.old), False
                except Overlap:
                    old, mixed = so_far.old, True
                step = replace(step, old=old, shared=step.shared or so_far.shared or mixed)
            whole[step.path] = step
        return [each for each in whole.values() if each.old != each.new]

    def _keep(self, turn: Turn, changes: Sequence[Change]) -> None:
        """So that it no longer depends on the stores, or on the other turns' snapshots."""
        outcome = Outcome(
            make_tree(self._checkout, {each.path: each.old for each in changes}),
            make_tree(self._checkout, {each.path: each.new for each in changes}),
            joined([each.path for each in changes if each.shared]),
        )
        TURNS.update(turn.project, turn.key, outcome=outcome)
