"""Taking each message through its life: held, typed, delivered, answered, done.

Every step is recorded before it is taken, and nothing is ever typed twice unless the user asks.
"""

import time
from typing import Any

from msgspec.structs import replace

from flows.delivery import MESSAGES
from flows.keeper.evidence import Evidence, Hold, find_evidence, why_hold
from flows.keeper.observer import note_session
from flows.keeper.turn_duties import no_turn_runs, turn_begins
from flows.members import MEMBERS, adapter_of, store_of
from flows.purposes import PURPOSES
from harness.adapter import InputBox
from harness.host.client import Host, HostDown
from harness.host.protocol import NotifyOnDraw, ReadScreen, TypePrompt
from state.errors import Refused, WipdeckError
from state.records import RecordsError, transaction
from state.types.panes import Pane, Screen
from state.types.workspace import Member, Message

# Some harnesses swallow an Enter that comes right after a paste, so it is pressed again.
ENTER_AGAIN_AFTER_S = (0.8, 2.0, 4.0)
UNCONFIRMED_AFTER_S = 10.0
# Stores trail the state that a harness reports by a moment, in both directions.
TURN_START_LAG_S = 2.0
STORE_LAG_S = 0.2
NO_REPLY_AFTER_S = 5.0
# No event says that a disk has room again, or that a config file was mended.
RETRY_AFTER_S = 3.0


class Courier:
    """One round over the open messages, oldest first."""

    def __init__(self, host: Host, panes: dict[str, Pane]) -> None:
        self._host = host
        self._panes = panes
        self._ahead: dict[str, Message] = {}  # per pane, the message that the rest queue behind
        self.changed: set[str] = set()
        self.look_again_in: float | None = None

    def advance(self, message: Message) -> None:
        try:
            message = self._advanced(message)
        finally:  # even if nothing could be recorded, no later message may overtake this one
            if message.is_open:
                self._ahead.setdefault(message.pane, message)

    def _advanced(self, message: Message) -> Message:
        member = MEMBERS.get(message.project, message.pane)
        try:
            while member and message.is_open:
                before, message = message.status, self._step(member, message)
                if message.status in (before, "held", "typed"):
                    break
        except (HostDown, RecordsError):
            raise
        except (WipdeckError, OSError) as error:
            return self._fail(message, error)
        return message

    def _step(self, member: Member, message: Message) -> Message:
        pane = self._panes.get(member.id)
        if message.status == "held":
            return self._type(member, message, pane)
        if message.status == "answered":
            return self._finish(member, message)
        if pane and (pane.pid != message.pid or pane.state == "exited"):
            pane = None  # the program that it was typed into is gone
        if pane and message.status == "typed" and pane.prompts == message.prompts:
            # The host never pasted it: a keeper was killed just after recording that step.
            return self._change(message, status="held")
        member = note_session(member, pane) if pane else member
        if message.status == "delivered":
            return self._await_reply(member, message, pane)
        return self._confirm(member, message, pane)

    def _type(self, member: Member, message: Message, pane: Pane | None) -> Message:
        if member.closed:
            return self._drop(message, f"{member.name} was closed before the message was sent")
        if pane is None or pane.state == "exited":
            return self._hold(message, Hold(f"{member.name} is not running", True))
        screen = self._host.call(ReadScreen(pane.id))
        is_forced = message.send_now and screen.pane.state != "starting"  # which would lose it
        if not is_forced and (hold := self._reason_to_hold(member, screen)):
            return self._hold(message, hold)
        text, details = message.text, message.details
        if (refresh := PURPOSES[message.purpose].refresh) and not message.edited:
            text, details = refresh(member, message)
        # Before the record says `typed`, since a snapshot can take a while.
        opens_turn = screen.pane.state in ("idle", "failed") and not _is_slash_command(message)
        if opens_turn:
            turn_begins(member)
        message = self._paste(member, message, screen, text, details)
        if opens_turn and message.status != "typed":
            no_turn_runs(member)
        return message

    def _paste(
        self, member: Member, message: Message, screen: Screen, text: str, details: dict[str, str]
    ) -> Message:
        pane = screen.pane
        typed = self._change(
            message,
            status="typed",
            text=text,
            details=details,
            note="",
            needs_user=False,
            typed_at=time.time(),
            session_id=member.session_id,
            pid=pane.pid,
            turns_started=pane.turns_started,
            prompts=pane.prompts,
            inputs=screen.inputs,
            enters=0,
            submitted=False,
        )
        if typed.status != "typed":
            return typed  # the user edited or cancelled it just now
        self._look_again(0.05)
        condition = None if message.send_now else screen.inputs
        if self._host.call(TypePrompt(pane.id, _keystrokes(member, typed), condition)):
            return typed
        return self._change(typed, status="held", typed_at=message.typed_at)

    def _reason_to_hold(self, member: Member, screen: Screen) -> Hold | None:
        box = _input_box(member, screen)
        hold = why_hold(screen.pane, box, self._ahead.get(member.id))
        if hold and hold.needs_user and screen.pane.state in ("idle", "failed"):
            self._host.call(NotifyOnDraw(member.id, screen.revision))
        return hold

    def _confirm(self, member: Member, message: Message, pane: Pane | None) -> Message:
        waited = _since(message.typed_at)
        began = message.submitted or bool(pane and pane.turns_started > message.turns_started)
        evidence = find_evidence(member, message)
        if evidence is None and self._arrived_without_proof(member, message, pane, began):
            return self._change(message, status="delivered", note="", needs_user=False)
        # Until its turn is seen to begin, the pane would pass for ready to take the next message.
        if evidence and (began or not pane or waited > TURN_START_LAG_S):
            changes = {"session_id": evidence.session_id, "note": "", "needs_user": False}
            return self._change(message, status="delivered", **changes)
        if member.closed:
            return self._drop(message, f"{member.name} was closed before the message arrived")
        if message.status == "unconfirmed":
            self._look_again_at_first(pane)
            return message
        if doubt := _doubt(member, message, pane, began):
            if not began:
                no_turn_runs(member)
            changes = {"note": doubt, "needs_user": True, "submitted": began}
            return self._change(message, status="unconfirmed", **changes)
        self._look_again(min(1.0, 0.05 + waited / 10))
        return message if began or evidence or not pane else self._enter_again(member, message)

    def _arrived_without_proof(
        self, member: Member, message: Message, pane: Pane | None, began: bool
    ) -> bool:
        if _is_slash_command(message):
            is_due = _since(message.typed_at) > TURN_START_LAG_S
            return began or (is_due and not (pane and self._box_now(member) == "filled"))
        if store_of(member) or PURPOSES[message.purpose].needs_proof:
            return False
        return began or bool(message.send_now and pane and pane.state == "unknown")

    def _box_now(self, member: Member) -> InputBox:
        return _input_box(member, self._host.call(ReadScreen(member.id)))

    def _enter_again(self, member: Member, message: Message) -> Message:
        due = ENTER_AGAIN_AFTER_S[message.enters :]
        if not due or _since(message.typed_at) < due[0]:
            return message
        if self._box_now(member) in ("filled", "unknown"):
            self._host.call(TypePrompt(member.id, "", message.inputs))
        return self._change(message, enters=message.enters + 1)

    def _await_reply(self, member: Member, message: Message, pane: Pane | None) -> Message:
        purpose = PURPOSES[message.purpose]
        if purpose.answered is None:
            return self._change(message, status="answered")
        evidence = find_evidence(member, message) or Evidence("", None, False)
        if pane and not evidence.is_over:
            if pane.state not in ("idle", "failed"):
                asks = pane.state == "waiting"
                note = f"{member.name} needs an answer first" if asks else ""
                return self._change(message, note=note, needs_user=asks)
            quiet_for = _since(pane.state_since, message.typed_at)
            has_ended = evidence.ending and not evidence.is_mid_turn
            if quiet_for < (STORE_LAG_S if has_ended else NO_REPLY_AFTER_S):
                self._look_again(STORE_LAG_S / 2)
                return message
        if evidence.ending and evidence.ending.kind == "assistant":
            changes = {"reply": evidence.ending.text, "note": "", "needs_user": False}
            return self._change(message, status="answered", **changes)
        cause = f": {evidence.ending.text}" if evidence.ending else ""
        return self._drop(message, f"{member.name} gave no reply{cause}{purpose.without_reply}")

    def _finish(self, member: Member, message: Message) -> Message:
        purpose = PURPOSES[message.purpose]
        step = purpose.answered or purpose.delivered
        note = step(member, message) if step else f"delivered to {member.name}"
        return self._change(message, status="done", note=note, needs_user=False, text="", reply="")

    def _fail(self, message: Message, error: Exception) -> Message:
        """The message stays open and is tried again, unless there is nothing left to send."""
        cause = str(error)
        if message.status == "held" and isinstance(error, Refused):
            return self._drop(message, cause)
        self._look_again(RETRY_AFTER_S)
        status = "unconfirmed" if message.status == "typed" else message.status
        return self._change(message, status=status, note=cause, needs_user=True)

    def _hold(self, message: Message, hold: Hold) -> Message:
        return self._change(message, note=hold.reason, needs_user=hold.needs_user)

    def _drop(self, message: Message, note: str) -> Message:
        return self._change(message, status="dropped", note=note, needs_user=False)

    def _change(self, message: Message, **changes: Any) -> Message:
        """Record the change, unless the user has decided something else meanwhile."""
        changed = replace(message, **changes)
        if changed == message:
            return message
        with transaction():
            current = MESSAGES.get(message.project, message.id)
            if current != message:
                return current or replace(message, status="dropped")
            self.changed.add(message.project)
            return MESSAGES.put(message.project, message.id, changed)

    def _look_again(self, seconds: float) -> None:
        self.look_again_in = min(seconds, self.look_again_in or seconds)

    def _look_again_at_first(self, pane: Pane | None) -> None:
        """The user may have pressed Enter on it, and the store trails the pane."""
        if pane and _since(pane.state_since) < TURN_START_LAG_S:
            self._look_again(STORE_LAG_S)


def _since(*moments: float) -> float:
    """Seconds since the latest. One in the future, before the clock was set back, is long past."""
    return min(abs(time.time() - moment) for moment in moments)


def _keystrokes(member: Member, message: Message) -> str:
    text = message.text.strip()
    if store_of(member) and not _is_slash_command(message):
        text = f"{text}\n\n{message.marker}"
    adapter = adapter_of(member)
    return adapter.prepare_prompt(text) if adapter else text


def _input_box(member: Member, screen: Screen) -> InputBox:
    adapter = adapter_of(member)
    return adapter.input_box(screen) if adapter else "unknown"


def _is_slash_command(message: Message) -> bool:
    """A harness's own command takes no marker, and may leave no trace in the store."""
    word = message.text.split()[0]
    is_one_line = "\n" not in message.text.strip()
    return message.purpose == "prompt" and is_one_line and word[0] == "/" and "/" not in word[1:]


def _doubt(member: Member, message: Message, pane: Pane | None, began: bool) -> str:
    """Why the user must now say what became of the message, or nothing while there is hope."""
    if pane is None:
        return f"was typed, but {member.name} went down before it was seen to arrive"
    if not store_of(member) and (began or pane.state == "unknown"):
        return f"was typed, but {member.name} has no store to find it in: confirm that it arrived"
    if pane.state in ("working", "waiting"):
        return ""
    if _since(message.typed_at, pane.state_since) < UNCONFIRMED_AFTER_S:
        return ""
    if began:
        return f"was typed, but is not in the store of {member.name}"
    return f"was typed into {member.name}, but not submitted"
