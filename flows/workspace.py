"""Everything that the workspace shows of a project's panes, read in one go."""

import os
import select
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import TextIO

from flows.attention import ADVICE, standing_alerts
from flows.delivery import open_messages
from flows.hosting import live_panes
from flows.members import MEMBERS, open_members
from flows.proposals import PROPOSALS
from flows.team.calls import calls_of
from harness.host.client import Host, HostDown
from state.types.machines import MachineStatus
from state.types.panes import Pane
from state.types.project import Project
from state.types.workspace import Alert, Seat, Workspace


def snapshot(project: Project, panes: Iterable[Pane] | None = None) -> Workspace:
    """A caller that follows the host passes the panes that it knows."""
    by_id = {pane.id: pane for pane in (live_panes() if panes is None else panes)}
    return Workspace(
        seats=tuple(Seat(member, by_id.get(member.id)) for member in open_members(project)),
        messages=tuple(open_messages(project.key)),
        proposals=tuple(PROPOSALS.all(project.key)),
        calls=tuple(call for call in calls_of(project.key) if call.asked_by in by_id),
        advice=tuple(advice for advice in ADVICE.all(project.key) if advice.pane in by_id),
        alerts=standing_alerts(by_id),
    )


def machine_status() -> MachineStatus:
    panes = {pane.id: pane for pane in live_panes()}
    projects = tuple(dict.fromkeys(pane.project for pane in panes.values()))
    alerts = [*standing_alerts(panes), *(each for key in projects for each in _decisions(key))]
    return MachineStatus(projects=projects, alerts=tuple(sorted(alerts, key=lambda a: a.since)))


def _decisions(project: str) -> Iterator[Alert]:
    """Proposals and stuck messages need the user too, though they leave no alert."""
    asks = [(p.asked_by, p.created_at, f"proposes: {p.summary}") for p in PROPOSALS.all(project)]
    stuck = (each for each in open_messages(project) if each.needs_user)
    asks += [(m.pane, m.created_at, f"a message is {m.status}: {m.note}") for m in stuck]
    for pane, since, detail in asks:
        name = member.name if (member := MEMBERS.get(project, pane)) else "an agent"
        yield Alert(
            pane=pane, project=project, name=name, reason="waiting", since=since, detail=detail
        )


def follow_status(until_closed: TextIO) -> Iterator[MachineStatus]:
    """The status now and after each change, for as long as a host runs."""
    with suppress(HostDown), Host.connect(None) as host:
        host.follow()
        last = None
        while True:
            while host.next_event(0):
                pass
            if (status := machine_status()) != last:
                yield (last := status)
            ready = select.select([host.socket.fileno(), until_closed.fileno()], [], [])[0]
            if until_closed.fileno() in ready and not os.read(until_closed.fileno(), 4096):
                return
    yield MachineStatus()
