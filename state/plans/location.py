"""Which folder holds a project's plans, and what lies inside it."""

import os
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct, field

from state.config import load
from state.errors import WipdeckError
from state.files import locked, path_key, read_text, write_atomic
from state.paths import config_dir, data_dir, state_dir
from state.types.project import Project
from state.types.text import json_mistake

FOCUS = "current-focus.md"
QUIRKS = "QUIRKS.md"
LOGS = "progress-updates"
HANDOFFS = "subtask-handoffs"
PENDING = f"{HANDOFFS}/pending"
COMPLETED = f"{HANDOFFS}/completed"
ARCHIVE = "archive"


class PlansSettings(Struct):
    plans: str = ""


class _Mapping(Struct):
    """The mapping file of the dev-plans scripts. It is never written."""

    base: str | dict[str, Any] = field(name="devPlansBase", default="")
    projects: dict[str, str] = field(name="projectMapping", default_factory=dict)


def plans_dir(project: Project) -> Path:
    """The project's plans folder, which need not exist. Its worktrees get the same one."""
    configured = load(project, PlansSettings).plans
    base = configured_folder(project, configured) if configured else None
    if base and _holds_plans(base):
        return base
    if mapped := _mapped(project, base):
        return mapped
    base = base or data_dir() / "plans"
    own = base / f"{project.name[:48]}-{path_key(project.root)[:8]}"
    if own.exists():
        return own
    return next((each for each in _named(base, project.name) if _claim(each, project)), own)


def configured_folder(project: Project, value: str) -> Path:
    return project.root / os.path.expanduser(value)


def inside(folder: Path, path: Path | str) -> Path:
    """`path` under `folder`, refused if `..` or a symlink takes it elsewhere."""
    if "\0" in str(path):
        raise WipdeckError(f"{path!r} has a null character in it, so it is no file's name")
    joined = folder / path
    if not Path(os.path.realpath(joined)).is_relative_to(os.path.realpath(folder)):
        raise WipdeckError(f"{joined} leads outside {folder}, so it is not followed")
    return joined


def _holds_plans(folder: Path) -> bool:
    return any((folder / name).exists() for name in (FOCUS, QUIRKS, LOGS, HANDOFFS))


def _named(base: Path, name: str) -> list[Path]:
    """Existing plans folders called `name`, in the base or in one of its groups."""
    found = [base / name, *sorted(base.glob("*/*/"))]
    return [each for each in found if each.name.lower() == name.lower() and _holds_plans(each)]


def _claim(folder: Path, project: Project) -> bool:
    """A folder found by name alone is the first asker's, for as long as that project exists."""
    claim = state_dir("plans") / path_key(folder.resolve())
    with locked(claim):
        owner = claim.read_bytes() if claim.exists() else b""
        if not os.path.isdir(owner):
            write_atomic(claim, owner := os.fsencode(project.root))
    return owner == os.fsencode(project.root)


def _mapped(project: Project, base: Path | None) -> Path | None:
    homes = (Path.home() / ".config", config_dir().parent)
    files = (home / "opencode/scripts/config.json" for home in homes)
    if not (file := next(filter(Path.is_file, files), None)):
        return None
    try:
        mapping = msgspec.json.decode(text := read_text(file), type=_Mapping)
    except msgspec.MsgspecError as error:
        cause = json_mistake(error, text)
        raise WipdeckError(f"{file} is not a dev-plans mapping: {cause}") from None
    keys = [key for key in mapping.projects if _matches(key, project.root)]
    if not keys:
        return None
    name = mapping.projects[max(keys, key=len)].replace("\\", "/")
    base = base or _existing_base(mapping, file)
    folder = base / name
    if Path(name).is_absolute() or ".." in Path(name).parts:
        raise WipdeckError(f"{file} maps this project to {name}, which is outside {base}")
    return folder if folder.exists() else next(iter(_named(base, name)), folder)


def _existing_base(mapping: _Mapping, file: Path) -> Path:
    values = [mapping.base] if isinstance(mapping.base, str) else mapping.base.values()
    bases = (Path(_posix(value)) for value in values if isinstance(value, str))
    if base := next((each for each in bases if each.is_absolute() and each.is_dir()), None):
        return base
    raise WipdeckError(f"{file}: no devPlansBase exists here; fix it, or set `plans` in config")


def _matches(key: str, root: Path) -> bool:
    """An absolute key names the project or a folder above it; any other, the end of its path."""
    wanted, actual = _posix(key).rstrip("/"), f"{str(root).lower()}/"
    if wanted.startswith("/"):
        return actual.startswith(f"{os.path.realpath(wanted).lower()}/")
    return actual.endswith(f"/{wanted.lower()}/")


def _posix(path: str) -> str:
    """A path from the mapping file, with a Windows drive as WSL mounts it."""
    path = os.path.expanduser(path.replace("\\", "/"))
    return f"/mnt/{path[0].lower()}{path[2:]}" if path[1:3] == ":/" else path
