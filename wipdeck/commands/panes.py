"""`wipdeck pane` and `wipdeck message`."""

import os
from typing import cast, get_args

from flows import delivery, panes
from flows.members import MEMBERS, find_member
from state.errors import WipdeckError
from state.types.panes import PaneState
from state.types.workspace import Message, Seat
from wipdeck.command import HARNESS, MODEL, Call, Result, arg, command, seconds, table

PANE = arg("pane", help="a pane's name or id")
MESSAGE = arg("id", help="a message's id")
TIMEOUT = arg("--timeout", type=seconds, metavar="S", help="give up after this many seconds")


def describe(seat: Seat) -> dict[str, object]:
    member, pane = seat.member, seat.pane
    return {
        "id": member.id,
        "name": member.name,
        "kind": member.kind,
        "harness": member.harness,
        "session_id": member.session_id,
        "state": seat.state,
        "detail": pane.detail if pane else "",
        "directory": member.directory,
        **{name: getattr(pane, name, None) for name in ("pid", "cols", "rows", "exit_code")},
    }


def opened(seat: Seat) -> Result:
    return Result(describe(seat), f"{seat.member.name} ({seat.member.id})")


@command(
    "pane new",
    arg("--name"),
    HARNESS,
    MODEL,
    arg("--prompt", metavar="T", help="typed in once the harness is ready"),
    arg("command", nargs="*", help="after --: a command, or more arguments for the harness"),
    example="--name tests -- make test",
)
def new(call: Call) -> Result:
    """Open a pane with a harness, a command or your shell."""
    if call.harness:
        prompt = call.prompt and call.text(call.prompt)
        return opened(
            panes.open_harness(
                call.project, call.harness, call.name, call.model, prompt, call.command
            )
        )
    if call.prompt is not None or call.model:
        raise WipdeckError("--prompt and --model need --harness")
    return opened(panes.open_command(call.project, call.command, call.name, os.getcwd()))


@command("pane list", for_agents=True)
def list_panes(call: Call) -> Result:
    """List the project's panes."""
    seats = panes.seats(call.project)
    rows = [[s.member.id, s.member.name, s.member.harness or "-", s.state] for s in seats]
    return Result([describe(seat) for seat in seats], table(rows, "No panes."))


@command(
    "pane read", PANE, arg("--scrollback", action="store_true"), example="tests", for_agents=True
)
def read(call: Call) -> Result:
    """Print a pane's screen."""
    text = panes.read_pane(find_member(call.project, call.pane), scrollback=call.scrollback)
    return Result({"text": text}, text)


@command(
    "pane send",
    PANE,
    arg("content", metavar="text", help="or - for standard input"),
    arg("--keys", action="store_true", help="send the text raw, at once and with no Enter"),
    arg("--now", action="store_true", help="type the prompt whatever the pane shows"),
    TIMEOUT,
    example='orchestrator "Plan the CSV export"',
)
def send(call: Call) -> Result:
    """Deliver a prompt once the pane is idle (exit 3 while it is held)."""
    member = find_member(call.project, call.pane)
    panes.running_pane(member)
    if call.keys:
        panes.send_keys(member, os.fsencode(call.text(call.content)))
        return Result({"pane": member.id}, "")
    message = delivery.enqueue(member, call.text(call.content), send_now=call.now)
    return _outcome(delivery.wait_sent(message, call.timeout))


@command(
    "pane wait",
    PANE,
    arg("--until", required=True, metavar="STATE[,STATE]"),
    TIMEOUT,
    example="fix-login --until idle,waiting",
    for_agents=True,
)
def wait(call: Call) -> Result:
    """Wait until a pane is in one of these states."""
    states = [state.strip() for state in call.until.lower().split(",")]
    for state in set(states) - set(get_args(PaneState)):
        raise WipdeckError(f"{state!r} is no state; use {', '.join(get_args(PaneState))}")
    member = find_member(call.project, call.pane)
    pane = panes.wait_for_state(member, cast(list[PaneState], states), call.timeout)
    member = MEMBERS.get(member.project, member.id) or member
    return Result(describe(Seat(member, pane)), pane.state)


@command("pane rename", PANE, arg("name"), example="shell server")
def rename(call: Call) -> Result:
    """Rename a pane."""
    return opened(panes.seat_of(panes.rename_pane(find_member(call.project, call.pane), call.name)))


@command("pane close", PANE, example="tests")
def close(call: Call) -> Result:
    """End a pane's program and close it."""
    member = find_member(call.project, call.pane)
    panes.close_pane(member)
    return Result(describe(Seat(member, None)), f"closed {member.name}")


@command(
    "pane restore",
    arg("pane", nargs="?", help="one pane, which may have exited or run a command"),
    arg("--fresh", action="store_true", help="start that pane in a new conversation"),
)
def restore(call: Call) -> Result:
    """Bring back the panes that a reboot or a crash ended."""
    from flows.restore import restart_pane, restore_panes

    if call.pane:
        return opened(
            restart_pane(call.project, find_member(call.project, call.pane), fresh=call.fresh)
        )
    if call.fresh:
        raise WipdeckError("--fresh needs the name of a pane")
    seats, causes = restore_panes(call.project)
    problems = list(causes.values())
    lines = [f"restored {seat.member.name}" for seat in seats] + problems
    data = {"restored": [describe(seat) for seat in seats], "problems": problems}
    return Result(data, "\n".join(lines) or "Nothing to restore.", 1 if problems else 0)


@command("pane carry-on", PANE, example="fix-login")
def carry_on_pane(call: Call) -> Result:
    """Carry on with the next model of the pane's role, after its provider has failed."""
    from flows.team.failover import carry_on

    return opened(carry_on(call.project, find_member(call.project, call.pane)))


@command("pane reload", PANE, TIMEOUT, example="orchestrator")
def reload(call: Call) -> Result:
    """Send a compacted session its own full transcript."""
    from flows.reload import reload_session

    message = reload_session(find_member(call.project, call.pane))
    return _outcome(delivery.wait_sent(message, call.timeout))


@command(
    "pane pick-up",
    arg("session", help="a session's id, from `sessions list`"),
    arg("--as", dest="kind", choices=["subtask", "orchestrator"], default="subtask"),
    arg("--name"),
    arg("--fork", action="store_true", help="in a copy, which leaves the session as it is"),
    example="5c1d0a7e --as orchestrator",
)
def pick_up_session(call: Call) -> Result:
    """Carry on a stored session in a pane, wherever it was started."""
    from flows.sessions import find_session
    from flows.subtasks import pick_up

    session = find_session(call.project, call.session)
    return opened(pick_up(call.project, session, call.kind, call.name, fork=call.fork))


@command("message list", for_agents=True)
def list_messages(call: Call) -> Result:
    """List the messages that are on their way to panes."""
    names = {member.id: member.name for member in MEMBERS.all(call.project.key)}
    messages = delivery.open_messages(call.project.key)
    rows = [[m.id, names[m.pane], m.status, m.note, m.text[:40]] for m in messages]
    return Result([_message_data(each) for each in messages], table(rows, "No messages wait."))


@command("message send", MESSAGE, TIMEOUT, example="3fa9c1d2")
def send_message(call: Call) -> Result:
    """Type a held message now, or an unconfirmed one again."""
    return _outcome(delivery.wait_sent(delivery.send_now(_message(call)), call.timeout))


@command("message edit", MESSAGE, arg("content", metavar="text"), example='3fa9c1d2 "Use UTC"')
def edit_message(call: Call) -> Result:
    """Replace a waiting message's text."""
    return _outcome(delivery.edit(_message(call), call.text(call.content)))


@command("message confirm", MESSAGE, TIMEOUT, example="3fa9c1d2")
def confirm_message(call: Call) -> Result:
    """Say that an unconfirmed message did arrive."""
    return _outcome(delivery.wait_done(delivery.confirm(_message(call)), call.timeout))


@command("message cancel", MESSAGE, example="3fa9c1d2")
def cancel_message(call: Call) -> Result:
    """Drop a waiting message. Handoffs that it carried stay pending."""
    return _outcome(delivery.cancel(_message(call)))


def _message(call: Call) -> Message:
    return delivery.find_message(call.project.key, call.id)


def _message_data(message: Message) -> dict[str, object]:
    return {
        name: getattr(message, name) for name in ("id", "pane", "purpose", "status", "note", "text")
    }


def _outcome(message: Message) -> Result:
    return Result(_message_data(message), message.note)
