"""What code does about each kind of message. The keeper may run a step again after a crash."""

from collections.abc import Callable
from typing import NamedTuple

from flows.handoff import file_delivered, refresh_resume, write_handoff
from flows.progress import write_progress
from flows.tasks.recording import STEP_PURPOSE, step_delivered, step_leaves
from state.types.workspace import Member, Message

REVIEW_PURPOSE = "review"

Step = Callable[[Member, Message], str]


class Purpose(NamedTuple):
    # One of these two. It returns a line that says what came of it, or raises WipdeckError.
    delivered: Step | None = None
    answered: Step | None = None  # once the turn has ended, with `Message.reply`
    # The text and details as they should be at the moment of typing.
    refresh: Callable[[Member, Message], tuple[str, dict[str, str]]] | None = None
    # Whether, without a store, the user must confirm it; else a turn's start is enough.
    needs_proof: bool = False
    # Added to the note of a turn that ends with no reply: what the user can do instead.
    without_reply: str = ""


PURPOSES = {
    "prompt": Purpose(),
    STEP_PURPOSE: Purpose(delivered=step_delivered, refresh=step_leaves),
    "complete": Purpose(
        answered=lambda member, m: write_handoff(
            member, m.reply, m.details.get("topic", ""), once=m.id
        ),
        without_reply="; `subtask complete --from-transcript` needs no model",
    ),
    "progress": Purpose(answered=lambda member, m: write_progress(member, m.reply, once=m.id)),
    REVIEW_PURPOSE: Purpose(answered=lambda member, _: f"{member.name} answered the findings"),
    "resume": Purpose(delivered=file_delivered, refresh=refresh_resume, needs_proof=True),
}
