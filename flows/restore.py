"""Bringing panes back after a reboot or a host crash, each in the conversation that it held."""

import os
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from flows.delivery import MESSAGES, open_messages
from flows.hosting import announcing, connect
from flows.launch import plan_launch
from flows.members import MEMBERS, SIGHTINGS, transcript_of
from flows.panes import changing_panes, end_survivor, seat_of, seats
from harness.host.protocol import Close
from state.errors import Refused, WipdeckError
from state.records import transaction
from state.types.project import Project
from state.types.workspace import Member, Seat


class ConversationLost(Refused):
    """The pane can only start afresh."""


class Restored(NamedTuple):
    seats: list[Seat]
    problems: dict[str, str]  # by id, why a pane stays down


def restore_panes(project: Project) -> Restored:
    """Restore every lost harness and shell. Any other command runs again only when asked."""
    restored = Restored([], {})
    with changing_panes(project):
        for member in [seat.member for seat in seats(project) if seat.pane is None]:
            try:
                if member.harness is None and member.arguments:
                    raise Refused(
                        f"{member.name} ran a command; restore it by name to run it again"
                    )
                restored.seats.append(_start_again(project, member, fresh=False))
            except WipdeckError as error:
                restored.problems[member.id] = str(error)
    return restored


def restart_pane(project: Project, member: Member, *, fresh: bool = False) -> Seat:
    """Start a lost or exited pane again; with `fresh`, in a new conversation."""
    with changing_panes(project):
        if seat_of(member).state != "exited":
            raise Refused(f"{member.name} is still running")
        return _start_again(project, member, fresh=fresh)


def _start_again(project: Project, member: Member, *, fresh: bool) -> Seat:
    if not Path(member.directory).is_dir():
        raise Refused(f"{member.name} cannot be restored: {member.directory} is gone")
    if member.harness and (fresh or transcript_of(member) is None):
        if member.has_talked and not fresh:
            raise ConversationLost(
                f"{member.name} cannot be restored: its conversation is not in the store of "
                f"{member.harness}; restore it with --fresh to start a new one"
            )
        member = replace(member, session_id=None, has_talked=False)
    return _start(project, member)


def replace_program(project: Project, member: Member) -> Seat:
    """End the pane's program, and start it as the member now describes it."""
    with changing_panes(project):
        return _start(project, member)


def _start(project: Project, member: Member) -> Seat:
    if seat_of(member).pane is None:
        end_survivor(member)  # or two programs would write one conversation
    member, spawn = plan_launch(project, member)
    seen = SIGHTINGS.get(project.key, member.id)
    if member.is_shell and seen and os.path.isdir(seen.directory):
        spawn = replace(spawn, directory=seen.directory)
    with connect() as host, announcing(project.key):
        _hold_back_messages(member)
        if seat_of(member).pane:
            host.call(Close(member.id))
        with transaction():
            if (current := MEMBERS.get(project.key, member.id)) and current.closed:
                raise Refused(f"{member.name} was closed")
            MEMBERS.put(project.key, member.id, member)
        pane = host.call(spawn)
    return Seat(member, pane)


@transaction()  # the keeper may be about to type one
def _hold_back_messages(member: Member) -> None:
    """What was queued before the pane went down may be out of date, so it waits for a key."""
    for message in open_messages(member.project, member.id):
        if message.status == "held":
            MESSAGES.update(
                message.project,
                message.id,
                status="unconfirmed",
                needs_user=True,
                note="was not yet sent when its pane went down",
            )
