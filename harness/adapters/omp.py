"""Oh My Pi: an extension reports state and carries the hooks; a settings overlay does the rest."""

import re
from collections.abc import Mapping
from pathlib import Path

from harness.adapter import (
    Access,
    HeadlessLaunch,
    HeadlessRequest,
    Injection,
    InputBox,
    Launch,
    LaunchRequest,
    Reply,
)
from harness.adapters.built_in import (
    COMMAND_PREFIX,
    MCP_SECONDS,
    MCP_SERVER,
    BuiltInAdapter,
    Json,
    added_folders,
    as_prose,
    command_names,
    describe_call,
    first_file,
    note_call,
    option,
    provider_failed,
    up_to_repository,
    with_schema,
)
from harness.adapters.homes import OmpHome
from harness.adapters.launch_folder import (
    LAUNCH_VARIABLE,
    PLUGINS,
    pane_folder,
    put,
    put_commands,
    put_plugin_settings,
)
from harness.adapters.rule_files import with_imports
from harness.adapters.servers import described
from state.stores.omp import OmpStore
from state.stores.store import home
from state.types.panes import Screen, StateRules

_RULES = StateRules(reports=True)
_READING = "read,grep,glob"
_WRITING_TOOLS = ("edit", "write", "bash")
_TOOLS: dict[Access, list[str]] = {
    "none": ["--no-tools"],
    "read": ["--tools", _READING],
    "edit": ["--tools", ",".join([_READING, *_WRITING_TOOLS])],
}
_OWN_COMMANDS = {
    *("advisor", "agents", "branch", "clear", "compact", "context", "copy", "exit", "export"),
    *("fork", "git", "goal", "handoff", "init", "loop", "mcp", "memory", "model", "new", "plan"),
    *("queue", "resume", "review", "session", "settings", "share", "stats", "status", "switch"),
    *("todo", "tools", "tree", "usage"),
}
# It also takes commands and rules from the folders of these.
_AGENT_FOLDERS = (".omp", ".claude", ".codex", ".agent", ".agents", ".opencode")
_REFUSAL = re.compile(r"requires approval|blocked by|^wipdeck:", re.IGNORECASE)


class OmpAdapter(BuiltInAdapter):
    id = "omp"
    title = "Oh My Pi"
    install_hint = "install it with `bun install -g @oh-my-pi/pi-coding-agent`"
    tested_versions = ("18.2.3",)
    open_store = OmpStore
    store_variables = OmpStore.variables
    session_variables = ("OMPCODE",)

    def launch(self, request: LaunchRequest) -> Launch:
        program, folder = self.program_for(request), pane_folder(request.pane)
        injection, taken = request.injection, _taken_names(request.directory, request.env)
        put_commands(folder, injection.slash_commands, lambda name: _command_name(name, taken))
        env = _put_servers(folder, injection, request.env)
        allowed = {_tool_name(name): "allow" for name in injection.mcp_tools}
        # A long paste would open a menu instead of going into the box.
        settings = {"paste": {"largeMenuThreshold": 0}, "tools": {"approval": allowed}}
        access: Access | None = "read" if request.read_only else None
        command = [
            *(program, *request.arguments, *added_folders(request), "--extension", str(folder)),
            *_flags(request, folder, injection, access, settings),
            *option("--fork" if request.fork else "--resume", request.resume),
        ]
        return Launch(
            command=command,
            env=env | {LAUNCH_VARIABLE: str(folder)},
            rules=_RULES,
            session_id=None if request.fork else request.resume,
        )

    def input_box(self, screen: Screen) -> InputBox:
        """Only the default shape of box is known; the others show by their cursor alone."""
        if not screen.cursor_visible:
            return "hidden"
        top = row = screen.cursor[1]
        while top and not screen.lines[top][:3].strip():  # the further lines of a draft
            top -= 1
        if not re.match("╰─( |$)", screen.lines[top]):
            return "unknown"
        typed = "".join(screen.solid_lines[top:]).strip("╰─╯ ")
        return "filled" if typed or top < row else "empty"

    def slash_command(self, name: str, directory: str, env: Mapping[str, str]) -> str:
        return f"/{_command_name(name, _taken_names(directory, env))}"

    def own_rules(self, directory: str, env: Mapping[str, str]) -> list[Path]:
        files = [OmpHome(env).rules]
        for depth, folder in enumerate(up_to_repository(directory)):
            nearby = [] if depth else [".claude/CLAUDE.md"]
            names = (".omp/AGENTS.md", *nearby, ".agents/AGENTS.md", "AGENTS.md", "CLAUDE.md")
            files += first_file(*(folder / name for name in names))
        return with_imports(files, home(env))

    def home(self, env: Mapping[str, str]) -> OmpHome:
        return OmpHome(env)

    def headless(self, request: HeadlessRequest, scratch: Path) -> HeadlessLaunch:
        injection = Injection(
            instructions=request.instructions,
            guard_command=request.guard_command,
            equipment=request.equipment,
        )
        settings: Json = {
            "async": {"enabled": False},
            "retry": {"enabled": False, "modelFallback": False},
        }
        if request.access == "edit":  # the extension keeps both inside the checkout
            settings["tools"] = {"approval": {"edit": "allow", "write": "allow"}}
        command = [
            *(self.program_for(request), "--print", "--mode=json", "--no-title"),
            *request.arguments,
            *(["--extension", str(scratch)] if request.equipment.servers else []),
            *_flags(request, scratch, injection, request.access, settings),
            *option("--resume", request.resume),
            *(f"@{path}" for path in request.attachments),
        ]
        env = _put_servers(scratch, injection, request.env) | {LAUNCH_VARIABLE: str(scratch)}
        return HeadlessLaunch(command, env, as_prose(with_schema(request)))

    def read_event(self, event: Json, reply: Reply) -> None:
        match event:
            case {"type": "session", "id": session_id}:
                reply.session_id = session_id
            case {"type": "message_end", "message": {"role": "assistant"} as message}:
                reply.text = _text(message)
                reply.news.append(reply.text)
                reply.requests += 1
                if message["stopReason"] == "error":
                    provider_failed(reply, message["errorMessage"], message.get("errorStatus"))
            case {"type": "tool_execution_start", "toolName": tool}:
                reply.may_have_edited |= tool in _WRITING_TOOLS
                note_call(reply, tool, event["args"])
            case {"type": "turn_end", "message": message, "toolResults": results}:
                calls = {part.get("id"): part for part in message["content"]}
                for result in results:
                    if result["isError"] and _REFUSAL.search(_text(result)):
                        call = calls[result["toolCallId"]]
                        reply.refused.append(describe_call(call["name"], call["arguments"]))


def _put_servers(folder: Path, injection: Injection, env: Mapping[str, str]) -> dict[str, str]:
    """Returns the environment that they need."""
    servers, env = described(injection.equipment, OmpHome(env))
    if ours := injection.mcp_command:
        servers[MCP_SERVER] = {"command": ours[0], "args": ours[1:], "timeout": MCP_SECONDS * 1000}
    put(folder / ".mcp.json", {"mcpServers": servers})
    return env


def _flags(
    request: LaunchRequest | HeadlessRequest,
    folder: Path,
    injection: Injection,
    access: Access | None,
    settings: Json,
) -> list[str]:
    tools, is_headless = map(_tool_name, injection.mcp_tools), isinstance(request, HeadlessRequest)
    put_plugin_settings(folder, injection, access, tools=list(tools), headless=is_headless)
    return [
        *("--extension", str(PLUGINS / "omp.js")),
        *("--config", put(folder / "overlay.yml", settings)),
        "--allow-home",  # or it would move to a temporary folder
        *option("--model", request.model),
        *option("--thinking", request.effort),
        # The list of tools leaves those of MCP servers callable; the mode makes them ask.
        *([*_TOOLS[access], "--approval-mode", "always-ask"] if access else []),
    ]


def _text(message: Json) -> str:
    return "".join(part.get("text", "") for part in message["content"])


def _tool_name(name: str) -> str:
    return f"mcp__{MCP_SERVER}_{re.sub(r'[^a-z0-9]+', '_', name.lower())}"


def _taken_names(directory: str, env: Mapping[str, str]) -> set[str]:
    places = (home(env), *up_to_repository(directory))
    folders = [OmpHome(env).folder, *(place / name for place in places for name in _AGENT_FOLDERS)]
    return _OWN_COMMANDS | command_names(*(folder / "commands" for folder in folders))


def _command_name(name: str, taken: set[str]) -> str:
    return COMMAND_PREFIX + name if name in taken else name
