"""What a bundle comes to in one harness's home."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from flows.deploy.slots import Slot, block_of, entry_of
from flows.deploy.source import Bundle, File
from flows.team.equipment import SKILL_FILE
from harness.home import Home
from state.errors import WipdeckError
from state.types.front_matter import read_header, with_header


class Piece(NamedTuple):
    item: str  # what the user calls it, such as `skill pdf`; a skill has many pieces
    slot: Slot
    value: File


def render(bundle: Bundle, home: Home) -> Iterator[Piece]:
    if bundle.rules:
        yield Piece("rules", Slot("block", str(home.rules)), block_of(bundle.rules))
    for name, agent in bundle.roles.items():
        path = home.folders("agents")[0] / f"{name}{home.agent_suffix}"
        yield _file(f"role {name}", path, File(home.agent_text(name, agent).encode()))
    skills = home.folders("skills")[0]
    for name, text in bundle.commands.items():
        if home.takes_commands:
            path = home.folders("commands")[0] / f"{name}.md"
            yield _file(f"command {name}", path, File(text.encode()))
        elif name not in bundle.skills:
            yield _file(f"command {name}", skills / name / SKILL_FILE, _as_skill(name, text))
    for name, files in bundle.skills.items():
        for relative, file in files.items():
            yield _file(f"skill {name}", skills / name / relative, file)
    for name, server in bundle.tools.items():
        slot = Slot("entry", str(home.servers_file), (*home.servers_key, name))
        try:
            yield Piece(f"tool {name}", slot, entry_of(home.server_entry(server)))
        except WipdeckError as error:
            raise WipdeckError(f"[tools.{name}]: {error}") from None


def _file(item: str, path: Path, file: File) -> Piece:
    return Piece(item, Slot("file", str(path)), file)


def _as_skill(name: str, command: str) -> File:
    header, body = read_header(command)
    about = header.get("description") or f"The user's {name} command"
    body = body.replace("$ARGUMENTS", "[what the user wrote with this skill's name]")
    return File(with_header({"name": name, "description": about}, body).encode())
