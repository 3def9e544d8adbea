"""Opening and closing turns. Both can be called any number of times, from any process."""

import math
import time
from collections.abc import Sequence

from msgspec.structs import replace

from flows.members import MEMBERS
from flows.turns.records import TURNS, Moment, Turn, tell_readers
from state.files import locked
from state.git.checkout import Checkout
from state.git.facts import checkout_at
from state.git.snapshots import Working, read_working
from state.types.workspace import Member

# A harness may say that it is working just before it runs its prompt hook.
HOOK_LAG_SECONDS = 3

# A turn mostly begins as the last one ended, and writing the tree is half of a snapshot's time.
_last_snapshots: dict[Checkout, tuple[Working, str]] = {}


def open_turn(member: Member, *, late: bool = False) -> None:
    """Call before the agent can act on a prompt; with `late`, once it is seen to be working."""
    checkout = checkout_at(member.directory) if member.harness else None
    if checkout is None:
        return
    # One snapshot at a time, so that their order in time is their order in the records.
    with locked(checkout.path / "turns"):
        turns = TURNS.all(member.project)
        own = [each for each in turns if each.pane == member.id]
        if own and not own[-1].end:
            if (
                own[-1].approximate
                and not late
                and time.time() < own[-1].start.at + HOOK_LAG_SECONDS
            ):
                TURNS.update(member.project, own[-1].key, earlier=None)
            return
        here = [each for each in turns if each.checkout == str(checkout.path)]
        now = _now(checkout, here)
        for turn in here:
            other = None if turn.end else MEMBERS.get(member.project, turn.pane)
            if other and other.closed:
                TURNS.update(member.project, turn.key, end=now)
        turn = Turn(
            project=member.project,
            pane=member.id,
            number=own[-1].number + 1 if own else 1,
            checkout=str(checkout.path),
            start=now,
            earlier=_last_known(checkout, member, here, now) if late else None,
        )
        TURNS.put(member.project, turn.key, _stamped(turn, member))
    tell_readers(member.project)


def close_turn(member: Member) -> None:
    checkout = checkout_at(member.directory) if member.harness else None
    if checkout is None:
        return
    with locked(checkout.path / "turns"):
        here = [each for each in TURNS.all(member.project) if each.checkout == str(checkout.path)]
        turn = next((each for each in here if each.pane == member.id and not each.end), None)
        if turn is None:
            return
        closed = replace(_stamped(turn, member), end=_now(checkout, here))
        TURNS.put(member.project, turn.key, closed)
    tell_readers(member.project)
    from flows.changes.upkeep import tidy_if_due  # which imports this package

    tidy_if_due(checkout)


def _now(checkout: Checkout, turns: Sequence[Turn]) -> Moment:
    working = read_working(checkout)
    before, tree = _last_snapshots.get(checkout, (None, None))
    # Only a tree that a turn still holds is safe from being swept.
    if working != before or all(tree != turn.moments[-1].tree for turn in turns):
        tree = working.snapshot()
        _last_snapshots[checkout] = working, tree
    latest = max((turn.moments[-1].at for turn in turns), default=0.0)
    return Moment(max(time.time(), math.nextafter(latest, math.inf)), tree)


def _last_known(checkout: Checkout, member: Member, turns: Sequence[Turn], now: Moment) -> Moment:
    if turns:
        return max((turn.moments[-1] for turn in turns), key=lambda each: each.at)
    tree = member.base_commit or checkout.resolve("HEAD")
    return Moment(min(member.created_at, now.at - 1), tree)


def _stamped(turn: Turn, member: Member) -> Turn:
    """A pane may get its session, or its task, in the course of a turn."""
    member = MEMBERS.get(member.project, member.id) or member
    sessions = tuple(dict.fromkeys(filter(None, [*turn.sessions, member.session_id])))
    return replace(turn, sessions=sessions, task=member.task or turn.task)
