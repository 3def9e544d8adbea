"""The one list of the Structs that declare config keys, for `config show`, `check` and the docs."""

from collections.abc import Iterator

from msgspec import Struct

import flows.babysit.watching
import flows.changes.upkeep
import flows.commit
import flows.machines
import flows.tasks.gates
import flows.team.equipment
import flows.team.models
import flows.team.rules
import flows.worktrees.creating
import harness.adapters
import harness.guard.settings
import state.plans.location
import state.plans.vault
import state.stores.prices
import state.trackers.finding
import tui.settings
from flows.settings import Config
from state.config import load, place_of
from state.errors import WipdeckError

SHAPES: tuple[type[Struct], ...] = (
    harness.adapters.HarnessSettings,
    flows.team.models.TeamSettings,
    flows.team.rules.RuleSettings,
    flows.team.equipment.EquipmentSettings,
    flows.tasks.gates.CheckSettings,
    harness.guard.settings.Settings,
    flows.commit.Settings,
    flows.changes.upkeep.Settings,
    flows.worktrees.creating.Settings,
    flows.babysit.watching.Settings,
    flows.machines.MachineSettings,
    state.plans.location.PlansSettings,
    state.plans.vault.VaultSettings,
    state.stores.prices.PriceSettings,
    state.trackers.finding.TrackerSettings,
    tui.settings.Settings,
)


def check_loading(config: Config) -> Iterator[str]:
    """Finds what shows only in all files together, such as a model with no harness."""
    for shape in SHAPES:
        try:
            load(config.project, shape)
        except WipdeckError as error:
            yield str(error)


def check_interface(config: Config) -> Iterator[str]:
    settings = load(config.project, tui.settings.Settings)
    if settings == tui.settings.Settings(alerts=settings.alerts):
        return  # nothing to load Textual for
    from tui.keymap import Keymap
    from tui.themes import load_theme

    yield from (
        f"{place_of(config.project, 'keys')}: {each}" for each in Keymap(settings).mistakes()
    )
    for name in dict.fromkeys([settings.theme, *settings.themes]):
        try:
            load_theme(name, settings)
        except WipdeckError as error:
            key = ("themes", name) if name in settings.themes else ("theme",)
            yield f"{place_of(config.project, *key)}: {error}"
