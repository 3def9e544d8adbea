"""The folder that is deployed, read into one value that can go to another machine."""

import os
from collections.abc import Callable
from pathlib import Path

from msgspec import Struct

from flows.team.equipment import NAME, EquipmentSettings, Kit
from flows.team.roles import markdown_files, roles_in
from flows.team.rules import GLOBAL_RULES
from harness.adapter import Server
from harness.guard.settings import is_secret_name
from harness.home import Agent
from state.config import load_files
from state.errors import WipdeckError
from state.files import read_text
from state.paths import config_dir

MAX_BYTES = 10 << 20
MAX_FILES = 2000
_PARTS = (GLOBAL_RULES, "roles", "commands", "skills")
# Never copied from a skill's folder.
_LEFT_OUT = (".git", ".env", ".venv", ".DS_Store", "__pycache__", "node_modules")


class File(Struct, frozen=True):
    content: bytes
    executable: bool = False


class Bundle(Struct, kw_only=True):
    rules: str = ""
    roles: dict[str, Agent] = {}
    commands: dict[str, str] = {}
    skills: dict[str, dict[str, File]] = {}  # by name, then by path in its folder
    tools: dict[str, Server] = {}
    origins: list[str] = []  # the real paths that it was read from

    def comes_from(self, file: Path) -> bool:
        """A home may share files with the source by a link. Those are never written or owned."""
        own = (os.path.realpath(config_dir() / name) for name in _PARTS)
        return not {*self.origins, *own}.isdisjoint(map(str, (file, *file.parents)))


def read_source(folder: Path) -> Bundle:
    """Whole or not at all: a part that was skipped would be taken for one that was removed."""
    if not folder.is_dir():
        raise WipdeckError(f"{folder} is not a folder; `wipdeck config import` can fill one")
    kit = read_kit(folder)
    for (table, name), problem in kit.problems().items():
        raise WipdeckError(f"{folder / 'config.toml'}: `{table}.{name}`: {problem}")
    rules = folder / GLOBAL_RULES
    origins = [
        *(folder / name for name in _PARTS),
        *(Path(each.path) for each in kit.skills.values()),
    ]
    origins += [*markdown_files(folder / "roles"), *markdown_files(folder / "commands")]
    # What names roles is given to those alone, at launch. In a home, every session would have it.
    bundle = Bundle(
        rules=read_text(rules).strip() if os.path.lexists(rules) else "",
        roles=_roles(folder / "roles"),
        commands={file.stem: read_text(file) for file in markdown_files(folder / "commands")},
        skills={k: read_skill(Path(v.path)) for k, v in kit.skills.items() if not v.roles},
        tools={name: tool.server for name, tool in kit.tools.items() if not tool.roles},
        origins=[os.path.realpath(each) for each in origins],
    )
    for name in (*bundle.roles, *bundle.commands, *bundle.skills):
        if not NAME.fullmatch(name):
            raise WipdeckError(f"{folder}: rename {name!r} to have only letters, digits, - and _")
    if (
        sum(len(file.content) for each in bundle.skills.values() for file in each.values())
        > MAX_BYTES
    ):
        raise WipdeckError(f"the skills of {folder} are over the limit of {MAX_BYTES >> 20} MB")
    return bundle


def read_kit(folder: Path) -> Kit:
    files = [path for path in [folder / "config.toml"] if path.exists()]
    return Kit(load_files(files, EquipmentSettings), folder)


def read_skill(folder: Path, tell: Callable[[str], None] = lambda note: None) -> dict[str, File]:
    """Without files of keys: it goes into a repository, or to another machine."""
    files: dict[str, File] = {}
    size = 0
    for parent, folders, names in os.walk(folder, followlinks=True):
        folders[:] = sorted(set(folders) - {*_LEFT_OUT})
        for path in (Path(parent, name) for name in sorted(set(names) - {*_LEFT_OUT})):
            if not path.is_file():
                continue
            if is_secret_name(path.name):
                tell(f"{path} is left out: it may hold secrets")
                continue
            size += path.stat().st_size
            if size > MAX_BYTES or len(files) >= MAX_FILES:
                limits = f"{MAX_BYTES >> 20} MB or {MAX_FILES:,} files"
                raise WipdeckError(f"the skill {folder} is over the limit of {limits}")
            files[path.relative_to(folder).as_posix()] = _file(path)
    return files


def _file(path: Path) -> File:
    content = path.read_bytes()
    # A header after a BOM is not found, and neither is an interpreter before a CR.
    if path.suffix.lower() == ".md" or content.startswith(b"#!"):
        content = as_saved_on_unix(content)
    return File(content, os.access(path, os.X_OK))


def as_saved_on_unix(content: bytes) -> bytes:
    return content.removeprefix("\ufeff".encode()).replace(b"\r\n", b"\n")


def _roles(folder: Path) -> dict[str, Agent]:
    own = [role for role in roles_in(folder).values() if not role.is_built_in]
    for role in own:
        if role.problem:
            raise WipdeckError(role.problem)
    return {r.name: Agent(r.description or r.name, r.access, r.prompt) for r in own}
