"""One pane, full screen, without the workspace around it."""

from flows.members import find_member
from flows.panes import running_pane
from harness.host.attach import attach
from wipdeck.command import Call, Result, arg, command
from wipdeck.shortcut import configured_prefixes


@command("attach", arg("pane", metavar="PANE", help="its name or id"), example="orchestrator")
def attach_pane(call: Call) -> Result:
    """Show one pane, full screen. The prefix and then q leaves it running."""
    pane = running_pane(find_member(call.project, call.pane))
    ending = attach(pane.id, configured_prefixes())
    return Result({"id": pane.id, "ended": ending or None}, ending)
