"""Starting orchestrators, subtasks and other agents."""

import os
from asyncio import to_thread
from functools import partial

from flows.members import ORCHESTRATOR
from flows.panes import open_harness
from flows.subtasks import open_orchestrator
from flows.team.models import Team
from flows.team.roles import role_named
from harness.adapters import HarnessSettings, all_adapters, default_adapter
from state.config import load
from state.types.project import Project
from state.types.workspace import Seat, SubtaskRequest
from tui.dialogs import Form, Line, Pick
from tui.dialogs.fields import Field
from tui.part import Part


def installed_harnesses(project: Project) -> list[str]:
    default_adapter(project, os.environ)  # with none installed, this raises and says what to do
    adapters = all_adapters(project, os.environ)
    return [each.id for each in adapters if each.runs_in_panes and each.executable(os.environ)]


def harness_fields(
    harnesses: list[str], harness: str = "", model: str = "", default: str = ""
) -> list[Field]:
    """Left empty, each is what config and the session's role say."""
    options = list(dict.fromkeys(["", *harnesses, harness]))
    return [
        Pick(
            "harness",
            "Harness",
            options,
            harness,
            blank=f"default ({default})" if default else "default",
        ),
        Line("model", "Model", model, hint="default"),
    ]


async def orchestrator(part: Part) -> None:
    """Go to the orchestrator, or on to the next of several; start one if there is none."""
    shell, project = part.shell, part.project
    ids = [s.member.id for s in shell.workspace.seats if s.member.kind == "orchestrator"]
    if ids:
        own = shell.seat.member.parent if shell.seat else None
        if shell.layout.pane in ids:
            on_show = shell.layout.pane in shell.panes_on_screen
            own = ids[(ids.index(shell.layout.pane) + on_show) % len(ids)]
        await shell.show_pane(own if own in ids else ids[0])
        return
    harnesses = await to_thread(installed_harnesses, project)
    if len(harnesses) > 1 and not (await to_thread(load, project, HarnessSettings)).harness:
        await new_orchestrator(part)
    else:
        await shell.enter(await to_thread(open_orchestrator, project))


async def new_orchestrator(part: Part) -> None:
    project = part.project
    harnesses = await to_thread(installed_harnesses, project)
    chain = await to_thread(
        lambda: Team(project, in_panes=True).models_for(role_named(project, ORCHESTRATOR))
    )
    usual = next((each.name for each in chain if each.harness in harnesses), "")

    def start(values: dict[str, str]) -> Seat:
        harness, model = values["harness"] or None, values["model"] or None
        return open_orchestrator(project, harness, model, new=True)

    fields = harness_fields(harnesses, default=usual)
    part.ask(Form("New orchestrator", fields, submit=start), part.shell.enter)


async def new_agent(part: Part) -> None:
    project = part.project

    def start(values: dict[str, str]) -> Seat:
        return open_harness(project, values["harness"] or None, model=values["model"] or None)

    fields = harness_fields(await to_thread(installed_harnesses, project))
    note = "A harness in a pane of its own, outside any orchestrator's tree."
    part.ask(Form("New agent pane", fields, note=note, submit=start), part.shell.enter)


async def new_subtask(part: Part, draft: SubtaskRequest | None = None) -> None:
    """With no draft, the form starts from the oldest subtask that an agent has proposed."""
    from tui.subtask_form import ask_for_subtask

    proposal = next((each for each in part.shell.workspace.proposals if each.subtask), None)
    await ask_for_subtask(part, draft, None if draft else proposal)


def slash(part: Part) -> None:
    from flows.slash import Slash, send, slash_commands
    from tui.actions import current_agent
    from tui.dialogs import Choice, Choose

    project, member = part.project, current_agent(part).member

    def chosen(command: Slash) -> None:
        deliver = partial(send, project, member, command.name)
        if command.hint:
            field = Line("words", "With", hint=command.hint)
            form = Form(f"/{command.name}", [field], submit=lambda values: deliver(values["words"]))
            part.ask(form)
        else:
            part.job(deliver)

    choices = [
        Choice(f"/{each.name}", each, each.description) for each in slash_commands().values()
    ]
    part.ask(Choose(f"Slash command for {member.name}", choices), chosen)
