"""Where wipdeck keeps its own files: the XDG folders, on macOS too."""

from pathlib import Path

from platformdirs.unix import Unix

_XDG = Unix("wipdeck")


def config_dir() -> Path:
    return _XDG.user_config_path


def data_dir() -> Path:
    return _XDG.user_data_path


def state_dir(*parts: str) -> Path:
    """A private folder for user data, made on first use."""
    return _private(_XDG.user_state_path, parts)


def cache_dir(*parts: str) -> Path:
    """A private folder for what can be rebuilt, made on first use."""
    return _private(_XDG.user_cache_path, parts)


def _private(base: Path, parts: tuple[str, ...]) -> Path:
    base.mkdir(mode=0o700, parents=True, exist_ok=True)
    folder = base.joinpath(*parts)
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder
