"""Settings: the user's `config.toml`, then the project's `.wipdeck.toml` once it is trusted.

Each feature declares the keys that it owns as a Struct with defaults, and calls `load`.
"""

import tomllib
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
    """The keys that `shape` declares. A bad value raises, naming its file and key."""
    merged: dict[str, Any] = {}
    settings = None
    for path in config_files(project):
        try:
            merged = _overlay(merged, tomllib.loads(read_text(path)))
            settings = msgspec.convert(merged, shape)
        except (tomllib.TOMLDecodeError, msgspec.ValidationError) as error:
            raise WipdeckError(f"{path}: {str(error).replace('`$.', '`')}") from None
    return settings or shape()


def config_files(project: Project | None) -> list[Path]:
    """The files that count, weakest first."""
    files = [path for path in [config_dir() / "config.toml"] if path.exists()]
    if project and (project.root / PROJECT_CONFIG).exists():
        from state.trust import is_trusted  # most projects have no config, and need no records

        if is_trusted(project):
            files.append(project.root / PROJECT_CONFIG)
    return files


def _overlay(base: dict[str, Any], top: dict[str, Any]) -> dict[str, Any]:
    both = {key for key in top if isinstance(top[key], dict) and isinstance(base.get(key), dict)}
    return base | top | {key: _overlay(base[key], top[key]) for key in both}
