"""What wipdeck adds to a harness for one launch."""

from collections.abc import Mapping

from flows.agent_tools import mcp_command, tools
from flows.prompts import render_prompt
from flows.reminder import own_task
from flows.slash import injected_commands
from flows.team.equipment import equip
from flows.team.roles import role_named
from flows.team.rules import instructions
from harness.adapter import Adapter, Injection
from harness.guard.launch import guard_command
from harness.host.address import AWAIT_SNAPSHOT
from harness.process import python_module
from state.plans.context import project_context
from state.types.markdown import paragraphs
from state.types.project import Project
from state.types.workspace import Member


def injection_for(
    project: Project, member: Member, adapter: Adapter, env: Mapping[str, str]
) -> Injection:
    workflow = not adapter.has_workflow_plugin(member.directory, env)
    wip = project.root / ".wip"
    role = role_named(project, member.role) if member.role else None
    equipment, _ = equip(project, role, adapter, env, in_pane=True)
    return Injection(
        instructions=briefing(project, member, adapter, env) if adapter.takes_instructions else "",
        mcp_command=mcp_command(workflow=workflow),
        mcp_tools=tuple(tools(workflow=workflow)),
        slash_commands=injected_commands(project, workflow=workflow),
        prompt_hook=AWAIT_SNAPSHOT,
        reminder_command=tuple(python_module("wipdeck.hook")),
        # A task's files are in the main checkout, wherever its pane works.
        writable=(str(wip),) if member.directory != project.key and wip.is_dir() else (),
        guard_command=guard_command(member.directory),
        equipment=equipment,
    )


def briefing(project: Project, member: Member, adapter: Adapter, env: Mapping[str, str]) -> str:
    """The rules, the member's role, and what it should know of the work at hand."""
    own = role_named(project, member.role) if member.role else None
    role = [own.prompt if own else "", equip(project, own, adapter, env, in_pane=True)[1]]
    if member.kind == "subtask" and adapter.takes_instructions:
        role.append(render_prompt(project, "subtask", name=member.name))
    context = project_context(project, quirks=False) if member.kind == "orchestrator" else ""
    work = paragraphs(context, own_task(project, member))
    return instructions(
        project, adapter, member.directory, role=paragraphs(*role), task=work, env=env
    )
