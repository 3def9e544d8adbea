"""The user's folder of notes, such as an Obsidian vault."""

import re
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from state.config import load
from state.errors import WipdeckError
from state.files import locked, write_atomic
from state.plans.location import configured_folder, inside
from state.plans.names import markdown_files, working_day
from state.plans.reading import read_inside
from state.types.markdown import front_matter_end
from state.types.project import Project

FRONT_MATTER_BYTES = 2048


class VaultSettings(Struct):
    vault: str = ""


def vault_dir(project: Project) -> Path | None:
    configured = load(project, VaultSettings).vault
    return configured_folder(project, configured) if configured else None


def existing_vault(project: Project) -> Path:
    if (vault := vault_dir(project)) is None:
        raise WipdeckError("there is no vault; set `vault` in config to a folder of notes")
    if not vault.is_dir():
        raise WipdeckError(f"the vault {vault} is not a folder; fix `vault` in config")
    return vault


def project_notes(vault: Path, project: Project) -> list[Path]:
    """The notes that name the project in their path or front matter, last changed first."""
    name = f" {_words(project.name)} "
    depth = len(vault.parts)

    def is_about(path: Path) -> bool:
        folders = (f" {_words(part)} " for part in path.parts[depth:-1])
        return name in folders or f" {_words(path.stem)} " == name or name in _subjects(path)

    notes = filter(is_about, markdown_files(vault, "", deep=True))
    return sorted(notes, key=lambda path: path.lstat().st_mtime, reverse=True)


def _words(text: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", text.casefold())) or text


def _subjects(path: Path) -> list[str]:
    """The values of `project`, `projects` and `tags`, however their list is written."""
    head = ""
    with suppress(OSError):
        if not path.is_symlink() and path.is_file():
            with path.open(encoding="utf-8-sig", errors="replace") as file:
                head = file.read(FRONT_MATTER_BYTES)
    if not head.startswith("---"):
        return []
    lines = head.split("\n")
    matter = "\n".join(lines[: front_matter_end(lines)])
    fields = re.findall(r"^(?:projects?|tags?):(.*(?:\n *- .*)*)", matter, re.I | re.M)
    values = (value for field in fields for value in re.split(r"[,\n]", field))
    return [f" {_words(value.rpartition('/')[2])} " for value in values]


def record_decisions(project: Project, title: str, decisions: str) -> Path:
    """Add a dated section to the project's note of decisions."""
    if not decisions.strip():
        raise WipdeckError("there are no decisions to record; give some text")
    vault = existing_vault(project)
    with locked(vault):
        path = _decisions_note(vault, project)
        before = read_inside(vault, path).rstrip() or f"# {project.name} decisions"
        section = f"## {working_day()} — {' '.join(title.split())}\n\n{decisions.strip()}"
        if section not in before:
            write_atomic(path.resolve(), f"{before}\n\n{section}\n")
    return path


def _decisions_note(vault: Path, project: Project) -> Path:
    """In the project's own folder of the vault, which is made at the top if there is none."""
    folders = {parent for note in project_notes(vault, project) for parent in note.parents}
    own = [
        each
        for each in folders - {vault, *vault.parents}
        if _words(each.name) == _words(project.name)
    ]
    folder = min(own, default=vault / project.name)
    existing = (path for path in folder.glob("*") if path.name.lower() == "decisions.md")
    return inside(vault, next(existing, folder / "decisions.md"))
