"""The lasting record of each pane, and the way from it to its harness and conversation."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from harness.process import PANE_VARIABLE
from state.errors import WipdeckError
from state.project import find_project
from state.records import Table
from state.types.project import Project
from state.types.workspace import Kind, Member, Sighting

if TYPE_CHECKING:
    from harness.adapter import Adapter
    from state.stores.store import Store
    from state.types.sessions import Transcript

MEMBERS = Table("member", Member)
SIGHTINGS = Table("sighting", Sighting)
ORCHESTRATOR = "orchestrator"


def open_members(project: Project, kind: Kind | None = None) -> list[Member]:
    members = MEMBERS.all(project.key)
    return [each for each in members if not each.closed and kind in (None, each.kind)]


def find_member(project: Project, name_or_id: str, kind: Kind | None = None) -> Member:
    members = open_members(project, kind)
    for member in members:
        if name_or_id in (member.id, member.name):
            return member
    known = ", ".join(member.name for member in members) or "none"
    raise WipdeckError(f"no {kind or 'pane'} is named {name_or_id!r}; this project has: {known}")


def calling_member(project: Project) -> Member | None:
    """The pane that this process runs in, if it is one of the project's."""
    pane = os.environ.get(PANE_VARIABLE)
    return MEMBERS.get(project.key, pane) if pane else None


def default_orchestrator(project: Project) -> Member | None:
    """The one that is meant when none is named: `orchestrator`, else the newest."""
    members = open_members(project, "orchestrator")
    named = [member for member in members if member.name == ORCHESTRATOR]
    return next(reversed(named or members), None)


def project_of(member: Member) -> Project:
    return find_project(Path(member.project))


def adapter_of(member: Member) -> "Adapter | None":
    from harness.adapters import adapter_for  # commands that only read records never need one

    if member.harness is None:
        return None
    # A conversation outlives its project's folder.
    project = project_of(member) if os.path.isdir(member.project) else None
    return adapter_for(member.harness, project, {**os.environ, **member.store_env})


def store_of(member: Member) -> "Store | None":
    adapter = adapter_of(member)
    return adapter.store(member.store_env) if adapter else None


def transcript_of(member: Member, session_id: str | None = None) -> "Transcript | None":
    """The conversation that the pane holds now, or an earlier one of its own."""
    session_id = session_id or member.session_id
    store = store_of(member) if session_id else None
    return store.transcript(session_id) if store and session_id else None
