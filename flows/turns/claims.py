"""What a session's own records say that it edited in a turn."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from flows.members import MEMBERS, store_of
from flows.turns.records import Turn
from state.errors import WipdeckError
from state.types.diff import parse_patch
from state.types.sessions import Entry

# Stores round their times.
CLOCK_SLACK_SECONDS = 0.01


@dataclass
class Claim:
    """The lines that were written to and taken from one file, without their outer blanks."""

    lines: set[tuple[str, str]] = field(default_factory=set)
    whole: bool = False  # an edit's record has no lines, so it may have changed any
    anew: bool = False  # a record of a file that was written anew does not say what it replaced

    def covers(self, removed: Sequence[bytes], added: Sequence[bytes]) -> bool:
        sides = (("+", added), ("-", () if self.anew and added else removed))
        texts = {(sign, e.decode(errors="replace").strip()) for sign, side in sides for e in side}
        telling = {each for each in texts if each[1]} or {("+" if added else "-", "")}
        return self.whole or telling <= self.lines


def claims_of(turn: Turn) -> dict[str, Claim]:
    """By path in the checkout. Subagents' edits count."""
    claims: dict[str, Claim] = {}
    for entry in _edits(turn):
        files = parse_patch(entry.diff)
        for edited in entry.edited:
            path = os.path.relpath(
                os.path.realpath(os.path.join(turn.checkout, edited)), turn.checkout
            )
            claim = claims.setdefault(path, Claim())
            own = [file for file in files if f"/{edited}".endswith(f"/{file.path.lstrip('/')}")]
            claim.whole |= not own
            claim.anew |= any(file.hunks.startswith(b"@@ -0,0 ") for file in own)
            claim.lines |= {(line.sign, line.text.strip()) for file in own for line in file.lines()}
    return claims


def _edits(turn: Turn) -> Iterator[Entry]:
    member = MEMBERS.get(turn.project, turn.pane)
    if member is None:
        return
    since, until = turn.since - CLOCK_SLACK_SECONDS, turn.until + CLOCK_SLACK_SECONDS
    sessions = list(dict.fromkeys(filter(None, [*turn.sessions, member.session_id])))
    with suppress(WipdeckError):  # without records, what overlaps is shared
        store = store_of(member)
        for session in sessions:
            if store and (transcript := store.transcript(session)):
                sessions += [child for child in store.children(session) if child not in sessions]
                yield from (e for e in transcript.entries if e.edited and since <= e.at <= until)
