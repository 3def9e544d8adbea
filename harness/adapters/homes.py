"""The config folder of each built-in harness."""

import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from harness.adapter import Server
from harness.adapters.built_in import Json, first_file
from harness.adapters.opencode_config import config_folder
from harness.adapters.rule_files import with_imports
from harness.home import REFERENCE, Agent, Home
from state.config_entries import entries_at
from state.errors import WipdeckError
from state.files import read_text
from state.stores.store import home
from state.types.front_matter import read_header, with_header

_EDITING_TOOL = re.compile(r"(?i)\b(multi|notebook)?(edit|write)\b|^\W*\*\W*$")
_IMPORT_LINE = re.compile(r"(?m)^@\S+[ \t]*$")


class _ClaudeLike(Home):
    servers_key = ("mcpServers",)
    reading_tools: str

    def rules_text(self) -> str:
        texts = map(read_text, with_imports([self.rules], home(self.env)))
        return "\n\n".join(filter(None, (_IMPORT_LINE.sub("", text).strip() for text in texts)))

    def agent_text(self, name: str, agent: Agent) -> str:
        limits = {} if agent.access == "edit" else {"tools": self.reading_tools}
        return with_header({"name": name, "description": agent.description} | limits, agent.prompt)

    def read_agent(self, path: Path) -> Agent:
        header, prompt = read_header(read_text(path))
        has_tools = _EDITING_TOOL.search(str(header.get("tools") or "*"))
        barred = _EDITING_TOOL.search(str(header.get("disallowedTools")))
        edits = has_tools and not barred and header.get("permissionMode") != "plan"
        return Agent(str(header.get("description", "")), "edit" if edits else "read", prompt)

    def server_entry(self, server: Server) -> Json:
        if server.url:
            return _given(type="http", url=server.url, headers=server.headers)
        program, *words = server.command
        return _given(type="stdio", command=program, args=words, env=server.env)

    def read_server(self, entry: Json) -> Json:
        if entry.get("type") in ("sse", "ws"):
            raise WipdeckError(
                f"its transport, {entry['type']}, is not one that all harnesses have"
            )
        return _command_of(entry) | _given(url=entry.get("url"), headers=entry.get("headers"))


class ClaudeHome(_ClaudeLike):
    reading_tools = "Read, Grep, Glob"

    def __init__(self, env: Mapping[str, str]) -> None:
        super().__init__(env)
        moved = env.get("CLAUDE_CONFIG_DIR")
        self.folder = Path(moved or home(env) / ".claude")
        self.rules = self.folder / "CLAUDE.md"
        self.servers_file = Path(moved or home(env), ".claude.json")


class OmpHome(_ClaudeLike):
    reading_tools = "read, grep, glob"

    def __init__(self, env: Mapping[str, str]) -> None:
        super().__init__(env)
        usual = home(env) / (env.get("PI_CONFIG_DIR") or ".omp") / "agent"
        self.folder = Path(env.get("PI_CODING_AGENT_DIR") or usual)
        self.rules = self.folder / "AGENTS.md"
        self.servers_file = self.folder / "mcp.json"


class OpenCodeHome(Home):
    def __init__(self, env: Mapping[str, str]) -> None:
        super().__init__(env)
        self.folder = config_folder(env)
        self.rules = self.folder / "AGENTS.md"
        files = [self.folder / name for name in ("opencode.jsonc", "opencode.json")]
        self.servers_file = next(iter(first_file(*files)), files[-1])
        self.servers_key = ("mcp",)
        with suppress(OSError, WipdeckError):  # version 2 also takes them one level down
            if "type" not in self.servers().get("servers", {"type": ""}):
                self.servers_key = ("mcp", "servers")

    def folders(self, kind: str) -> list[Path]:
        return [self.folder / kind, self.folder / kind.removesuffix("s")]

    def agent_text(self, name: str, agent: Agent) -> str:
        header: Json = {"description": agent.description, "mode": "all"}
        if agent.access != "edit":  # only denials, since an agent's allow beats the user's deny
            header["permission"] = dict.fromkeys(("edit", "bash", "task"), "deny")
        return with_header(header, agent.prompt)

    def read_agent(self, path: Path) -> Agent:
        header, prompt = read_header(read_text(path))
        limits = f"{header.get('permission')} {header.get('permissions')} {header.get('tools')}"
        reads = re.search(r"'(edit|write|\*)'[^{}]{0,40}?: ('deny'|False)|^deny", limits)
        return Agent(str(header.get("description", "")), "read" if reads else "edit", prompt)

    def server_entry(self, server: Server) -> Json:
        def spelled(values: dict[str, str]) -> Json:
            return {key: REFERENCE.sub(r"{env:\1}", value) for key, value in values.items()}

        if server.url:
            return _given(type="remote", url=server.url, headers=spelled(server.headers))
        # It passes on its whole environment.
        changed = {name: value for name, value in server.env.items() if value != f"${{{name}}}"}
        return _given(type="local", command=list(server.command), environment=spelled(changed))

    def read_server(self, entry: Json) -> Json:
        def spelled(key: str) -> Json:
            values = entry.get(key, {}).items()
            return {name: re.sub(r"\{env:(\w+)\}", r"${\1}", value) for name, value in values}

        found = {"env": spelled("environment"), "headers": spelled("headers")}
        return _given(command=entry.get("command"), url=entry.get("url"), **found)


class CodexHome(Home):
    servers_key = ("mcp_servers",)
    takes_commands = False
    agent_suffix = ".toml"

    def __init__(self, env: Mapping[str, str]) -> None:
        super().__init__(env)
        self.folder = Path(env.get("CODEX_HOME") or home(env) / ".codex")
        files = [self.folder / name for name in ("AGENTS.override.md", "AGENTS.md")]
        self.rules = next(iter(first_file(*files)), files[-1])
        self.servers_file = self.folder / "config.toml"

    def folders(self, kind: str) -> list[Path]:
        more = {"skills": home(self.env) / ".agents/skills", "commands": self.folder / "prompts"}
        return [self.folder / kind, *([more[kind]] if kind in more else [])]

    def agent_text(self, name: str, agent: Agent) -> str:
        import tomlkit

        limits = {} if agent.access == "edit" else {"sandbox_mode": "read-only"}
        prompt = tomlkit.string(agent.prompt.strip(), multiline=True)
        about = {"name": name, "description": agent.description}
        return tomlkit.dumps(about | limits | {"developer_instructions": prompt})

    def read_agent(self, path: Path) -> Agent:
        table = entries_at(path, read_text(path), ())
        about, prompt = (
            str(table.get(key, "")) for key in ("description", "developer_instructions")
        )
        return Agent(about, "read" if table.get("sandbox_mode") == "read-only" else "edit", prompt)

    def server_entry(self, server: Server) -> Json:
        """It expands no variables, but can be told which ones to pass on."""
        headers, env = dict(server.headers), dict(server.env)
        passed = [name for name in server.env if env[name] == f"${{{name}}}" and env.pop(name)]
        token = re.fullmatch(f"Bearer {REFERENCE.pattern}", headers.get("Authorization", ""))
        named = {key: m[1] for key, value in headers.items() if (m := REFERENCE.fullmatch(value))}
        for key in [*named, *(["Authorization"] if token else [])]:
            del headers[key]
        for key, value in (headers | env).items():
            if REFERENCE.search(value):
                raise WipdeckError(f'Codex cannot fill in `{key}`; write it as "${{{key}}}" alone')
        return _given(
            command=server.command and server.command[0],
            args=list(server.command[1:]),
            env_vars=passed,
            url=server.url,
            bearer_token_env_var=token and token[1],
            env=env,
            http_headers=headers,
            env_http_headers=named,
        )

    def read_server(self, entry: Json) -> Json:
        env = entry.get("env", {}) | {name: f"${{{name}}}" for name in entry.get("env_vars", ())}
        named = {key: f"${{{name}}}" for key, name in entry.get("env_http_headers", {}).items()}
        if token := entry.get("bearer_token_env_var"):
            named["Authorization"] = f"Bearer ${{{token}}}"
        headers = entry.get("http_headers", {}) | named
        return _command_of(entry) | _given(env=env, url=entry.get("url"), headers=headers)


def _command_of(entry: Json) -> Json:
    command = entry.get("command") and [entry["command"], *entry.get("args", ())]
    return _given(command=command, env=entry.get("env"))


def _given(**fields: Any) -> Json:
    return {key: value for key, value in fields.items() if value}
