"""What the built-in adapters have in common."""

import json
import re
from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from harness.adapter import Adapter, HeadlessRequest, LaunchRequest, Reply
from harness.adapters.programs import find_program, version_of
from state.errors import WipdeckError
from state.stores.store import Store, home

Json = dict[str, Any]

MCP_SERVER = "wipdeck"
# Our tools may wait for other models, under deadlines of their own.
MCP_SECONDS = 24 * 3600
# Goes before the name of an injected command where the harness or the user has taken that name.
COMMAND_PREFIX = "wipdeck:"

_COMMAND = re.compile(r"/[^\s/]+( [^\n]*)?")
# At the start of a prompt, these open a command, a shell, a memory or a Python cell.
_MODE_SIGNS = ("/", "!", "#", "$", "&")
# The fault is then in what was sent, and would be the same with any provider.
_BAD_REQUEST = (400, 413, 422)


class BuiltInAdapter(Adapter):
    """A harness whose command is its id, with a store, and with JSON Lines as headless output."""

    takes_instructions = True
    store_variables: tuple[str, ...]
    open_store: Callable[[Mapping[str, str]], Store]

    def __init__(self) -> None:
        self._stores: dict[tuple[tuple[str, str], ...], Store] = {}

    def executable(self, env: Mapping[str, str]) -> str | None:
        return find_program(self.id, env)

    def version(self, env: Mapping[str, str]) -> str | None:
        program = self.executable(env)
        return version_of(program, env) if program else None

    def store(self, env: Mapping[str, str]) -> Store:
        found_by = self.store_env(env)
        key = tuple(found_by.items())
        return self._stores.get(key) or self._stores.setdefault(key, self.open_store(found_by))

    def store_env(self, env: Mapping[str, str]) -> dict[str, str]:
        found = {name: env[name] for name in self.store_variables if name in env}
        return {"HOME": str(home(env)), **found}

    def prepare_prompt(self, text: str) -> str:
        if _COMMAND.fullmatch(text):
            return text
        # The space closes the picker of a last @word, and keeps a last \ from escaping Enter.
        return f"{as_prose(text)} "

    def read_output(self, line: str, reply: Reply) -> None:
        # Plugins print what they like, and another version may have changed an event's shape.
        with suppress(ValueError, LookupError, TypeError, AttributeError):
            event = json.loads(line)
            if event["type"] == "wipdeck.provider_failed":  # from one of our plugins
                provider_failed(reply, event["cause"], None)
            self.read_event(event, reply)

    @abstractmethod
    def read_event(self, event: Json, reply: Reply) -> None: ...

    def program_for(self, request: LaunchRequest | HeadlessRequest) -> str:
        """The executable. Given an unknown session, some harnesses would start afresh."""
        program, store = self.require(request.env), self.store(request.env)
        if request.resume and not store.directory(request.resume):
            raise WipdeckError(f"{self.title} has no session {request.resume} in {store.location}")
        return program


def as_prose(text: str) -> str:
    """`text` with a Markdown escape before any sign that would make it something else."""
    return f"\\{text.lstrip()}" if text.lstrip().startswith(_MODE_SIGNS) else text


def option(flag: str, value: str | None) -> list[str]:
    return [flag, value] if value else []


def added_folders(request: LaunchRequest) -> list[str]:
    return [f"--add-dir={folder}" for folder in request.injection.writable if not request.read_only]


def with_schema(request: HeadlessRequest) -> str:
    """The prompt, for a harness that has no structured output."""
    if request.schema is None:
        return request.prompt
    return f"{request.prompt}\n\nReply with only JSON of this schema: {json.dumps(request.schema)}"


def provider_failed(reply: Reply, cause: str, status: int | None) -> None:
    reply.error = f"HTTP {status}: {cause}" if status and str(status) not in cause else cause
    reply.provider_trouble = status not in _BAD_REQUEST


def describe_call(tool: str, arguments: Json) -> str:
    keys = ("command", "file_path", "filePath", "pattern", "path")
    return next((f"{tool}: {arguments[key]}" for key in keys if key in arguments), tool)


def note_call(reply: Reply, tool: str, arguments: Json) -> None:
    reply.news.append(f"→ {describe_call(tool, arguments)}")


def up_to_repository(directory: str) -> Iterator[Path]:
    """The folder and its parents, as far as the top of its checkout."""
    for folder in (Path(directory), *Path(directory).parents):
        yield folder
        if (folder / ".git").exists():
            return


def first_file(*paths: Path) -> list[Path]:
    return next(([path] for path in paths if path.is_file()), [])


def command_names(*folders: Path) -> set[str]:
    return {file.stem for folder in folders for file in folder.glob("*.md")}
