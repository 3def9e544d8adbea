"""`wipdeck trust`, `stop` and `status`."""

import sys

import msgspec

from wipdeck.command import Call, Result, arg, command, table


@command("trust")
def trust_project(call: Call) -> Result:
    """Let the project's own config and prompts count, until they change."""
    from flows.hosting import announce
    from state.trust import trust

    files = trust(call.project)
    announce(call.project.key)
    lines = [f"trusted {path}" for path in files]
    return Result({"trusted": files}, "\n".join(lines) or "The project has nothing to trust.")


@command("stop")
def stop(call: Call) -> Result:
    """End and close every pane of the project."""
    from flows.panes import stop_project

    names = [member.name for member in stop_project(call.project)]
    return Result({"closed": names}, f"closed {', '.join(names)}" if names else "No panes.")


@command(
    "status",
    arg("--follow", action="store_true", help="print JSON at each change, until input ends"),
    for_agents=True,
)
def status(call: Call) -> Result:
    """Say who needs you, in every project on this machine."""
    from flows.workspace import follow_status, machine_status

    if call.follow:
        for each in follow_status(until_closed=sys.stdin):
            print(msgspec.json.encode(each).decode(), flush=True)
        sys.exit()
    found = machine_status()
    rows = [[each.project, each.name, each.reason, each.detail] for each in found.alerts]
    return Result(found, table(rows, "Nothing needs you."))
