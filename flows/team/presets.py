"""Showing, switching and saving presets."""

import re

from flows.hosting import announce
from flows.team.models import CHOICES, Choice, Model, Team, TeamSettings
from flows.team.roles import all_roles
from state.config import load
from state.errors import WipdeckError
from state.files import locked, read_text, write_atomic
from state.paths import config_dir
from state.types.project import Project
from state.types.text import nearest


def lineup(project: Project) -> dict[str, list[Model]]:
    """The models that each role would get now."""
    team = Team(project)
    roles = all_roles(project).values()
    return {role.name: team.models_for(role) for role in roles if not role.problem}


def switch_preset(project: Project, name: str | None = None) -> str:
    """To the named preset, else to the next. It holds for this project, until config changes."""
    team = Team(project)
    if name is None:
        after = team.presets.index(team.preset) + 1 if team.preset in team.presets else 0
        name = team.presets[after % len(team.presets)]
    if name not in team.presets:
        raise WipdeckError(f"there is no preset {name!r}; {nearest(name, team.presets)}")
    CHOICES.put(project.key, "", Choice(name, team.settings.preset))
    announce(project.key)
    return name


def save_preset(project: Project, name: str) -> None:
    """Add the present line-up to the user's config, where it can be edited."""
    from state.config_entries import with_entry  # no other command here needs it

    if not re.fullmatch(r"[A-Za-z0-9_-]+", name):
        raise WipdeckError("a preset's name has only letters, digits, - and _")
    path = config_dir() / "config.toml"
    with locked(path):
        team = Team(project)
        if name in team.settings.presets:
            raise WipdeckError(
                f"the preset {name!r} exists; edit it in {path}, or pick another name"
            )
        chains = {
            role.name: [
                each.name
                # A reviewer's whole chain is kept, since the choice from it depends on the author.
                for each in (team.chain(role) if role.route == "review" else team.models_for(role))
            ]
            for role in all_roles(None).values()
        }
        borrowed = team.settings.models.keys() - load(None, TeamSettings).models.keys()
        for model in sorted(borrowed & {each for chain in chains.values() for each in chain}):
            raise WipdeckError(
                f"only this project knows {model!r}; copy [models.{model}] to {path} first"
            )
        before = read_text(path) if path.exists() else ""
        write_atomic(path.resolve(), with_entry(path, before, ("presets", name), chains))
