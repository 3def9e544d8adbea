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
    team = Team(project, in_panes=True)
    models = []
    if model and team.knows(model):
        models = [team.model(model)]
    elif member.role and model is None:
        role = role_named(project, member.role)
        models = team.listed(role) if harness else team.models_for(role)
    if models := [each for each in models if not harness or each.harness == harness.casefold()]:
        return on_model(member, next((m for m in models if team.can_run(m.harness)), models[0]))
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
        team = Team(project, in_panes=True)
        chain = team.models_for(role) if role.route == "chain" else []
    except WipdeckError:
        return None
    if same := [each for each in chain if _runs_on(member, each)]:
        own = max(same, key=lambda each: (len(each.args), each.effort == member.effort))
        later = chain[chain.index(own) + 1 :]
    else:  # its harness's default may be the very model that has failed
        later = [each for each in chain if each.harness != member.harness or each.id or each.args]
    return next((each for each in later if team.can_run(each.harness)), None)


def _runs_on(member: Member, model: Model) -> bool:
    """Two models may differ only in their arguments, which choose a provider."""
    arguments = member.arguments[: len(model.args)]
    return (member.harness, member.model, arguments) == (model.harness, model.id, model.args)
