"""The plans actions that depend on who asks, or that others must hear of."""

from pathlib import Path

from msgspec.structs import replace

from flows.handoff import claimable, handoff_facts
from flows.hosting import announce
from flows.members import MEMBERS, calling_member
from flows.prompts import render_prompt
from state.files import locked
from state.plans.handoffs import create_handoff, file_handoff, pending_handoffs
from state.plans.location import PENDING, plans_dir
from state.types.markdown import first_heading
from state.types.plans import Handoff
from state.types.project import Project
from state.types.workspace import SubtaskRequest


def leave_handoff(project: Project, slug: str, text: str) -> Path:
    """Write a handoff, from the calling pane if any. Without text, it is one to fill in."""
    member = calling_member(project)
    body = text if first_heading(text.lstrip().partition("\n")[0]) else f"# {slug}\n\n{text}"
    path = create_handoff(project, slug, body, handoff_facts(member) if member else None)
    if member:
        MEMBERS.update(member.project, member.id, handoff=path.name)
    announce(project.key)
    return path


def consume_handoffs(project: Project) -> list[Handoff]:
    """File the handoffs that the calling pane may take, and give them with their new paths."""
    with locked(plans_dir(project) / PENDING):
        taken = [
            replace(handoff, path=file_handoff(project, handoff.name))
            for handoff in claimable(project, calling_member(project))
        ]
    announce(project.key)
    return taken


def handoffs_text(project: Project, taken: list[Handoff]) -> str:
    """What was taken, and why any other was left."""
    left = [
        f"Left pending: {each.problem or f'{each.name} is for another orchestrator, or on its way'}"
        for each in pending_handoffs(project)
    ]
    bodies = [handoff.body for handoff in taken] or ["No handoff is pending for you."]
    return "\n\n---\n\n".join([*bodies, *left])


def set_handoff_aside(project: Project, name: str) -> Path:
    path = file_handoff(project, name)
    announce(project.key)
    return path


def architecture_request(project: Project, harness: str | None = None) -> SubtaskRequest:
    """The subtask that writes a project's first architecture notes."""
    from flows.panes import free_name

    brief = render_prompt(project, "architecture", project=project.name)
    return SubtaskRequest(name=free_name(project, "architecture"), prompt=brief, harness=harness)
