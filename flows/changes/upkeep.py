"""Keeping the snapshots' disk use within bounds."""

import re
import time
from collections.abc import Iterator

from msgspec import Struct

from flows.changes.discarding import DISCARDS
from flows.changes.marks import LOOKS
from flows.comments import COMMENTS
from flows.members import MEMBERS
from flows.runs.journal import STEPS, runs_of
from flows.turns.attribution import Attribution
from flows.turns.records import TURNS, Turn
from state.config import load
from state.files import locked
from state.git.checkout import Checkout
from state.git.objects import sweep
from state.git.snapshots import read_working
from state.records import Table
from state.types.runs import RunRecord

DAY_SECONDS = 86400
TIDY_EVERY_SECONDS = 600
# Objects this new may be in use by a read that has not finished.
SPARED_SECONDS = 600

_OBJECT_ID = re.compile(rb'"([0-9a-f]{40}|[0-9a-f]{64})"')


class Snapshots(Struct, frozen=True, forbid_unknown_fields=True):
    days: float = 14
    megabytes: float = 512


class Settings(Struct, frozen=True):
    snapshots: Snapshots = Snapshots()


class Tidied(Struct, frozen=True):
    at: float


_TIDIED = Table("tidied", Tidied)


def tidy_if_due(checkout: Checkout) -> None:
    last = _TIDIED.get(checkout.project.key, "")
    if last is None or abs(time.time() - last.at) > TIDY_EVERY_SECONDS:
        _TIDIED.put(checkout.project.key, "", Tidied(time.time()))
        if last:
            tidy(checkout)


def tidy(checkout: Checkout, spared_seconds: float = SPARED_SECONDS) -> None:
    """Forget the old turns of closed panes, then the oldest of any until the store is small."""
    key, limits = checkout.project.key, load(checkout.project, Settings).snapshots
    runs = [each for each in runs_of(key) if not each.is_over]
    # A step under way has not yet recorded the trees that it works with.
    busy = (time.time() - each.since for each in runs if each.status == "running")
    spared_seconds = max([spared_seconds, *busy])
    oldest = min((each.created_at for each in runs), default=time.time())
    with locked(checkout.store):
        turns = TURNS.all(key)
        open_panes = {each.id for each in MEMBERS.all(key) if not each.closed}
        # An open pane's newest turn stays: the next one takes its number from it.
        newest = {each.pane: each for each in turns if each.pane in open_panes}
        spare = [each for each in turns if each is not newest.get(each.pane)]
        expiry = time.time() - limits.days * DAY_SECONDS
        going = [t for t in spare if t.pane not in open_panes and t.moments[-1].at < expiry]
        while True:
            _forget(checkout, going)
            spare = [each for each in spare if each not in going]
            size = sweep(checkout, [*_wanted(checkout), *_seen_by(runs)], spared_seconds, oldest)
            if size <= limits.megabytes * 2**20 or not spare:
                return
            going = spare[: len(spare) // 3 + 1]


def _forget(checkout: Checkout, turns: list[Turn]) -> None:
    """Turns that ran beside these are worked out first, while that is still possible."""
    attribution = Attribution(checkout, lambda: read_working(checkout))
    for other in attribution.turns:
        if other.end and other not in turns and any(map(other.overlaps, turns)):
            attribution.settle(other)
    still_open = [each for each in attribution.turns if not each.end and each not in turns]
    for turn in turns:
        if not any(map(turn.overlaps, still_open)):
            TURNS.delete(turn.project, turn.key)


def _wanted(checkout: Checkout) -> Iterator[str]:
    key = checkout.project.key
    for turn in TURNS.all(key):
        yield from (moment.tree for moment in turn.cuts if moment.tree)
        yield from (turn.outcome.old, turn.outcome.new) if turn.outcome else ()
    yield from (look.tree for look in LOOKS.all(key))
    yield from (comment.version.id for comment in COMMENTS.all(key) if comment.version)
    for lost in (each for discard in DISCARDS.all(key) for each in discard.files):
        versions = (lost.before, lost.after, lost.copy and lost.copy.version)
        yield from (each.id for each in versions if each)


def _seen_by(runs: list[RunRecord]) -> Iterator[str]:
    """A run that can carry on needs every tree and commit that its steps have given."""
    for step in (each for run in runs for each in STEPS.all(run.id)):
        yield from (found.decode() for found in _OBJECT_ID.findall(bytes(step.result)))
