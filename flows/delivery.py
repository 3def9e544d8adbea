"""The queue of messages for panes. Only the keeper types them; everyone else asks here."""

import os
import time
from collections.abc import Callable
from typing import Any

from msgspec.structs import replace

from flows.hosting import announcing, connect
from state.errors import NeedsUser, Refused, WipdeckError
from state.records import Table, transaction
from state.types.workspace import Member, Message

MESSAGES = Table("message", Message)

MAX_MESSAGE_CHARACTERS = 2_000_000
MAX_QUEUED_PER_PANE = 100
# A hold that lasts no longer than this is only the harness redrawing.
PASSING_HOLD_S = 1.5
_WAYS_ON = "see `wipdeck message --help`"


def enqueue(
    member: Member,
    text: str,
    purpose: str = "prompt",
    details: dict[str, str] | None = None,
    *,
    send_now: bool = False,
) -> Message:
    """Queue `text` for the pane and return at once."""
    with announcing(member.project):
        return record(member, text, purpose, details, send_now=send_now)


def record(
    member: Member,
    text: str,
    purpose: str = "prompt",
    details: dict[str, str] | None = None,
    *,
    send_now: bool = False,
) -> Message:
    """As `enqueue`, for use inside a transaction, which the caller puts inside `announcing`."""
    check_prompt(text)
    if len(open_messages(member.project, member.id)) >= MAX_QUEUED_PER_PANE:
        raise WipdeckError(
            f"{member.name} already has {MAX_QUEUED_PER_PANE} messages waiting; cancel some"
        )
    message = Message(
        id=os.urandom(4).hex(),
        project=member.project,
        pane=member.id,
        text=text,
        created_at=time.time(),
        purpose=purpose,
        details=details or {},
        send_now=send_now,
    )
    return MESSAGES.put(member.project, message.id, message)


def check_prompt(text: str) -> None:
    if not text.strip():
        raise WipdeckError("the prompt is empty; give it some text")
    if len(text) > MAX_MESSAGE_CHARACTERS:
        raise WipdeckError(f"the prompt is over the limit of {MAX_MESSAGE_CHARACTERS:,} characters")


def open_messages(project_key: str | None, pane: str | None = None) -> list[Message]:
    messages = MESSAGES.all(project_key)
    return [each for each in messages if each.is_open and pane in (None, each.pane)]


def find_message(project_key: str, message_id: str) -> Message:
    if message := MESSAGES.get(project_key, message_id):
        return message
    raise WipdeckError(f"no message has the id {message_id!r}; see `wipdeck message list`")


def edit(message: Message, text: str) -> Message:
    check_prompt(text)
    return _decide(message, ("held", "unconfirmed"), text=text, edited=True)


def cancel(message: Message) -> Message:
    statuses = ("held", "unconfirmed", "delivered")
    return _decide(message, statuses, status="dropped", note="cancelled", needs_user=False)


def send_now(message: Message) -> Message:
    """Type it whatever the pane shows; for an unconfirmed message, type it again."""
    statuses = ("held", "unconfirmed")
    return _decide(message, statuses, status="held", send_now=True, note="", needs_user=False)


def confirm(message: Message) -> Message:
    """Take the user's word that it arrived."""
    if not message.typed_at:
        raise Refused("that message was never typed, so it cannot have arrived; send or cancel it")
    return _decide(message, ("unconfirmed",), status="delivered", note="", needs_user=False)


def asked_again(message: Message) -> Message:
    """Repeating a request is the key that one held back by a restore waits for."""
    if message.status == "unconfirmed" and not message.typed_at:
        again = replace(message, status="held", note="", needs_user=False)
        return MESSAGES.put(message.project, message.id, again)
    return message


def _decide(message: Message, statuses: tuple[str, ...], **changes: Any) -> Message:
    with connect(), announcing(message.project), transaction():  # a keeper must be running
        current = find_message(message.project, message.id)
        if current.status not in statuses:
            raise Refused(f"that message is {current.status}, not {' or '.join(statuses)}")
        return MESSAGES.update(message.project, message.id, **changes) or current


def wait_done(message: Message, timeout: float | None = None) -> Message:
    """Wait through the pane's work until the message has served its purpose."""
    return _wait(message, lambda each: each.needs_user, timeout)


def wait_sent(message: Message, timeout: float | None = None) -> Message:
    """As `wait_done`, but a pane that is busy counts as holding the message."""
    return _wait(message, lambda each: each.status == "held" and bool(each.note), timeout)


def _wait(message: Message, is_stuck: Callable[[Message], bool], timeout: float | None) -> Message:
    deadline = None if timeout is None else time.monotonic() + timeout
    give_up_at = None
    with connect() as host:
        host.follow()
        while (current := find_message(message.project, message.id)).status != "done":
            _raise_if_failed(current)
            now = time.monotonic()
            give_up_at = (give_up_at or now + PASSING_HOLD_S) if is_stuck(current) else None
            if give_up_at and now >= give_up_at:
                raise NeedsUser(f"message {current.id} waits: {current.note}; {_WAYS_ON}")
            if deadline and now >= deadline:
                raise Refused(f"timed out; message {current.id} is still {current.status}")
            host.next_event(min((at - now for at in (deadline, give_up_at) if at), default=None))
    return current


def _raise_if_failed(message: Message) -> None:
    if message.status == "dropped":
        raise Refused(message.note)
    if message.status == "unconfirmed":
        # It needs the user either way; only one that was seen to go in is no failure.
        error = NeedsUser if message.submitted else Refused
        raise error(f"message {message.id} {message.note}; {_WAYS_ON}")
