"""Roles are Markdown files with a small header: built in, then the user's, then the project's."""

import re
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct
from msgspec.structs import asdict, replace

from harness.adapter import Access
from state.errors import WipdeckError
from state.files import read_text
from state.paths import config_dir
from state.trust import PROJECT_FOLDER, is_trusted
from state.types.markdown import front_matter_end, split_front_matter, uncommented
from state.types.project import Project
from state.types.text import nearest

# How a role's models are used: each in turn, the first outside the author's family, or all at once.
Route = Literal["chain", "review", "seats"]
HEADER_KEYS = ("description", "access", "route")

_HEADER_LINE = re.compile(r"[\w-]+[ \t]*:.*|\s*(?:#.*|---|\.\.\.)?\s*")
_EMPTY_HEADER = re.compile(r"\A\s*---\s*\n---\s")


class Role(Struct, frozen=True, kw_only=True):
    name: str
    description: str = ""
    access: Access = "read"
    route: Route = "chain"
    prompt: str = ""
    source: str = ""
    problem: str = ""  # why its file cannot be used

    @property
    def is_built_in(self) -> bool:
        return Path(self.source).parent == Path(__file__).parent


def all_roles(project: Project | None) -> dict[str, Role]:
    """By name. A file that overrides a role keeps whatever header keys it leaves out."""
    return roles_in(*_folders(project))


def roles_in(*folders: Path) -> dict[str, Role]:
    """The built-in roles, and those of each folder over them."""
    roles: dict[str, Role] = {}
    for folder in (Path(__file__).parent, *folders):
        for path in markdown_files(folder):
            name = path.stem.casefold()
            roles[name] = _read(path, roles.get(name, Role(name=name)))
    return roles


def markdown_files(folder: Path) -> list[Path]:
    """Less the folder's README, and the hidden files that editors and macOS leave."""
    return sorted(each for each in folder.glob("[!.]*.[mM][dD]") if each.stem.upper() != "README")


def role_named(project: Project | None, name: str) -> Role:
    roles = all_roles(project)
    role = roles.get(name.casefold())
    if role is None:
        raise WipdeckError(f"there is no role {name!r}; {nearest(name, roles)}")
    if role.problem:
        raise WipdeckError(role.problem)
    return role


def _folders(project: Project | None) -> list[Path]:
    folders = [config_dir() / "roles"]
    if project and (own := project.root / PROJECT_FOLDER / "roles").is_dir():
        folders += [own] if is_trusted(project) else []
    return folders


def _split(path: Path) -> tuple[dict[str, str], str]:
    """No line of a header is passed over: it may be the one that takes the right to edit away."""
    text = read_text(path)
    header, prompt = split_front_matter(text)
    lines = text.split("\n")
    if not header and text.lstrip().startswith("---") and not _EMPTY_HEADER.match(text):
        raise WipdeckError(f"{path}: its header needs `name: value` lines between two lines of ---")
    for number, line in enumerate(lines[: front_matter_end(lines)], 1):
        if not _HEADER_LINE.fullmatch(line):
            raise WipdeckError(f"{path}: line {number} is not `name: value`, on one line")
    return header, _EMPTY_HEADER.sub("", prompt)


def _read(path: Path, base: Role) -> Role:
    try:
        header, prompt = _split(path)
        for key in header.keys() - HEADER_KEYS:
            raise WipdeckError(f"{path}: unknown key `{key}`; {nearest(key, HEADER_KEYS)}")
        choices = {
            key: uncommented(header[key]).casefold() for key in ("access", "route") if key in header
        }
        role = msgspec.convert(asdict(base) | header | choices, Role)
        return replace(role, prompt=prompt.strip() or base.prompt, source=str(path), problem="")
    except msgspec.ValidationError:
        problem = f"{path}: `access` is none, read or edit, and `route` is chain, review or seats"
    except (WipdeckError, OSError) as error:
        problem = str(error)
    return replace(base, source=str(path), problem=problem)
