"""Noting what panes do: their session ids, their turns, and when they call for the user."""

import time
from typing import Literal

from msgspec.structs import replace

from flows.attention import ALERTS
from flows.keeper.turn_duties import no_turn_runs, turn_begins, turn_ended
from flows.members import MEMBERS, SIGHTINGS, adapter_of
from state.records import transaction
from state.types.panes import Pane
from state.types.workspace import Alert, Member, Sighting

Reason = Literal["waiting", "finished", "failed", "exited"]


def observe(pane: Pane) -> bool:
    """Deal with whatever is new about the pane. Returns whether any record changed."""
    now = Sighting(
        pane.pid,
        pane.state,
        pane.detail,
        pane.session_id,
        pane.turns_started,
        pane.turns_finished,
        pane.directory,
    )
    before = SIGHTINGS.get(pane.project, pane.id)
    member = MEMBERS.get(pane.project, pane.id) if now != before else None
    if member is None:
        return False
    if before is None or before.pid != pane.pid:
        before = Sighting(pane.pid)
    member = note_session(member, pane)
    if member.harness:
        _note_turns(member, pane, before)
    with transaction():
        _note_alert(member, pane, before)
        SIGHTINGS.put(pane.project, pane.id, now)
    return True


def note_session(member: Member, pane: Pane) -> Member:
    """Record the conversation that the pane holds, which changes when the user clears it."""
    adapter = adapter_of(member)
    session_id = (adapter and adapter.session_id(pane, member.store_env)) or member.session_id
    has_talked = pane.state == "working" or pane.turns_started > _turns_seen(pane)
    if member.session_id in (None, session_id):
        has_talked |= member.has_talked
    talked_in = member.talked_in
    if has_talked and session_id and session_id not in talked_in:
        talked_in += (session_id,)
    noted = {"session_id": session_id, "has_talked": has_talked, "talked_in": talked_in}
    if replace(member, **noted) == member:
        return member
    return MEMBERS.update(member.project, member.id, **noted) or member


def _note_turns(member: Member, pane: Pane, before: Sighting) -> None:
    """A turn that the prompt hook or a delivery has already opened is not opened again."""
    began = pane.turns_started > before.turns_started
    runs_now = pane.turns_started > pane.turns_finished and pane.state != "exited"
    if began and not runs_now:
        turn_begins(member, late=True)
    if pane.turns_finished > before.turns_finished:
        turn_ended(member)
    elif pane.state == "exited":
        no_turn_runs(member)
    if began and runs_now:
        turn_begins(member, late=True)


def _turns_seen(pane: Pane) -> int:
    before = SIGHTINGS.get(pane.project, pane.id)
    return before.turns_started if before and before.pid == pane.pid else 0


def _note_alert(member: Member, pane: Pane, before: Sighting) -> None:
    standing = ALERTS.get(pane.project, pane.id)
    if reason := _news(member, pane, before):
        alert = Alert(
            pane=pane.id,
            project=pane.project,
            name=member.name,
            reason=reason,
            since=pane.state_since or time.time(),
            detail=pane.detail,
        )
        ALERTS.put(pane.project, pane.id, alert)
    elif standing and pane.state != ("idle" if standing.reason == "finished" else standing.reason):
        ALERTS.delete(pane.project, pane.id)


def _news(member: Member, pane: Pane, before: Sighting) -> Reason | None:
    turn_ended = pane.turns_finished > before.turns_finished
    if pane.state == "idle":
        return "finished" if turn_ended else None
    if pane.state == before.state and pane.detail == before.detail and not turn_ended:
        return None
    if pane.state == "exited":
        return "exited" if member.harness or pane.exit_code else None
    if pane.state in ("waiting", "failed"):
        return pane.state
    return None
