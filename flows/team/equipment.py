"""Skills and MCP servers, declared once and given to chosen roles in any harness."""

import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from msgspec import Struct
from msgspec.structs import replace

from flows.prompts import render_prompt
from flows.team.roles import Role
from harness.adapter import Adapter, Equipment, Server
from harness.adapters.built_in import MCP_SERVER
from state.config import PROJECT_CONFIG, config_files, load, load_files
from state.errors import WipdeckError
from state.files import read_text
from state.paths import config_dir
from state.trust import PROJECT_FOLDER, is_trusted
from state.types.front_matter import read_header
from state.types.project import Project
from state.types.text import one_line

EVERY_ROLE = "*"
SKILL_FILE = "SKILL.md"
MAX_DESCRIPTION_LENGTH = 1024
NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}")


class Tool(Server, frozen=True, forbid_unknown_fields=True):
    roles: tuple[str, ...] = ()

    @property
    def server(self) -> Server:
        return Server(command=self.command, url=self.url, env=self.env, headers=self.headers)


class Skill(Struct, frozen=True, forbid_unknown_fields=True):
    path: str = ""  # by default, its folder under skills/
    roles: tuple[str, ...] = ()


Entry = TypeVar("Entry", Tool, Skill)


class EquipmentSettings(Struct, frozen=True):
    tools: dict[str, Tool] = {}
    skills: dict[str, Skill] = {}


class Kit:
    """All that is declared. Each skill has its full path."""

    def __init__(self, settings: EquipmentSettings, *folders: Path) -> None:
        """Each of `folders` may hold `skills/`; a relative path starts at the first."""
        files = (file for each in folders for file in sorted(each.glob(f"skills/*/{SKILL_FILE}")))
        self.tools = settings.tools
        self.skills = {file.parent.name: Skill(str(file.parent)) for file in files}
        for name, skill in settings.skills.items():
            usual = self.skills.get(name, Skill(f"skills/{name}")).path
            path = folders[0] / Path(skill.path or usual).expanduser()
            self.skills[name] = replace(skill, path=str(path))

    @classmethod
    def of(cls, project: Project) -> "Kit":
        own = project.root / PROJECT_FOLDER
        trusted = [own] if (own / "skills").is_dir() and is_trusted(project) else []
        settings = load(project, EquipmentSettings)
        for file in (each for each in config_files(project) if each.name == PROJECT_CONFIG):
            for name, skill in load_files([file], EquipmentSettings).skills.items():
                if skill.path:  # a project's paths start at the project
                    path = str(project.root / Path(skill.path).expanduser())
                    settings.skills[name] = replace(settings.skills[name], path=path)
        return cls(settings, config_dir(), *trusted)

    def problems(self) -> dict[tuple[str, str], str]:
        """By table and name."""
        found = {("tools", name): tool_problem(name, tool) for name, tool in self.tools.items()}
        for name, skill in self.skills.items():
            try:
                _listed(name, skill)
            except WipdeckError as error:
                found["skills", name] = str(error)
        return {key: problem for key, problem in found.items() if problem}


def tool_problem(name: str, server: Server) -> str:
    if not NAME.fullmatch(name) or name == MCP_SERVER:
        return f"a tool's name has only letters, digits, - and _, and is not `{MCP_SERVER}`"
    if re.search(r"[?@]", server.url):  # one harness takes it on its command line
        return "`url` has a query or a login; give keys in `headers`"
    if bool(server.command) == bool(server.url):
        return "give either `command` or `url`"
    if server.env if server.url else server.headers:
        return "`env` goes with `command`, and `headers` with `url`"
    odd = [key for key in server.env if not (key.isidentifier() and key.isascii())]
    return f"`{odd[0]}` is not the name of a variable" if odd else ""


def equip(
    project: Project, role: Role | None, adapter: Adapter, env: Mapping[str, str], *, in_pane: bool
) -> tuple[Equipment, str]:
    """What a session gets, and the text that tells it of its skills.

    What names no role goes to each pane that may edit, unless its harness has it already. A broken
    entry is left out there, but fails a role that names it.
    """
    kit, home = Kit.of(project), adapter.home(env)
    if role and role.access == "none":
        return Equipment(), ""
    tools, skills = _named(kit.tools, role), _named(kit.skills, role)
    for name, tool in tools.items():
        if problem := tool_problem(name, tool):
            raise WipdeckError(f"[tools.{name}] in config: {problem}")
    unasked, lines = tuple(tools), [_listed(*each) for each in skills.items()]
    if home and in_pane and (role is None or role.access == "edit"):
        with suppress(OSError, WipdeckError):  # the harness itself reports its broken config
            taken = home.servers() if kit.tools else {}
            for name, tool in kit.tools.items():
                if not (tool.roles or name in taken or tool_problem(name, tool)):
                    tools[name] = tool
        folders = home.folders("skills")
        for name, skill in kit.skills.items():
            if not skill.roles and not any((each / name).exists() for each in folders):
                with suppress(WipdeckError):
                    lines.append(_listed(name, skill))
                    skills[name] = skill
    equipment = Equipment(
        servers={name: tool.server for name, tool in tools.items()},
        unasked=unasked,
        readable=tuple(str(Path(skill.path).resolve()) for skill in skills.values()),
    )
    return equipment, render_prompt(project, "skills", skills="\n".join(lines)) if lines else ""


def _named(entries: dict[str, Entry], role: Role | None) -> dict[str, Entry]:
    names = {role.name, EVERY_ROLE} if role else set()
    return {k: entries[k] for k in entries if names & _roles_of(entries[k])}


def _roles_of(entry: Tool | Skill) -> set[str]:
    return {name.casefold() for name in entry.roles}


def _listed(name: str, skill: Skill) -> str:
    file = Path(skill.path).resolve() / SKILL_FILE
    try:
        header, _ = read_header(read_text(file))
    except OSError as error:
        raise WipdeckError(f"the skill {name} cannot be read: {file}: {error.strerror}") from None
    about = one_line(str(header.get("description") or ""))[:MAX_DESCRIPTION_LENGTH]
    return f"- {name} (`{file}`){': ' if about else ''}{about}"
