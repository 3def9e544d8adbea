"""Everything that the workspace shows of a project's panes, read in one go."""

from collections.abc import Iterable

from flows.attention import open_alerts
from flows.delivery import open_messages
from flows.hosting import live_panes
from flows.members import open_members
from flows.proposals import PROPOSALS
from state.types.panes import Pane
from state.types.project import Project
from state.types.workspace import Seat, Workspace


def snapshot(project: Project, panes: Iterable[Pane] | None = None) -> Workspace:
    """A caller that follows the host passes the panes that it knows."""
    by_id = {pane.id: pane for pane in (live_panes() if panes is None else panes)}
    return Workspace(
        seats=tuple(Seat(member, by_id.get(member.id)) for member in open_members(project)),
        messages=tuple(open_messages(project.key)),
        proposals=tuple(PROPOSALS.all(project.key)),
        alerts=tuple(alert for alert in open_alerts() if alert.pane in by_id),
    )
