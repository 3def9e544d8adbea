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
    "babysit",
    arg("pull", metavar="pr", help="a pull request's number or URL"),
    arg("--fixes", type=int, metavar="N", help="how often the fixer may be called"),
    example="42",
)
def babysit(call: Call) -> Result:
    """Wait for a pull request's checks and comments, and have a fixer answer them."""
    from flows.babysit import Request

    return start_flow(call, "babysit", Request(call.pull, call.fixes), call.pull)
