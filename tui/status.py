"""What the bars and the tree show of the project, beyond its panes."""

from msgspec import Struct

from state.types.plans import Handoff
from state.types.sessions import SessionNode, Totals, earlier_totals
from state.types.tasks import Task
from state.types.workspace import Member, Workspace


class Status(Struct, frozen=True, kw_only=True):
    branch: str = ""
    changes: int = 0
    previewed: tuple[str, ...] = ()  # with which the Diff view can begin, if they are many
    untrusted: bool = False
    handoffs: tuple[Handoff, ...] = ()  # the pending ones
    tasks: dict[str | None, Task] = {}  # those of the panes by id, and the active one under None
    families: dict[str, SessionNode] = {}  # by member
    closed: tuple[Member, ...] = ()  # the closed subtasks of open orchestrators
    elsewhere: Workspace = Workspace()  # the messages and proposals of other projects
    problems: dict[str, str] = {}  # by pane, why it could not be restored

    @property
    def totals(self) -> Totals:
        distinct = {node.session.id: node.totals for node in self.families.values()}
        return sum((*distinct.values(), *earlier_totals(self.families).values()), Totals())
