"""Which harness and model a pane gets, at its start and after its provider has failed."""

import os

from msgspec.structs import replace

from flows.team.models import Model, Team
from flows.team.roles import role_named
from harness.adapters import adapter_for, default_adapter
from state.errors import WipdeckError
from state.types.project import Project
from state.types.workspace import Member


def seated(
    project: Project, member: Member, harness: str | None, model: str | None = None
) -> Member:
    """The member on what was asked for, else on its role's first model that is installed."""
    team = Team(project)
    if model in team.settings.models:
        named = team.model(model or "")
        if harness is None or harness.casefold() == named.harness:
            return on_model(member, named)
    if member.role and harness is None and model is None:
        models = team.models_for(role_named(project, member.role))
        return on_model(member, next(filter(lambda m: _installed(project, m), models), models[0]))
    adapter = (
        adapter_for(harness, project, os.environ)
        if harness
        else default_adapter(project, os.environ)
    )
    return replace(member, harness=adapter.id, model=model)


def on_model(member: Member, model: Model) -> Member:
    arguments = model.args + member.arguments
    return replace(
        member, harness=model.harness, model=model.id, effort=model.effort, arguments=arguments
    )


def next_model(project: Project, member: Member) -> Model | None:
    """The one after the pane's in its role's chain. A pane with no role counts as a fixer."""
    try:
        role = role_named(project, member.role or "fixer")
        chain = Team(project).models_for(role) if role.route == "chain" else []
    except WipdeckError:
        return None
    places = [(each.harness, each.id) for each in chain]
    own = (member.harness or "", member.model)
    later = chain[places.index(own) + 1 :] if own in places else chain
    return next((each for each in later if _installed(project, each)), None)


def _installed(project: Project, model: Model) -> bool:
    return bool(adapter_for(model.harness, project, os.environ).executable(os.environ))
