"""The harnesses that wipdeck knows: the built-in ones, then those described in config."""

from collections.abc import Mapping

from msgspec import Struct

from harness.adapter import Adapter
from harness.adapters.claude import ClaudeAdapter
from harness.adapters.codex import CodexAdapter
from harness.adapters.configured import ConfiguredAdapter, HarnessConfig
from harness.adapters.omp import OmpAdapter
from harness.adapters.opencode import OpenCodeAdapter
from state.config import load
from state.errors import WipdeckError
from state.types.project import Project

BUILT_IN: tuple[Adapter, ...] = (OpenCodeAdapter(), ClaudeAdapter(), CodexAdapter(), OmpAdapter())


class HarnessSettings(Struct, frozen=True):
    harness: str | None = None
    harnesses: dict[str, HarnessConfig] = {}


def all_adapters(project: Project | None, env: Mapping[str, str]) -> list[Adapter]:
    """Every harness, installed or not. The demo's stand-in is listed only inside the demo."""
    from harness.adapters.standin import StandInAdapter

    stand_in = StandInAdapter()
    return [*BUILT_IN, *_configured(project), *([stand_in] if stand_in.executable(env) else [])]


def adapter_for(harness: str, project: Project | None, env: Mapping[str, str]) -> Adapter:
    """The harness with this id. It need not be installed, since its store may still be read."""
    wanted = harness.casefold()
    # A broken config file must not take the built-in harnesses down with it.
    if built_in := next((each for each in BUILT_IN if each.id == wanted), None):
        return built_in
    adapters = all_adapters(project, env)
    if found := next((each for each in adapters if each.id.casefold() == wanted), None):
        return found
    known = ", ".join(each.id for each in adapters)
    raise WipdeckError(
        f"unknown harness {harness!r}; choose from {known}, or describe it under [harnesses] "
        "in config.toml"
    )


def default_adapter(project: Project | None, env: Mapping[str, str]) -> Adapter:
    """The harness that config names, else the first one installed."""
    if chosen := load(project, HarnessSettings).harness:
        return adapter_for(chosen, project, env)
    if found := next((each for each in all_adapters(project, env) if each.executable(env)), None):
        return found
    titles = ", ".join(each.title for each in BUILT_IN)
    raise WipdeckError(f"no harness is installed; install one of {titles}, or try `wipdeck demo`")


def _configured(project: Project | None) -> list[Adapter]:
    described = load(project, HarnessSettings).harnesses
    for name in described:
        if any(each.id == name.casefold() for each in BUILT_IN):
            raise WipdeckError(f"[harnesses.{name}] in config has a built-in id; rename it")
    return [ConfiguredAdapter(name, config) for name, config in described.items()]
