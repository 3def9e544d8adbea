"""Every setting as it stands, and where it came from."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from flows.team.models import Team
from flows.team.roles import all_roles
from flows.team.rules import GLOBAL_RULES, REPOSITORY_RULES
from harness.adapters import default_adapter
from harness.guard.settings import load_policy
from harness.home import REFERENCE
from state.config import PROJECT_CONFIG, config_files, read_config
from state.config_keys import Fields, Key, dotted, entry_type, fields_of, mistakes
from state.errors import WipdeckError
from state.paths import config_dir
from state.plans.location import QUIRKS, plans_dir
from state.types.project import Project
from state.types.text import MASK, redacted

DEFAULT = "default"
# A project cannot set these.
USER_ONLY = ("hosts",)
# The lists of all files count, where for other keys the last file's does.
_ADDED_UP = {("guard", name) for name in ("allow", "confirm", "deny", "secrets")}

Layers = list[tuple[Path, Any]]


class Setting(Struct, frozen=True):
    key: str
    value: Any
    source: str


class Config:
    """The files that count in a project, read so that a mistake in one place hides no other."""

    def __init__(self, project: Project, shapes: Iterable[type[Struct]]) -> None:
        self.project = project
        self.known = top_keys(shapes)
        self.problems: list[str] = []
        self._layers: Layers = []
        for path in config_files(project):
            try:
                self._add(path, read_config(path))
            except (WipdeckError, OSError) as error:
                self.problems.append(str(error))

    def settings(self) -> list[Setting]:
        """With secrets masked. The rule and role files in use come last."""
        found = {each.key: each for each in _table(self.known, self._layers, ())}
        for worked_out in _worked_out(self.project):
            if found[worked_out.key].source == DEFAULT or worked_out.source != DEFAULT:
                found[worked_out.key] = worked_out
        return [*found.values(), *_files(self.project)]

    def _add(self, path: Path, table: dict[str, Any]) -> None:
        for name in table.keys() & USER_ONLY if path.name == PROJECT_CONFIG else ():
            self.problems.append(f"{path}: `{name}` counts only in your own config; move it there")
            del table[name]
        self.problems += [f"{path}: {mistake}" for mistake in mistakes(table, self.known)]
        self._layers.append((path, table))


def top_keys(shapes: Iterable[type[Struct]]) -> Fields:
    """Where two Structs declare a key, the first one counts."""
    found = {name: field for shape in [*shapes][::-1] for name, field in fields_of(shape).items()}
    return dict(sorted(found.items()))


def _table(known: Fields, layers: Layers, at: Key) -> Iterator[Setting]:
    for name, field in known.items():
        default = None if field.default is msgspec.NODEFAULT else field.default
        if field.default_factory is not msgspec.NODEFAULT:
            default = field.default_factory()
        yield from _value(field.type, default, _below(layers, name), (*at, name))


def _value(shape: Any, default: Any, layers: Layers, key: Key) -> Iterator[Setting]:
    names = {name: 0 for _, value in layers if isinstance(value, dict) for name in value}
    if known := fields_of(shape):
        yield from _table(known, layers, key)
    elif names:
        for name in names:
            yield from _value(entry_type(shape), None, _below(layers, name), (*key, name))
    elif not layers:
        yield Setting(dotted(key), msgspec.to_builtins(default), DEFAULT)
    elif key in _ADDED_UP and all(isinstance(value, list) for _, value in layers):
        together = [item for _, value in layers for item in value]
        sources = ", ".join(str(path) for path, _ in layers)
        yield Setting(dotted(key), _masked(key, together), sources)
    else:
        yield Setting(dotted(key), _masked(key, layers[-1][1]), str(layers[-1][0]))


def _below(layers: Layers, name: str) -> Layers:
    return [(path, each[name]) for path, each in layers if isinstance(each, dict) and name in each]


def _masked(key: Key, value: Any) -> Any:
    if key[0] == "tools" and key[2:3] in (("env",), ("headers",)):
        only_names = REFERENCE.sub("", str(value)).strip() in ("", "Bearer")
        return value if only_names else MASK
    if isinstance(value, list):
        return masked_words(list(map(str, value)))
    return redacted(value) if isinstance(value, str) else value


def masked_words(words: list[str]) -> list[str]:
    """A secret may show only by the flag before it."""
    return [
        MASK if flag[:1] == "-" and redacted(f"{flag} x") != f"{flag} x" else redacted(word)
        for flag, word in zip(["", *words], words, strict=False)
    ]


def _worked_out(project: Project) -> Iterator[Setting]:
    """The values that a default does not tell. What is in the way is named by `config check`."""
    with suppress(WipdeckError, OSError):
        yield Setting("harness", default_adapter(project, os.environ).id, DEFAULT)
    with suppress(WipdeckError, OSError):
        yield Setting("plans", str(plans_dir(project)), DEFAULT)
    with suppress(WipdeckError, OSError):
        if (team := Team(project)).preset != team.settings.preset:
            yield Setting("preset", team.preset, "wipdeck preset switch")
    with suppress(WipdeckError, OSError):
        policy = load_policy(project)
        yield Setting("guard.enabled", policy.enabled, DEFAULT)
        yield Setting("guard.inline_scripts", policy.inline_scripts, DEFAULT)


def _files(project: Project) -> Iterator[Setting]:
    rules = [("global", config_dir() / GLOBAL_RULES)]
    with suppress(WipdeckError, OSError):
        rules.append(("quirks", plans_dir(project) / QUIRKS))
    in_repository = (project.checkout / name for name in REPOSITORY_RULES)
    rules += [("repository", path) for path in in_repository if path.is_file()][:1]
    for level, path in rules:
        if path.is_file():
            yield Setting(f"rules.{level}", path.name, str(path))
    for role in all_roles(project).values():
        source = DEFAULT if role.is_built_in else role.source
        yield Setting(dotted(("roles", role.name, "access")), role.access, source)
