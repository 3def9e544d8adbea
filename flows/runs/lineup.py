"""Before a project's first run: which model each role would get."""

from collections import defaultdict
from textwrap import fill
from typing import NamedTuple

from flows.runs.journal import RUNS
from flows.team.models import DEFAULT, Team
from flows.team.presets import lineup
from state.types.project import Project

WIDTH = 52  # what a dialog holds at 60 columns


class Introduction(NamedTuple):
    text: str
    preset: str  # the name to save it under; empty if config has presets already


def introduction(project: Project) -> Introduction | None:
    if RUNS.all(project.key):
        return None
    roles = defaultdict(list)
    for role, models in lineup(project).items():
        roles[", ".join(each.name for each in models)].append(role)
    lines = [
        f"{models}\n"
        + fill(", ".join(names), WIDTH, initial_indent="  for ", subsequent_indent=" " * 6)
        for models, names in roles.items()
    ]
    return Introduction("\n".join(lines), "" if Team(project).settings.presets else DEFAULT)
