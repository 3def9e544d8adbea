"""Slash commands: injected where a harness takes them, and sent from the palette everywhere.

To add some, write a module here with a `COMMANDS` list and name it in `MODULES`. Every launch
imports those modules, so they import their flows where they use them.
"""

from collections.abc import Callable
from importlib import import_module
from typing import NamedTuple

from flows.prompts import render_prompt
from harness.adapter import SlashCommand
from state.errors import WipdeckError
from state.types.project import Project
from state.types.workspace import Member

MODULES = ("session", "tasks", "runs")

Chosen = Callable[[Project, Member, str], object]


class Slash(NamedTuple):
    name: str
    description: str
    # Typed in a harness: does it for the calling pane, and gives what the model is to read.
    typed: Callable[[Project, str], str]
    # Chosen in the palette, for that pane. Without it, the pane is sent what `typed` gives.
    chosen: Chosen | None = None
    hint: str = ""  # what may follow the command
    in_workflow_plugin: bool = False


def slash_commands() -> dict[str, Slash]:
    modules = (import_module(f"{__name__}.{name}") for name in MODULES)
    return {each.name: each for module in modules for each in module.COMMANDS}


def injected_commands(project: Project, *, workflow: bool = True) -> tuple[SlashCommand, ...]:
    """Each one only names itself to the `slash_command` tool, since its text depends on the moment.

    Without `workflow`, those that opencode-workflow has are left out.
    """
    template = render_prompt(project, "slash")
    return tuple(
        SlashCommand(each.name, each.description, template.replace("$name", each.name))
        for each in slash_commands().values()
        if workflow or not each.in_workflow_plugin
    )


def run_typed(project: Project, name: str, arguments: str = "") -> str:
    return _find(name).typed(project, arguments.strip())


def send(project: Project, member: Member, name: str, arguments: str = "") -> None:
    """Do in `member` what typing the command there would, whatever its harness."""
    from flows.delivery import enqueue

    command, arguments = _find(name), arguments.strip()
    if member.harness is None:
        raise WipdeckError(f"{member.name} runs no harness; choose an agent's pane")
    if command.chosen:
        command.chosen(project, member, arguments)
    else:
        enqueue(member, command.typed(project, arguments))


def _find(name: str) -> Slash:
    commands = slash_commands()
    if found := commands.get(name.strip().removeprefix("/").removeprefix("wipdeck:")):
        return found
    raise WipdeckError(f"{name!r} is not a slash command; use one of: {', '.join(commands)}")
