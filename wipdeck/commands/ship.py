"""`wipdeck scope`, `tee-up` and `babysit`."""

from wipdeck.command import Call, Result, arg
from wipdeck.commands.runs import flow_command, start_flow


@flow_command(
    "scope",
    arg("idea", help="what you want; - reads stdin"),
    example='"Export orders as CSV"',
)
def scope(call: Call) -> Result:
    """Work an idea out into a spec and tickets, and publish them once you approve."""
    from flows.scope import Request

    idea = call.text(call.idea)
    return start_flow(call, "scope", Request(idea), idea)


@flow_command(
    "tee-up",
    arg("ticket", help="an item's or a task's id, or plain words; - reads stdin"),
    arg("--base", default="", metavar="BRANCH", help="the branch to build on, if not the default"),
    arg("--council", action="store_true", help="have the council score the change too"),
    arg("--anyway", action="store_true", help="even if the ticket is closed or blocked"),
    example='"#12"',
)
def tee_up(call: Call) -> Result:
    """Build a ticket test first, have it reviewed, and open a pull request. Never merges."""
    from flows.teeup import Request

    request = Request(call.text(call.ticket), call.base, call.council, call.anyway)
    return start_flow(call, "tee-up", request, request.ticket)


@flow_command(
    "babysit",
    arg("pull", metavar="pr", help="a pull request's number or URL"),
    arg("--fixes", type=int, metavar="N", help="how often the fixer may be called"),
    example="42",
)
def babysit(call: Call) -> Result:
    """Wait for a pull request's checks and comments, and have a fixer answer them."""
    from flows.babysit import Request

    return start_flow(call, "babysit", Request(call.pull, call.fixes), call.pull)
