"""The config keys of the interface."""

from typing import Literal

from msgspec import Struct


class Alerts(Struct, frozen=True, forbid_unknown_fields=True):
    bell: bool = True
    title: bool = True
    desktop: bool | Literal["9", "777"] = True  # true picks the OSC code by the terminal


class Settings(Struct, frozen=True):
    theme: str = "terminal"
    themes: dict[str, dict[str, str]] = {}
    # By binding id. TOML reads an unquoted `diff.stage` as a nested table.
    keys: dict[str, str | dict[str, str]] = {}
    alerts: Alerts = Alerts()
