"""A harness's own config folder: where it keeps rules, roles, commands, skills and MCP servers."""

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from msgspec import Struct

from harness.adapter import Access, Server
from state.config_entries import entries_at
from state.files import read_text

# How a value in `env` or `headers` names an environment variable.
REFERENCE = re.compile(r"\$\{(\w+)\}")


class Agent(Struct, frozen=True):
    """A role, as a harness can take it."""

    description: str
    access: Access
    prompt: str


class Home(ABC):
    folder: Path
    rules: Path  # the file that it reads in every project
    servers_file: Path
    servers_key: tuple[str, ...]
    takes_commands = True  # if not, a command is given to it as a skill
    agent_suffix = ".md"

    def __init__(self, env: Mapping[str, str]) -> None:
        self.env = env

    def folders(self, kind: str) -> list[Path]:
        """Where it looks for `agents`, `commands` or `skills`. We write to the first."""
        return [self.folder / kind]

    def rules_text(self) -> str:
        """All that it reads through `rules`."""
        return read_text(self.rules) if self.rules.is_file() else ""

    def servers(self) -> dict[str, Any]:
        """By name, in its own words."""
        file = self.servers_file
        return entries_at(file, read_text(file), self.servers_key) if file.is_file() else {}

    @abstractmethod
    def agent_text(self, name: str, agent: Agent) -> str: ...

    @abstractmethod
    def read_agent(self, path: Path) -> Agent: ...

    @abstractmethod
    def server_entry(self, server: Server) -> dict[str, Any]:
        """Raises if the harness has no way to say it."""

    @abstractmethod
    def read_server(self, entry: dict[str, Any]) -> dict[str, Any]:
        """The fields of a Server, not yet validated."""
