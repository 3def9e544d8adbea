"""Reading a pane and its store: may a message be typed, did it arrive, and what was the reply?"""

from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

from flows.members import transcript_of
from harness.adapter import InputBox
from state.types.panes import Pane
from state.types.sessions import Entry
from state.types.workspace import Member, Message


class Hold(NamedTuple):
    reason: str
    needs_user: bool


class Evidence(NamedTuple):
    """A message, as found in a store."""

    session_id: str
    ending: Entry | None  # the reply or error that its turn ends with so far
    is_over: bool  # whether a later prompt has followed
    is_mid_turn: bool = False  # by the store's own account, which may trail the pane's


def why_hold(pane: Pane, box: InputBox, ahead: Message | None) -> Hold | None:
    """Type only into an idle harness: never into a dialog, and never onto a draft."""
    # An unconfirmed message may still be sitting in the input box.
    if ahead and not (ahead.status == "unconfirmed" and box == "empty"):
        return Hold("an earlier message comes first", ahead.needs_user)
    if pane.state == "starting":
        return Hold("", False)
    if pane.state == "working":
        return Hold(f"{pane.name} is working", False)
    if pane.state == "waiting":
        return Hold(f"{pane.name} needs an answer first", True)
    if pane.state not in ("idle", "failed"):
        return Hold(f"{pane.name} does not say whether it is ready; send it now if it is", True)
    if box == "hidden":
        return Hold(f"{pane.name} has a menu or dialog open", True)
    if box == "filled" or (box == "unknown" and pane.draft):
        return Hold(f"{pane.name} has a draft in its input box", True)
    return None


def find_evidence(member: Member, message: Message) -> Evidence | None:
    """Look in the conversation that it was typed into, and in the one that the pane holds now."""
    for session_id in dict.fromkeys([message.session_id, member.session_id]):
        transcript = transcript_of(member, session_id) if session_id else None
        if transcript and (found := evidence_in(transcript.entries, message.marker)):
            session = transcript.session
            return found._replace(session_id=session.id, is_mid_turn=session.state == "working")
    return None


def evidence_in(entries: Sequence[Entry], marker: str) -> Evidence | None:
    for index in reversed(range(len(entries))):
        if entries[index].kind == "user" and marker in entries[index].text:
            later = [entry for entry in entries[index + 1 :] if entry.kind != "compaction"]
            turn = list(takewhile(lambda entry: entry.kind != "user", later))
            return Evidence("", _ending(turn), len(turn) < len(later))
    return None


def _ending(turn: list[Entry]) -> Entry | None:
    """What the model said before a tool call is commentary; only what follows the last counts."""
    if turn and turn[-1].kind == "error":
        return turn[-1]
    closing = list(takewhile(lambda entry: entry.kind == "assistant", reversed(turn)))
    text = "\n\n".join(entry.text.strip() for entry in reversed(closing)).strip()
    return Entry(kind="assistant", text=text) if text else None
