"""`wipdeck ask`, `roles`, `preset`, `calls` and `advisor`."""

import sys
import time

from msgspec.structs import asdict

from flows.members import find_member
from flows.team import presets
from flows.team.calls import calls_of
from flows.team.models import Team
from flows.team.roles import all_roles
from harness.process import calling_agent
from state.types.text import money, one_line
from wipdeck.command import Call, Result, arg, command, table


@command(
    "ask",
    arg("role"),
    arg("prompt", help="or - for standard input"),
    arg("--attach", action="append", default=[], metavar="FILE", help="an image or a PDF"),
    arg("--author", metavar="MODEL", help="for a reviewer: the model that wrote the work"),
    arg("--reply-to", metavar="PANE", help="also send the answer to this pane"),
    example='explorer "Where are totals rounded?"',
    for_agents=True,
)
def ask_role(call: Call) -> Result:
    """Put one question to a role, through its chain of models."""
    from flows.delivery import enqueue
    from flows.team.delegation import ask_for_agent, on_behalf_of, report
    from flows.team.routing import Question, ask

    project, agent = call.project, calling_agent()
    question = Question(
        role=call.role,
        prompt=call.text(call.prompt),
        attachments=tuple(call.attach),
        author_family=call.author and Team(project).model(call.author).family,
    )
    if agent and call.reply_to:
        call.propose(agent)
    if agent:
        answer = ask_for_agent(project, agent, question)
    elif call.reply_to:
        member = find_member(project, call.reply_to)
        answer = ask(project, on_behalf_of(project, member, question))
        enqueue(member, report(call.role, answer))
    else:
        answer = ask(project, question, tell=_tell if sys.stderr.isatty() else lambda line: None)
    for note in answer.notes:
        _tell(note)
    data = asdict(answer) | {"model": answer.model.name, "family": answer.model.family}
    return Result(data, answer.reply)


@command("roles", for_agents=True)
def roles(call: Call) -> Result:
    """List the roles, with what each may do and the models that it would get."""
    lineup = {
        name: [m.name for m in models] for name, models in presets.lineup(call.project).items()
    }
    found = all_roles(call.project).values()
    rows = [
        [
            each.name,
            each.access,
            ", ".join(lineup.get(each.name, [])),
            each.problem or each.description,
        ]
        for each in found
    ]
    data = [asdict(each) | {"models": lineup.get(each.name, [])} for each in found]
    return Result(data, table(rows, ""))


@command("preset list", for_agents=True)
def list_presets(call: Call) -> Result:
    """List the presets, and mark the one in use."""
    team = Team(call.project)
    data = [{"name": name, "active": name == team.preset} for name in team.presets]
    return Result(data, "\n".join(f"{'*' if n == team.preset else ' '} {n}" for n in team.presets))


@command("preset switch", arg("name", nargs="?", help="by default, the next"), example="deep")
def switch_preset(call: Call) -> Result:
    """Switch the project's preset."""
    name = presets.switch_preset(call.project, call.name)
    return Result({"preset": name}, f"the preset is now {name}")


@command("preset save", arg("name", nargs="?", default="default"), example="cheap")
def save_preset(call: Call) -> Result:
    """Write the models that the roles get now into your config, as a preset to edit."""
    presets.save_preset(call.project, call.name)
    return Result({"preset": call.name}, f"saved [presets.{call.name}] in your config")


@command("calls", arg("count", nargs="?", type=int, default=20, metavar="N"), for_agents=True)
def calls(call: Call) -> Result:
    """List the newest calls to roles, with model, requests and cost."""
    newest = calls_of(call.project.key)[::-1][: max(call.count, 0)]
    rows = [
        [
            time.strftime("%m-%d %H:%M", time.localtime(each.started_at)),
            *(each.role, each.model, each.state, f"{each.requests} requests"),
            money(each.cost),
            each.error or each.title,
        ]
        for each in newest
    ]
    return Result(newest, table(rows, "No role has been called."))


@command("advisor", arg("pane"), arg("switch", choices=["on", "off"]), example="csv-export on")
def advisor(call: Call) -> Result:
    """Have the advisor read each finished turn of a pane, or no longer."""
    from flows.team.advisor import switch_advisor

    member = find_member(call.project, call.pane)
    switch_advisor(member, call.switch == "on")
    return Result(
        {"advisor": call.switch == "on"}, f"the advisor is {call.switch} for {member.name}"
    )


def _tell(line: str) -> None:
    print(f"wipdeck: {one_line(line)}", file=sys.stderr)
