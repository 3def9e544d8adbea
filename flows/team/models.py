"""Which models a role gets: the preset's chain, else the harnesses that are installed."""

import os
import re
from itertools import cycle, islice
from typing import Annotated

from msgspec import Meta, Struct
from msgspec.structs import replace

from flows.team.roles import Role, role_named
from harness.adapter import Adapter
from harness.adapters import adapter_for, all_adapters, default_adapter
from state.config import load, place_of
from state.errors import WipdeckError
from state.records import Table
from state.types.project import Project
from state.types.text import nearest

DEFAULT = "default"
COUNCIL_SEATS = 3
_FAMILIES = {
    "anthropic": r"claude|opus|sonnet|haiku|mythos",
    "openai": r"gpt|codex|\bo\d",
    "google": r"gemini|gemma",
    "meta": r"llama|muse",
    "xai": r"grok",
    "mistral": r"[imdc]\w+stral",
    "deepseek": r"deepseek",
    "alibaba": r"qwen",
    "moonshot": r"kimi",
    "zhipu": r"\bglm",
}


class Model(Struct, frozen=True, forbid_unknown_fields=True):
    harness: str
    id: str | None = None  # without one, the harness's own default
    family: str = ""
    effort: str | None = None
    args: tuple[str, ...] = ()
    name: str = ""


class Routing(Struct, frozen=True, forbid_unknown_fields=True):
    retries: Annotated[int, Meta(ge=0, le=10)] = 2
    retry_delay: Annotated[float, Meta(ge=0)] = 2.0
    deadline: Annotated[float, Meta(gt=0)] = 1800.0


class TeamSettings(Struct, frozen=True):
    preset: str = DEFAULT
    models: dict[str, Model] = {}
    presets: dict[str, dict[str, str | list[str]]] = {}
    routing: Routing = Routing()
    auto_delegate: list[str] = []


class Choice(Struct, frozen=True):
    """The preset that the user switched to, over the one that config named at the time."""

    preset: str
    instead_of: str


CHOICES = Table("preset", Choice)


class Team:
    """The project's models, as config and the machine stand now."""

    def __init__(self, project: Project, *, in_panes: bool = False) -> None:
        self.project, self._in_panes = project, in_panes
        self.settings = load(project, TeamSettings)
        self.presets = list(dict.fromkeys([DEFAULT, *self.settings.presets]))
        self.preset = self.settings.preset
        choice = CHOICES.get(project.key, "")
        if choice and choice.instead_of == self.preset and choice.preset in self.presets:
            self.preset = choice.preset

    def models_for(self, role: Role, author_family: str | None = None) -> list[Model]:
        """For a chain, in the order to try; for a review, just one; for seats, all of them."""
        if role.route == "seats":
            return self.listed(role) or self._seats()
        if role.route == "review":
            return [self._reviewer(role, author_family or self.author().family)]
        first, *others = self.chain(role)
        if role.access == "edit" and others:
            judge = self._reviewer(role_named(self.project, "reviewer"), first.family).family
            others = [each for each in others if each.family != judge or judge == first.family]
        return [first, *others]

    def author(self) -> Model:
        """Who is taken to have written a change that no session is known for."""
        return self.chain(role_named(self.project, "fixer"))[0]

    def model(self, name: str) -> Model:
        """One from `[models]`, or a harness's id, alone or as `harness:model`."""
        if model := self.settings.models.get(name):
            return self.complete(replace(model, name=name))
        if not self.knows(name):
            hint = nearest(name, [*self.settings.models, *self._harnesses()])
            raise WipdeckError(f"no model in config is named {name!r}; {hint}")
        harness, _, model_id = name.partition(":")
        return self.complete(Model(harness, model_id or None, name=name))

    def knows(self, name: str) -> bool:
        return (
            name in self.settings.models or name.partition(":")[0].casefold() in self._harnesses()
        )

    def _harnesses(self) -> list[str]:
        return [each.id for each in all_adapters(self.project, os.environ)]

    def complete(self, model: Model) -> Model:
        """With a family: as given, else from its id, else its harness's, else one of its own."""
        adapter = adapter_for(model.harness, self.project, os.environ)
        family = model.family.casefold() or family_of(model.id or "") or adapter.family
        name = model.name or ":".join(filter(None, [adapter.id, model.id]))
        return replace(
            model, harness=adapter.id, family=family or model.id or adapter.id, name=name
        )

    def running(self, harness: str, model_id: str | None) -> Model:
        """The model that a session runs on, under its name in config if it has one."""
        for name, model in self.settings.models.items():
            if (model.harness, model.id) == (harness, model_id):
                return self.model(name)
        return self.complete(Model(harness, model_id))

    def chain(self, role: Role) -> list[Model]:
        return self.listed(role) or self._installed()

    def can_run(self, harness: str) -> bool:
        adapter = adapter_for(harness, self.project, os.environ)
        return self._suits(adapter) and bool(adapter.executable(os.environ))

    def _suits(self, adapter: Adapter) -> bool:
        return adapter.runs_in_panes if self._in_panes else adapter.runs_headless

    def listed(self, role: Role) -> list[Model]:
        """What the preset gives the role, if anything."""
        if self.preset not in self.presets:
            hint = nearest(self.preset, self.presets)
            place = place_of(self.project, "preset")
            raise WipdeckError(f"{place}: there is no preset `{self.preset}`; {hint}")
        chains = {
            name.casefold(): (("presets", preset, name), chain)
            for preset in (DEFAULT, self.preset)
            for name, chain in self.settings.presets.get(preset, {}).items()
            if chain
        }
        stand_in = {"chain": DEFAULT, "review": "reviewer", "seats": "council"}[role.route]
        key, names = chains.get(role.name) or chains.get(stand_in) or ((), [])
        try:
            return [self.model(name) for name in ([names] if isinstance(names, str) else names)]
        except WipdeckError as error:
            raise WipdeckError(f"{place_of(self.project, *key)}: {error}") from None

    def _installed(self) -> list[Model]:
        first = default_adapter(self.project, os.environ)
        others = [each for each in all_adapters(self.project, os.environ) if each.id != first.id]
        # A harness that runs any model may hide the author's family, so known ones come first.
        usable = sorted((a for a in others if self.can_run(a.id)), key=lambda a: not a.family)
        chain = [first, *usable] if self._suits(first) or not usable else usable
        return [self.complete(Model(each.id)) for each in chain]

    def _reviewer(self, role: Role, author_family: str) -> Model:
        chain = self.chain(role)
        return next((each for each in chain if each.family != author_family), chain[0])

    def _seats(self) -> list[Model]:
        return list(islice(cycle(self._installed()), COUNCIL_SEATS))


def family_of(model_id: str) -> str:
    """The maker that a model's id gives away, if any."""
    found = (name for name, sign in _FAMILIES.items() if re.search(sign, model_id.casefold()))
    return next(found, "")
