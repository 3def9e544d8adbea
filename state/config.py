"""Settings: the user's `config.toml`, then the project's `.wipdeck.toml` once it is trusted.

Each feature declares the keys that it owns as a Struct with defaults, and calls `load`. The Struct
is also listed in `wipdeck/settings.py`.
"""

from contextlib import suppress
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from state.errors import WipdeckError
from state.files import read_text
from state.paths import config_dir
from state.types.project import Project

Settings = TypeVar("Settings", bound=msgspec.Struct)

PROJECT_CONFIG = ".wipdeck.toml"


def load(project: Project | None, shape: type[Settings]) -> Settings:
    """The keys that `shape` declares. A mistake raises, naming its file and key."""
    return load_files(config_files(project), shape)


def load_files(files: list[Path], shape: type[Settings]) -> Settings:
    merged: dict[str, Any] = {}
    settings = None
    for path in files:
        merged = _overlay(merged, read_config(path))
        try:
            settings = msgspec.convert(merged, shape)
        except msgspec.ValidationError as error:
            from state.config_keys import first_mistake

            raise WipdeckError(f"{path}: {first_mistake(merged, shape, error)}") from None
    return settings or shape()


def read_config(path: Path) -> dict[str, Any]:
    from state.toml import parse_toml  # with no config file, no command pays for the parser

    try:
        return parse_toml(read_text(path))
    except ValueError as error:
        raise WipdeckError(f"{path}: {error}") from None


def config_files(project: Project | None) -> list[Path]:
    """The files that count, weakest first."""
    files = [path for path in [config_dir() / "config.toml"] if path.exists()]
    if project and (project.root / PROJECT_CONFIG).exists():
        from state.trust import is_trusted  # most projects have no config, and need no records

        if is_trusted(project):
            files.append(project.root / PROJECT_CONFIG)
    return files


def place_of(project: Project | None, *key: str) -> str:
    """The start of a message about a value: the file that has the last word on it, and its key."""
    from state.config_keys import dotted

    for path in reversed(config_files(project)):
        with suppress(KeyError, TypeError, WipdeckError):
            reduce(getitem, key, read_config(path))
            return f"{path}: `{dotted(key)}`"
    return f"`{dotted(key)}`"


def _overlay(base: dict[str, Any], top: dict[str, Any]) -> dict[str, Any]:
    both = {key for key in top if isinstance(top[key], dict) and isinstance(base.get(key), dict)}
    return base | top | {key: _overlay(base[key], top[key]) for key in both}
