"""`wipdeck trust` and `wipdeck stop`."""

from wipdeck.command import Call, Result, command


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
