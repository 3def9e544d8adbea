"""A project's config and prompts count only while they are as the user last trusted them."""

import hashlib
import os
from pathlib import Path

from msgspec import Struct

from state.config import PROJECT_CONFIG
from state.records import Table
from state.types.project import Project

PROJECT_FOLDER = ".wipdeck"
# `**` enters no linked folder, but the readers of roles, prompts and skills do.
_PATTERNS = ("**/*", "*/*.[mM][dD]", "skills/*/*")
# Left by looking at a folder, or by running a skill's script.
_LITTER = (".DS_Store", "__pycache__/*.pyc")


class Trust(Struct, frozen=True):
    digest: str


_TRUST = Table("trust", Trust)


def project_files(project: Project) -> list[Path]:
    """Everything in the project that can change what wipdeck runs or says."""
    own = {path for each in _PATTERNS for path in (project.root / PROJECT_FOLDER).glob(each)}
    own = {path for path in own if not any(map(path.match, _LITTER))}
    return [path for path in (project.root / PROJECT_CONFIG, *sorted(own)) if path.is_file()]


def is_trusted(project: Project) -> bool:
    return _TRUST.get(project.key, "") == Trust(_digest(project))


def needs_trust(project: Project) -> bool:
    return bool(project_files(project)) and not is_trusted(project)


def trust(project: Project) -> list[Path]:
    _TRUST.put(project.key, "", Trust(_digest(project)))
    return project_files(project)


def _digest(project: Project) -> str:
    digest = hashlib.sha256()
    for path in project_files(project):
        with path.open("rb") as file:
            digest.update(os.fsencode(path) + b"\0" + hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()
