"""`wipdeck orchestrator` and `wipdeck subtask`."""

from flows import handoff, subtasks
from flows.delivery import wait_done
from flows.members import MEMBERS, calling_member, default_orchestrator, find_member
from flows.panes import seat_of, seats
from harness.process import calling_agent
from state.errors import NeedsUser, Refused, WipdeckError
from state.plans.handoffs import completed_handoffs, pending_handoffs
from state.types.project import Project
from state.types.workspace import Member, Message, Seat, SubtaskRequest
from wipdeck.command import HARNESS, MODEL, Call, Result, arg, command, table
from wipdeck.commands.notices import with_progress
from wipdeck.commands.panes import TIMEOUT, describe, opened

ORCHESTRATOR = arg("--orchestrator", metavar="NAME", help="where the project has several")
NAME = arg("name", help="the subtask's name")


@command(
    "orchestrator",
    HARNESS,
    MODEL,
    arg("--prompt", metavar="T"),
    arg("--new", action="store_true", help="start another beside those that are open"),
    example="--harness claude",
)
def orchestrator(call: Call) -> Result:
    """Start the project's orchestrator, or name the one that is open."""
    prompt = call.prompt and call.text(call.prompt)
    return opened(
        subtasks.open_orchestrator(call.project, call.harness, call.model, prompt, new=call.new)
    )


@command(
    "subtask new",
    NAME,
    arg("--prompt", metavar="T", required=True, help="the brief, or - for standard input"),
    HARNESS,
    MODEL,
    arg("--role", metavar="R", help="its prompt, what it may do, and its models"),
    arg("--task", metavar="ID", help="the task that it works on"),
    arg("--worktree", action="store_true", help="work on a branch and in a worktree of its own"),
    ORCHESTRATOR,
    example='csv-export --prompt "Add a --csv flag" --harness opencode',
    for_agents=True,
)
def new(call: Call) -> Result:
    """Start a subtask in a pane of its own. From an agent, this only proposes it."""
    request = SubtaskRequest(
        name=call.name,
        prompt=call.text(call.prompt),
        harness=call.harness,
        model=call.model,
        role=call.role,
        task=call.task,
        parent=call.orchestrator,
        worktree=call.worktree,
    )
    if agent := calling_agent():
        from flows.proposals import propose_subtask, waiting_notice

        raise NeedsUser(waiting_notice(propose_subtask(call.project, agent, request)))
    seat = with_progress(lambda: subtasks.new_subtask(call.project, request))
    return Result(_rows(call.project, [seat])[0], opened(seat).text)


@command("subtask list", for_agents=True)
def list_subtasks(call: Call) -> Result:
    """List the open subtasks."""
    rows = _rows(call.project, seats(call.project, "subtask"))
    cells = [
        [str(row[key] or "") for key in ("name", "harness", "state", "handoff")] for row in rows
    ]
    return Result(rows, table(cells, "No subtasks."))


@command(
    "subtask complete",
    arg("name", nargs="?", help="the subtask's name; inside its pane, none is needed"),
    arg("--topic", metavar="T", default="", help="what the handoff is about; it joins its title"),
    arg("--summary", metavar="T", help="your own summary, or - for standard input"),
    arg("--from-transcript", action="store_true", help="for a child that cannot answer"),
    TIMEOUT,
    example="csv-export",
    for_agents=True,
)
def complete(call: Call) -> Result:
    """Have a subtask sum up its work, and write its handoff."""
    if (member := _target(call, call.name)) is None:
        raise WipdeckError("name the subtask to complete; `wipdeck subtask list` shows them")
    if call.summary is not None:
        path = handoff.write_handoff(member, call.text(call.summary), call.topic)
    elif call.from_transcript:
        path = handoff.complete_from_transcript(member, call.topic)
    else:
        message = _finish(call, handoff.complete(call.project, member, call.topic))
        if message.is_open:
            return _queued(message)
        path = message.note
    member = MEMBERS.get(member.project, member.id) or member
    return Result(_rows(call.project, [seat_of(member)])[0] | {"path": path}, path)


@command("subtask resume", ORCHESTRATOR, TIMEOUT, for_agents=True)
def resume(call: Call) -> Result:
    """Return the pending handoffs to the orchestrator."""
    named = call.orchestrator and find_member(call.project, call.orchestrator, "orchestrator")
    caller = calling_member(call.project)
    own = caller if caller and caller.kind == "orchestrator" else None
    if not (member := named or own or default_orchestrator(call.project)):
        raise Refused("no orchestrator is open; start one with `wipdeck orchestrator`")
    _own_pane_only(call, member)
    message = _finish(call, handoff.resume(call.project, member))
    if message.is_open:
        return _queued(message)
    return Result({"delivered": handoff.carried_names(message)}, message.note)


@command(
    "subtask close",
    NAME,
    arg("--remove-worktree", action="store_true", help="also remove the worktree made for it"),
    example="csv-export",
)
def close(call: Call) -> Result:
    """End a subtask's pane. Its handoffs and its conversation stay."""
    member = find_member(call.project, call.name, "subtask")
    note = subtasks.close_subtask(member, remove_worktree=call.remove_worktree)
    return Result(_rows(call.project, [Seat(member, None)])[0], note)


def _target(call: Call, name: str | None) -> Member | None:
    member = find_member(call.project, name) if name else calling_member(call.project)
    if member:
        _own_pane_only(call, member)
    return member


def _own_pane_only(call: Call, member: Member) -> None:
    if (agent := calling_agent()) and agent != member.id:
        call.propose(agent)


def _finish(call: Call, message: Message) -> Message:
    """An agent cannot wait: its own turn has to end before the message is typed."""
    return message if calling_agent() else wait_done(message, call.timeout)


def _queued(message: Message) -> Result:
    return Result({"queued": message.id}, "Queued. End your turn: wipdeck's message follows it.")


def _rows(project: Project, listed: list[Seat]) -> list[dict[str, object]]:
    paths = {}
    if any(seat.member.handoff for seat in listed):
        paths = {h.name: h.path for h in (*completed_handoffs(project), *pending_handoffs(project))}
    return [
        describe(seat) | {"task": seat.member.task, "handoff": paths.get(seat.member.handoff or "")}
        for seat in listed
    ]
