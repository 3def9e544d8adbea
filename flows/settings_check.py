"""`config check`: what is wrong in the config, and what is no longer used."""

import os
import time
from collections.abc import Callable, Iterator
from itertools import groupby
from pathlib import Path

from msgspec import Struct

from flows.members import MEMBERS
from flows.settings import Config
from flows.team.calls import CALLS
from flows.team.equipment import EVERY_ROLE, Kit
from flows.team.models import DEFAULT, Team
from flows.team.roles import all_roles
from harness.adapters import HarnessSettings, all_adapters
from harness.adapters.programs import find_program
from harness.guard.settings import conflicts
from harness.home import REFERENCE
from state.config import load, place_of
from state.errors import WipdeckError
from state.trackers.finding import TRACKERS, TrackerSettings
from state.trust import needs_trust
from state.types.text import nearest, redacted

UNUSED_DAYS = 30
_DAY = 24 * 3600

Check = Callable[[Config], Iterator[str]]


class Verdict(Struct, frozen=True):
    problems: list[str]
    notes: list[str]  # nothing fails because of these


def check_config(config: Config, *more: Check) -> Verdict:
    problems = list(config.problems)
    notes: list[str] = []
    checks = (_harnesses, _presets, _role_files, _equipment, _tracker, _guard, *more)
    for check in (*checks, _trust, _this_machine, _unused_roles):
        try:
            (problems if check in checks else notes).extend(check(config))
        except (WipdeckError, OSError) as error:
            problems.append(str(error))
    return Verdict(*([*dict.fromkeys(map(redacted, lines))] for lines in (problems, notes)))


def _at(config: Config, *key: str) -> str:
    return place_of(config.project, *key)


def _harnesses(config: Config) -> Iterator[str]:
    known = [each.id.casefold() for each in all_adapters(config.project, os.environ)]
    named: dict[tuple[str, ...], str | None] = {
        ("harness",): load(config.project, HarnessSettings).harness
    }
    for name, model in Team(config.project).settings.models.items():
        named["models", name, "harness"] = model.harness
    for key, harness in named.items():
        if harness and harness.casefold() not in known:
            yield f"{_at(config, *key)}: there is no harness `{harness}`; {nearest(harness, known)}"


def _presets(config: Config) -> Iterator[str]:
    team = Team(config.project)
    settings, roles = team.settings, all_roles(config.project)
    if settings.preset not in team.presets:
        hint = nearest(settings.preset, team.presets)
        yield f"{_at(config, 'preset')}: there is no preset `{settings.preset}`; {hint}"
    yield from _unknown_roles(config, settings.auto_delegate, "auto_delegate")
    for preset, chains in settings.presets.items():
        for role, chain in chains.items():
            place = _at(config, "presets", preset, role)
            if role.casefold() not in (DEFAULT, *roles):
                yield f"{place}: there is no role `{role}`; {nearest(role.casefold(), roles)}"
            for name in [chain] if isinstance(chain, str) else chain:
                try:
                    if name not in settings.models:
                        team.model(name)
                except WipdeckError as error:
                    yield f"{place}: {error}"


def _unknown_roles(config: Config, names: list[str], *key: str) -> Iterator[str]:
    roles = all_roles(config.project)
    for name in names:
        if name.casefold() not in roles:
            yield f"{_at(config, *key)}: there is no role `{name}`; {nearest(name, roles)}"


def _role_files(config: Config) -> Iterator[str]:
    return (role.problem for role in all_roles(config.project).values() if role.problem)


def _equipment(config: Config) -> Iterator[str]:
    kit, roles = Kit.of(config.project), all_roles(config.project)
    for key, problem in kit.problems().items():
        yield f"{_at(config, *key)}: {problem}"
    for table, entries in (("tools", kit.tools), ("skills", kit.skills)):
        for name, entry in entries.items():
            named = [each for each in entry.roles if each != EVERY_ROLE]
            yield from _unknown_roles(config, named, table, name, "roles")
            for role in filter(None, (roles.get(each.casefold()) for each in named)):
                if role.access == "none":
                    yield f"{_at(config, table, name, 'roles')}: the {role.name} may use no tool"


def _tracker(config: Config) -> Iterator[str]:
    name = load(config.project, TrackerSettings).tracker.lower()
    if name and name not in TRACKERS:
        yield f"{_at(config, 'tracker')}: there is no tracker `{name}`; {nearest(name, TRACKERS)}"


def _guard(config: Config) -> Iterator[str]:
    """One line for each allow, since `git *` covers a score of denies."""
    for _, same in groupby(conflicts(config.project), lambda conflict: conflict.allow):
        yield next(same).message


def _trust(config: Config) -> Iterator[str]:
    if needs_trust(config.project):
        yield "the project's own config is not in use, and was not checked; run `wipdeck trust`"


def _this_machine(config: Config) -> Iterator[str]:
    """One config serves several machines, so what this one lacks is no mistake."""
    for name, tool in Kit.of(config.project).tools.items():
        if tool.command and not find_program(tool.command[0], os.environ):
            yield f"{_at(config, 'tools', name)}: {tool.command[0]} is not on PATH"
        used = REFERENCE.findall(" ".join([*tool.env.values(), *tool.headers.values()]))
        for variable in sorted(set(used) - os.environ.keys()):
            yield f"{_at(config, 'tools', name)}: ${variable} is not set"
    adapters = {each.id.casefold(): each for each in all_adapters(config.project, os.environ)}
    for name, model in Team(config.project).settings.models.items():
        adapter = adapters.get(model.harness.casefold())
        if adapter and not adapter.executable(os.environ):
            yield f"{_at(config, 'models', name)}: {adapter.title} is not installed"


def _unused_roles(config: Config) -> Iterator[str]:
    """A built-in role that was never used is nothing that the user could cut."""
    uses = [(call.started_at, call.role) for call in CALLS.all()]
    uses += [(member.created_at, member.role) for member in MEMBERS.all() if member.role]
    last_use = {name: when for when, name in sorted(uses)}
    for role in all_roles(config.project).values():
        written = 0 if role.is_built_in else Path(role.source).stat().st_mtime
        since = last_use.get(role.name, written)
        if since and (days := int((time.time() - since) // _DAY)) >= UNUSED_DAYS:
            where = "" if role.is_built_in else f" ({role.source})"
            yield f"the role `{role.name}` has not been used for {days} days{where}"
