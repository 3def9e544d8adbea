"""Opening, driving and closing panes."""

import os
import time
from collections.abc import Iterable
from contextlib import AbstractContextManager, suppress
from pathlib import Path

from msgspec.structs import replace

from flows.delivery import MESSAGES, PASSING_HOLD_S, open_messages, record
from flows.hosting import announcing, connect, live_panes
from flows.members import MEMBERS, SIGHTINGS, open_members, project_of
from harness.host.client import Host, HostDown
from harness.host.protocol import Close, ListPanes, PaneChanged, ReadScreen, Rename, WriteRaw
from harness.process import PANE_VARIABLE
from state.errors import Refused, WipdeckError
from state.files import locked
from state.records import transaction
from state.types.panes import Pane, PaneState
from state.types.project import Project
from state.types.workspace import Kind, Member, Message, Seat

MAX_NAME_LENGTH = 60


def seats(project: Project, kind: Kind | None = None) -> list[Seat]:
    panes = {pane.id: pane for pane in live_panes()}
    return [Seat(member, panes.get(member.id)) for member in open_members(project, kind)]


def seat_of(member: Member) -> Seat:
    return Seat(member, next((pane for pane in live_panes() if pane.id == member.id), None))


def running_pane(member: Member) -> Pane:
    """Its program may have exited; a pane that the host has lost is an error."""
    if pane := seat_of(member).pane:
        return pane
    raise Refused(f"{member.name} is not running; `wipdeck pane restore` brings it back")


def open_command(
    project: Project, command: Iterable[str] = (), name: str | None = None, folder: str = ""
) -> Seat:
    """A pane that runs `command`, or the user's shell: in `folder` if that is there."""
    command = tuple(command)
    with choosing_names(project):
        name = name or free_name(project, Path(command[0]).name if command else "shell")
        member = new_member(project, name, "pane", arguments=command)
        if os.path.isdir(folder):
            member = replace(member, directory=folder)
        return open_pane(project, member)


def open_harness(
    project: Project,
    harness: str | None,
    name: str | None = None,
    model: str | None = None,
    prompt: str | None = None,
    arguments: Iterable[str] = (),
) -> Seat:
    """A harness in a pane of its own, outside the orchestrator's tree."""
    from flows.team.seating import seated

    with choosing_names(project):
        member = new_member(project, name or free_name(project, "agent"), "pane", tuple(arguments))
        member = seated(project, member, harness, model)
        name = name or free_name(project, member.harness or "")
        return open_pane(project, replace(member, name=name), prompt)


def new_member(project: Project, name: str, kind: Kind, arguments: tuple[str, ...] = ()) -> Member:
    check_name(project, name)
    return Member(
        id=f"p{os.urandom(3).hex()}",
        project=project.key,
        name=name,
        kind=kind,
        directory=str(project.checkout),
        created_at=time.time(),
        arguments=arguments,
    )


def check_name(project: Project, name: str) -> None:
    if not 0 < len(name) <= MAX_NAME_LENGTH or not name.isprintable() or name[0] == "-":
        raise WipdeckError(
            f"a name is 1 to {MAX_NAME_LENGTH} printable characters, and does not start with -"
        )
    if name != name.strip():
        raise WipdeckError(f"a name has no space at either end, as {name!r} has")
    if any(name in (member.name, member.id) for member in open_members(project)):
        raise WipdeckError(f"a pane named {name!r} is already open; close it or pick another name")


def free_name(project: Project, stem: str) -> str:
    taken = {member.name for member in open_members(project)}
    stem = stem[: MAX_NAME_LENGTH - 4]
    names = (stem, *(f"{stem}-{number}" for number in range(2, len(taken) + 2)))
    return next(name for name in names if name not in taken)


def choosing_names(project: Project) -> AbstractContextManager[None]:
    """Held until a pane has its name, so that two at once do not find the same one free."""
    return locked(project.root / "pane names")


def changing_panes(project: Project) -> AbstractContextManager[None]:
    """While held, no other process opens or restores a pane of the project."""
    return locked(project.root / "panes")


def open_pane(
    project: Project, member: Member, prompt: str | None = None, *, fork: bool = False
) -> Seat:
    """Record a new member and start its program. The prompt goes in once the harness is ready."""
    from flows.launch import first_message, plan_launch

    prompt = first_message(project, member, prompt)
    member, spawn = plan_launch(project, member, fork=fork)
    with changing_panes(project), connect() as host, announcing(project.key):
        with transaction():
            check_name(project, member.name)
            MEMBERS.put(project.key, member.id, member)
            message = None if prompt is None else record(member, prompt)
        try:
            pane = host.call(spawn)
        except WipdeckError:
            MEMBERS.delete(project.key, member.id)
            MESSAGES.delete(project.key, message.id if message else "")
            raise
    return Seat(member, pane)


def read_pane(member: Member, *, scrollback: bool = False) -> str:
    pane = running_pane(member)
    with connect() as host:
        return "\n".join(host.call(ReadScreen(pane.id, scrollback)).lines).rstrip()


def send_keys(member: Member, keys: bytes) -> None:
    pane = running_pane(member)
    with connect() as host:
        host.call(WriteRaw(pane.id, keys))


def wait_for_state(member: Member, states: Iterable[PaneState], timeout: float | None) -> Pane:
    """The pane, once it is in one of `states`. With a prompt about to go in, it is not yet idle."""
    wanted = set(states)
    deadline = None if timeout is None else time.monotonic() + timeout
    running_pane(member)
    with connect() as host:
        host.follow()
        stuck_at = None
        while True:
            # Read before the pane: once a prompt is settled, the turn that it began has been seen.
            coming = _coming_prompt(member)
            pane, now = _current(host, member), time.monotonic()
            is_held = coming and coming.needs_user and pane.state == "idle"
            stuck_at = (stuck_at or now + PASSING_HOLD_S) if is_held else None
            expecting = coming and not (stuck_at and now >= stuck_at)
            if pane.state in wanted and not (pane.state == "idle" and expecting):
                return pane
            if pane.state == "exited":
                raise Refused(f"{member.name} has exited with code {pane.exit_code}")
            if deadline and now >= deadline:
                raise Refused(f"timed out; {member.name} is {pane.state}")
            waits = [at - now for at in (deadline, stuck_at) if at and at > now]
            event = host.next_event(min(waits, default=None))
            passing = event.pane if isinstance(event, PaneChanged) else None
            if passing and passing.id == member.id and passing.state in wanted - {"idle"}:
                return passing


def _current(host: Host, member: Member) -> Pane:
    for pane in host.call(ListPanes()):
        if pane.id == member.id:
            return pane
    raise Refused(f"{member.name} was closed")


def _coming_prompt(member: Member) -> Message | None:
    """One that goes in by itself, else one that waits for the user."""
    messages = open_messages(member.project, member.id)
    coming = [message for message in messages if message.status in ("held", "typed")]
    return min(coming, key=lambda message: message.needs_user, default=None)


def rename_pane(member: Member, name: str) -> Member:
    with announcing(member.project), transaction():
        if name != member.name:
            check_name(project_of(member), name)
        MEMBERS.update(member.project, member.id, name=name)
    if seat_of(member).pane:
        with connect() as host:
            host.call(Rename(member.id, name))
    return replace(member, name=name)


def close_pane(member: Member) -> None:
    """End its program. Nothing else starts, and its conversation stays in the harness's store."""
    is_lost = seat_of(member).pane is None
    with announcing(member.project):
        MEMBERS.update(member.project, member.id, closed=True)
    with suppress(HostDown), Host.connect(None) as host:
        host.call(Close(member.id))
    if is_lost:
        end_survivor(member)
    if member.harness:
        from flows.turns import close_turn

        with suppress(WipdeckError):  # a checkout that cannot be read is no reason to stay open
            close_turn(member)


def end_survivor(member: Member) -> None:
    """End a lost pane's program, if it outlived its host. A shell's `nohup` jobs are meant to."""
    from harness.host.processes import end_stray_session

    seen = None if member.is_shell else SIGHTINGS.get(member.project, member.id)
    if seen and not end_stray_session(seen.pid, f"{PANE_VARIABLE}={member.id}"):
        raise Refused(
            f"{member.name} still runs outside its pane, and cannot be ended (process {seen.pid})"
        )


def stop_project(project: Project) -> list[Member]:
    from concurrent.futures import ThreadPoolExecutor

    members = open_members(project)
    with ThreadPoolExecutor(16) as pool:  # each program gets a while to end by itself
        list(pool.map(close_pane, members))
    return members
