"""Where wipdeck keeps its own files: the XDG folders, on macOS too."""

import os
from pathlib import Path


def config_dir() -> Path:
    return _xdg("XDG_CONFIG_HOME", ".config")


def data_dir() -> Path:
    return _xdg("XDG_DATA_HOME", ".local/share")


def state_dir(*parts: str) -> Path:
    """A private folder for user data, made on first use."""
    return _private(_xdg("XDG_STATE_HOME", ".local/state"), parts)


def cache_dir(*parts: str) -> Path:
    """A private folder for what can be rebuilt, made on first use."""
    return _private(_xdg("XDG_CACHE_HOME", ".cache"), parts)


def _xdg(variable: str, default: str) -> Path:
    # Importing platformdirs would add a tenth to the time of every short command.
    return Path.home() / (os.environ.get(variable) or default) / "wipdeck"


def _private(base: Path, parts: tuple[str, ...]) -> Path:
    base.mkdir(mode=0o700, parents=True, exist_ok=True)
    folder = base.joinpath(*parts)
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder
