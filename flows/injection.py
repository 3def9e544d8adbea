"""What wipdeck adds to a harness for one launch."""

from flows.prompts import render_prompt
from harness.adapter import Injection
from state.plans.context import project_context
from state.types.project import Project
from state.types.workspace import Member


def injection_for(project: Project, member: Member) -> Injection:
    return Injection(instructions=_instructions(project, member))


def _instructions(project: Project, member: Member) -> str:
    if member.kind == "pane":
        return ""
    context = project_context(project) if member.kind == "orchestrator" else ""
    return render_prompt(project, member.kind, name=member.name, context=context)
