"""The user's own OpenCode set-up, read so that ours neither repeats nor loosens it."""

import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from harness.adapters.built_in import Json, command_names, up_to_repository
from state.config_entries import parse_json
from state.errors import WipdeckError
from state.files import read_text
from state.stores.store import home

CONTENT = "OPENCODE_CONFIG_CONTENT"


class UserConfig:
    def __init__(self, directory: str, env: Mapping[str, str]) -> None:
        projects = list(up_to_repository(directory))
        extra = [Path(folder) for folder in [env.get("OPENCODE_CONFIG_DIR")] if folder]
        self._folders = [config_folder(env), *(each / ".opencode" for each in projects), *extra]
        names = ("opencode.json", "opencode.jsonc")
        files = [folder / name for folder in (*self._folders, *projects) for name in names]
        self._layers = [parse_json(env.get(CONTENT) or "{}", CONTENT)]
        for file in (*files, Path(env.get("OPENCODE_CONFIG", ""))):
            with suppress(OSError, WipdeckError):  # OpenCode itself reports a broken file
                self._layers.append(parse_json(read_text(file), str(file)))

    def commands(self) -> set[str]:
        folders = (each / name for each in self._folders for name in ("command", "commands"))
        listed = (str(name) for table in self._values("command", "commands") for name in table)
        return {*command_names(*folders), *listed}

    def has_plugin(self, name: str) -> bool:
        files = (file for folder in self._folders for file in folder.glob(f"plugin*/{name}*"))
        return any(files) or name in json.dumps(self._values("plugin", "plugins"))

    def rules(self, *actions: str) -> dict[str, str]:
        """The effect of each pattern that the user gives for these actions, in either syntax."""
        found: dict[str, str] = {}
        for table in self._values("permission", "permissions"):
            if isinstance(table, list):
                found |= {e["resource"]: e["effect"] for e in table if e["action"] in actions}
                continue
            for action, rule in _as_table(table).items():
                found |= _as_table(rule) if action in actions else {}
        return found

    def denied_tools(self, prefix: str) -> dict[str, str]:
        """The user's denials of tools whose names start with `prefix`."""
        tables = self._values("permission", "permissions")
        names = (e["action"] if isinstance(e, dict) else e for table in tables for e in table)
        ours = (name for name in names if name.startswith(prefix))
        return {name: "deny" for name in ours if "deny" in self.rules(name).values()}

    def _values(self, *keys: str) -> list[Json | list[Json] | str]:
        return [layer[key] for layer in self._layers for key in keys if layer.get(key)]


def config_folder(env: Mapping[str, str]) -> Path:
    return Path(env.get("XDG_CONFIG_HOME") or home(env) / ".config", "opencode")


def merged(theirs: Json, ours: Json) -> Json:
    both = theirs | ours
    for key in theirs.keys() & ours.keys():
        if key == "plugin":
            both[key] = [*theirs[key], *ours[key]]
        elif isinstance(ours[key], dict):
            both[key] = merged(_as_table(theirs[key]), ours[key])
    return both


def _as_table(rule: Json | str) -> Json:
    return {"*": rule} if isinstance(rule, str) else rule
