"""Claude Code: state by OSC 7501, the rest through a plugin folder and flags."""

import base64
import json
import re
import uuid
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from harness import guard_wire
from harness.adapter import (
    Equipment,
    HeadlessLaunch,
    HeadlessRequest,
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
    describe_call,
    note_call,
    option,
    provider_failed,
)
from harness.adapters.homes import ClaudeHome
from harness.adapters.launch_folder import INSTRUCTIONS, pane_folder, put, put_commands
from harness.adapters.rule_files import with_imports
from harness.adapters.servers import described
from harness.adapters.shell_hooks import Hooks, guard_hooks, pane_hooks
from harness.attachments import media_type
from state.stores.claude import ClaudeStore
from state.stores.store import home
from state.types.panes import Pane, Screen, StateRules

_RULES = StateRules(reports=True, startup_dialogs=(r"(?i)enter to (confirm|continue)", r"❯ \d\. "))
_READING = "Read,Grep,Glob"
_EDITING = "Edit,Write,NotebookEdit,Bash"
_TOOLS = {"none": "", "read": _READING, "edit": f"{_READING},{_EDITING}"}
_INSISTS = "[structured-output-enforce]"
_BORDER = re.compile("─{3}")


class ClaudeAdapter(BuiltInAdapter):
    id = "claude"
    title = "Claude Code"
    family = "anthropic"
    install_hint = "install it with `npm install -g @anthropic-ai/claude-code`"
    tested_versions = ("2.1.358",)
    open_store = ClaudeStore
    store_variables = ClaudeStore.variables
    session_variables = (
        *("CLAUDECODE", "CLAUDE_PID", "CLAUDE_PROJECT_DIR", "CLAUDE_ENV_FILE", "AI_AGENT"),
        *("CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_EXECPATH", "CLAUDE_CODE_CHILD_SESSION"),
        *("CLAUDE_CODE_SESSION_ID", "CLAUDE_CODE_SESSION_ATTENDED", "CLAUDE_EFFORT"),
        *("CLAUDE_CODE_MESSAGING_SOCKET", "CLAUDE_CODE_MESSAGING_TOKEN"),
        *("CLAUDE_CODE_CHILD_NOTES_DIR", "CLAUDE_CODE_STARTER_READS_FOLDER_SETTINGS"),
    )

    def launch(self, request: LaunchRequest) -> Launch:
        program, folder = self.program_for(request), pane_folder(request.pane)
        injection = request.injection
        new_id = None if request.resume and not request.fork else str(uuid.uuid4())
        if {"-c", "--continue", "-r", "--resume", "--session-id"} & set(request.arguments):
            new_id = None
        put_commands(folder, injection.slash_commands)
        servers, env = _mcp(folder, injection.mcp_command, injection.equipment, request.env)
        command = [
            program,
            *request.arguments,
            *added_folders(request),
            *servers,
            *(_only_tools(_READING) if request.read_only else []),
            *_plugin(folder, pane_hooks(injection, guard_wire.CLAUDE, "SessionStart")),
            *_conversation(request, folder, injection.instructions),
            *(["--fork-session"] if request.resume and request.fork else []),
            *option("--session-id", new_id),
        ]
        session_id = new_id or request.resume
        return Launch(command=command, env=env, rules=_RULES, session_id=session_id)

    def session_id(self, pane: Pane, env: Mapping[str, str]) -> str | None:
        if pane.session_id or pane.state in ("starting", "exited"):
            return pane.session_id
        # With hooks switched off, only Claude's own list of processes follows /clear.
        with suppress(OSError, ValueError, LookupError):
            listed = ClaudeHome(env).folder / "sessions" / f"{pane.pid}.json"
            return str(json.loads(listed.read_bytes())["sessionId"])
        return None

    def input_box(self, screen: Screen) -> InputBox:
        borders = [row for row, line in enumerate(screen.lines) if _BORDER.match(line)]
        if len(borders) < 2 or not screen.lines[borders[-2] + 1].startswith(("❯", "!")):
            return "hidden"
        rows = screen.solid_lines[borders[-2] + 1 : borders[-1]]
        return "filled" if "".join(rows).removeprefix("❯").strip() else "empty"

    def slash_command(self, name: str, directory: str, env: Mapping[str, str]) -> str:
        return f"/{COMMAND_PREFIX}{name}"  # as Claude Code names any plugin's commands

    def own_rules(self, directory: str, env: Mapping[str, str]) -> list[Path]:
        folders = [*reversed(Path(directory).parents), Path(directory)]
        names = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")
        own = with_imports([ClaudeHome(env).rules], home(env))
        # What a project imports from outside the working folder is loaded only once approved.
        files = (folder / name for folder in folders for name in names)
        return own + with_imports(files, home(env), within=Path(directory))

    def home(self, env: Mapping[str, str]) -> ClaudeHome:
        return ClaudeHome(env)

    def headless(self, request: HeadlessRequest, scratch: Path) -> HeadlessLaunch:
        servers, env = _mcp(scratch, (), request.equipment, request.env)
        command = [
            self.program_for(request),
            *request.arguments,
            *servers,
            *_only_tools(_TOOLS[request.access]),
            *(["--allowedTools", "Edit(./**)"] if request.access == "edit" else []),
            *_plugin(scratch, guard_hooks(request.guard_command, guard_wire.CLAUDE)),
            *_conversation(request, scratch, request.instructions),
            *option("--json-schema", (request.schema and json.dumps(request.schema)) or None),
            *("--print", "--verbose", "--input-format=stream-json", "--output-format=stream-json"),
        ]
        content = [
            *map(_attachment, request.attachments),
            {"type": "text", "text": as_prose(request.prompt)},
        ]
        message = {"type": "user", "message": {"role": "user", "content": content}}
        # A prompt may quote a diff, in which an @path must not pull that file in.
        quick = {"CLAUDE_CODE_MAX_RETRIES": "0", "CLAUDE_CODE_DISABLE_FILE_MENTIONS": "1"}
        return HeadlessLaunch(command, env | quick, json.dumps(message) + "\n")

    def read_event(self, event: Json, reply: Reply) -> None:
        reply.session_id = event.get("session_id", reply.session_id)
        if event["type"] == "assistant":
            _read_message(event["message"]["content"], reply)
        elif event.get("isSynthetic") and _INSISTS in str(event.get("message")):
            reply.prose = reply.prose or reply.text
        elif event["type"] == "result":
            _read_result(event, reply)


def _read_message(blocks: list[Json], reply: Reply) -> None:
    reply.text = "".join(block.get("text", "") for block in blocks)
    reply.news.append(reply.text)
    for call in (block for block in blocks if block["type"] == "tool_use"):
        reply.may_have_edited |= call["name"] in _EDITING.split(",")
        if call["name"] == "StructuredOutput":
            reply.data = call["input"]
        else:
            note_call(reply, call["name"], call["input"])


def _read_result(event: Json, reply: Reply) -> None:
    said = event.get("result") or "; ".join(event.get("errors", ()))
    status = event.get("api_error_status")
    if not event["is_error"]:
        reply.text, reply.data = reply.prose or said, event.get("structured_output")
    elif status or event.get("terminal_reason") == "api_error":
        provider_failed(reply, said, status)
    else:
        reply.error = said or event["subtype"]
    reply.requests += event["num_turns"]
    for denial in event["permission_denials"]:
        reply.refused.append(describe_call(denial["tool_name"], denial["tool_input"]))


def _conversation(
    request: LaunchRequest | HeadlessRequest, folder: Path, instructions: str
) -> list[str]:
    file = instructions and put(folder / INSTRUCTIONS, instructions)
    return [
        *option("--model", request.model),
        *option("--effort", request.effort),
        *option("--resume", request.resume),
        *option("--append-system-prompt-file", file),
        # Otherwise a resumed session keeps the instructions that it began with.
        *(["--system-prompt-snapshot", "off"] if file and request.resume else []),
    ]


def _plugin(folder: Path, hooks: Hooks) -> list[str]:
    """Of several `--settings` only the last counts, so the hooks go in a plugin."""
    put(folder / ".claude-plugin/plugin.json", {"name": COMMAND_PREFIX.rstrip(":")})
    put(folder / "hooks/hooks.json", {"hooks": hooks})
    return ["--plugin-dir", str(folder)]


def _mcp(
    folder: Path, command: tuple[str, ...], equipment: Equipment, env: Mapping[str, str]
) -> tuple[list[str], dict[str, str]]:
    """The flags for our server and the equipment, and the environment that they need."""
    servers, env = described(equipment, ClaudeHome(env))
    allowed = [f"mcp__{name}" for name in equipment.unasked]
    allowed += [f"Read(/{each}/**)" for each in equipment.readable]
    if command:
        ours = {"command": command[0], "args": command[1:], "timeout": MCP_SECONDS * 1000}
        servers[MCP_SERVER] = ours
        allowed.append(f"mcp__{MCP_SERVER}")
    flags = [word for rule in allowed for word in ("--allowedTools", rule)]
    if servers:
        flags += ["--mcp-config", put(folder / "servers.json", {"mcpServers": servers})]
    return flags, env


def _only_tools(tools: str) -> list[str]:
    """No permission mode is read-only by itself, since the user's allow rules hold in all."""
    return ["--tools", tools, "--strict-mcp-config", "--permission-mode", "dontAsk"]


def _attachment(path: str) -> Json:
    kind = media_type(path)
    data = base64.b64encode(Path(path).read_bytes()).decode()
    source = {"type": "base64", "media_type": kind, "data": data}
    return {"type": "image" if kind.startswith("image/") else "document", "source": source}
