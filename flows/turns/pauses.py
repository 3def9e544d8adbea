"""Keeping what the user has wipdeck do to the files out of the turns that are running."""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

from flows.turns.records import TURNS, Moment, Pause, Turn, tell_readers
from state.errors import WipdeckError
from state.files import locked
from state.git.checkout import Checkout, joined
from state.git.snapshots import take_snapshot


@contextmanager
def by_the_user(checkout: Checkout, paths: Iterable[str]) -> Iterator[None]:
    """Meanwhile, a turn owns of these files only what its session records."""
    start = None
    if _running_after(checkout, time.time()):
        # Files that cannot be snapshotted must not stop the user, here or below.
        with suppress(WipdeckError), locked(checkout.path / "turns"):
            start = _now(checkout)
    yield
    if not start:
        return
    with suppress(WipdeckError), locked(checkout.path / "turns"):
        pause = Pause(start, _now(checkout), joined(list(paths)))
        for turn in _running_after(checkout, start.at):
            TURNS.update(turn.project, turn.key, pauses=(*turn.pauses, pause))
    tell_readers(checkout.project.key)


def _running_after(checkout: Checkout, moment: float) -> list[Turn]:
    turns = TURNS.all(checkout.project.key)
    return [each for each in turns if each.checkout == str(checkout.path) and each.until > moment]


def _now(checkout: Checkout) -> Moment:
    return Moment(tree=take_snapshot(checkout), at=time.time())
