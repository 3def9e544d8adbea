"""`wipdeck loop`."""

from flows.loop import Request
from flows.runs.requests import title_of
from state.errors import WipdeckError
from wipdeck.command import Call, Result, arg
from wipdeck.commands.runs import flow_command, start_flow


@flow_command(
    "loop",
    arg("--plan", metavar="IDEA", help="work the idea out into an epic first; - reads stdin"),
    arg("--epic", metavar="ID", help="build this epic; with neither, every ready item"),
    arg("--auto", action="store_true", help="commit whatever passes the checks, unasked"),
    example='--plan "Export orders as CSV"',
)
def loop(call: Call) -> Result:
    """Have a fixer build each ready item; then check, commit and close it."""
    plan = call.plan and call.text(call.plan)
    if "" in (plan, call.epic):  # as from an unset variable, which must not mean every item
        raise WipdeckError(f"{'--plan' if plan == '' else '--epic'} is empty; give it a value")
    request = Request(plan or "", call.epic or "", call.auto)
    return start_flow(call, "loop", request, title_of(request))
