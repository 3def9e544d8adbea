"""What code does about each kind of message. The keeper may run a step again after a crash."""

from collections.abc import Callable
from typing import NamedTuple

from flows.handoff import file_delivered, refresh_resume, write_handoff
from flows.progress import write_progress
from state.types.workspace import Member, Message

Step = Callable[[Member, Message], str]


class Purpose(NamedTuple):
    # Each step returns a line that says what came of it, or raises WipdeckError.
    delivered: Step | None = None
    answered: Step | None = None  # once the turn has ended, with `Message.reply`
    # The text and details as they should be at the moment of typing.
    refresh: Callable[[Member, Message], tuple[str, dict[str, str]]] | None = None
    # Whether, without a store, the user must confirm it; else a turn's start is enough.
    needs_proof: bool = False


PURPOSES = {
    "prompt": Purpose(),
    "complete": Purpose(answered=lambda member, m: write_handoff(member, m.reply, once=m.id)),
    "progress": Purpose(answered=lambda member, m: write_progress(member, m.reply, once=m.id)),
    "resume": Purpose(delivered=file_delivered, refresh=refresh_resume, needs_proof=True),
}
