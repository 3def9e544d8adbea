"""Finding the project around a folder, without starting git."""

import os
from pathlib import Path

from state.errors import WipdeckError
from state.types.project import Project


def find_project(start: Path | None = None) -> Project:
    """The repository that holds `start`, else the nearest folder with `.wip/`, else `start`."""
    try:
        folder = (start or Path.cwd()).resolve(strict=True)
    except FileNotFoundError:
        raise WipdeckError(f"{start or 'the working directory'} does not exist") from None
    if not folder.is_dir():
        raise WipdeckError(f"{start} is not a folder")
    ancestry = (folder, *folder.parents)
    for checkout in ancestry:
        if git_dir := _git_dir(checkout):
            return Project(_main_checkout(checkout, git_dir), checkout, git_dir)
    root = next((each for each in ancestry if (each / ".wip").is_dir()), folder)
    return Project(root, root, None)


def _git_dir(checkout: Path) -> Path | None:
    entry = checkout / ".git"
    if entry.is_file():
        entry = (checkout / _pointer(entry).removeprefix("gitdir:").strip()).resolve()
    return entry if (entry / "HEAD").is_file() else None


def _main_checkout(checkout: Path, git_dir: Path) -> Path:
    """Only a linked worktree has `commondir`; a submodule is a project of its own."""
    if not (git_dir / "commondir").is_file():
        return checkout
    common = (git_dir / _pointer(git_dir / "commondir")).resolve()
    return common.parent if common.name.startswith(".") else common


def _pointer(file: Path) -> str:
    return os.fsdecode(file.read_bytes()).strip()
