"""A project's config and prompts count only while they are as the user last trusted them."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec import Struct

from state.config import PROJECT_CONFIG, read_config
from state.errors import WipdeckError
from state.records import Table
from state.types.project import Project

PROJECT_FOLDER = ".wipdeck"
# `**` enters no linked folder, but the readers of roles, prompts and skills do.
_PATTERNS = ("**/*", "*/*.[mM][dD]", "skills/*/*")
# Left by looking at a folder, or by running a skill's script.
_LITTER = (".DS_Store", "__pycache__/*.pyc")


class Trust(Struct, frozen=True):
    digest: str
    guard: dict[str, Any] | None = None  # the config's table: what it forbids outlasts the trust


_TRUST = Table("trust", Trust)


def project_files(project: Project) -> list[Path]:
    """Everything in the project that can change what wipdeck runs or says."""
    own = {path for each in _PATTERNS for path in (project.root / PROJECT_FOLDER).glob(each)}
    own = {path for path in own if not any(map(path.match, _LITTER))}
    return [path for path in (project.root / PROJECT_CONFIG, *sorted(own)) if path.is_file()]


def is_trusted(project: Project) -> bool:
    record = _TRUST.get(project.key, "")
    return record is not None and record.digest == _digest(project)


def needs_trust(project: Project) -> bool:
    return bool(project_files(project) or last_trusted_guard(project)) and not is_trusted(project)


def trust(project: Project) -> list[Path]:
    _TRUST.put(project.key, "", Trust(_digest(project), _guard_table(project)))
    return project_files(project)


def last_trusted_guard(project: Project) -> dict[str, Any]:
    """The `[guard]` table of the project's config, whatever has become of the file since."""
    record = _TRUST.get(project.key, "")
    if record is None or record.guard is not None:
        return (record and record.guard) or {}
    if not is_trusted(project):
        return {}
    table = _guard_table(project)  # 0.1.0 recorded none
    with suppress(WipdeckError):
        _TRUST.update(project.key, "", guard=table)
    return table


def _guard_table(project: Project) -> dict[str, Any]:
    with suppress(WipdeckError, OSError):  # whoever uses the config names its mistakes
        if isinstance(table := read_config(project.root / PROJECT_CONFIG).get("guard"), dict):
            return table
    return {}


def _digest(project: Project) -> str:
    digest = hashlib.sha256()
    for path in project_files(project):
        with path.open("rb") as file:
            digest.update(os.fsencode(path) + b"\0" + hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()
