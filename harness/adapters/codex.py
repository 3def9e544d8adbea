"""Codex: state by OSC 7501, the rest through `-c` overrides, and never its shared daemon."""

import re
import shlex
import sys
from collections.abc import Mapping
from pathlib import Path

from harness import guard_wire
from harness.adapter import (
    Equipment,
    HeadlessLaunch,
    HeadlessRequest,
    Injection,
    InputBox,
    Launch,
    LaunchRequest,
    Reply,
)
from harness.adapters.built_in import (
    MCP_SECONDS,
    MCP_SERVER,
    BuiltInAdapter,
    Json,
    added_folders,
    first_file,
    note_call,
    option,
    provider_failed,
    up_to_repository,
)
from harness.adapters.codex_server import effective_config, overrides, trusted_hooks
from harness.adapters.homes import CodexHome
from harness.adapters.launch_folder import INSTRUCTIONS, LAUNCH_VARIABLE, PLUGINS, pane_folder, put
from harness.adapters.servers import described
from harness.adapters.shell_hooks import Hooks, guard_hooks, harmless, hook, pane_hooks
from harness.attachments import PDF, media_type
from harness.host.address import STATUS_VARIABLE
from state.errors import WipdeckError
from state.stores.codex import CodexStore
from state.types.panes import Screen, StateRules

_RULES = StateRules(reports=True, startup_dialogs=(r"(?m)^› \d\. ", r"(?i)press enter to"))
_RULE_FILES = ("AGENTS.override.md", "AGENTS.md")
_BEYOND_THE_SANDBOX = ("apps", "plugins", "browser_use", "computer_use", "image_generation")
_TOOL_FEATURES = ("shell_tool", "unified_exec", "view_image", "goals", "sleep_tool", "tool_suggest")
_STATUS = re.compile(r"status:? (\d{3})")
_REFUSAL = re.compile(r"tools::router: error=(.*(?:blocked|reject).*)")
_WATCH_SECONDS = 7 * 24 * 3600


class CodexAdapter(BuiltInAdapter):
    id = "codex"
    title = "Codex"
    family = "openai"
    install_hint = "install it with `npm install -g @openai/codex`"
    tested_versions = ("0.177.4",)
    open_store = CodexStore
    store_variables = CodexStore.variables
    session_variables = (
        *("CODEX_THREAD_ID", "CODEX_SESSION_ID", "CODEX_TOOL_CALL_ID", "CODEX_CI", "CODEX_VERSION"),
        *("CODEX_SANDBOX", "CODEX_SANDBOX_NETWORK_DISABLED", "CODEX_PERMISSION_PROFILE"),
    )

    def launch(self, request: LaunchRequest) -> Launch:
        program, folder = self.program_for(request), pane_folder(request.pane)
        env = request.env | {LAUNCH_VARIABLE: str(folder)}
        injection, limits = request.injection, []
        if request.read_only:
            limits = _confined("read-only", effective_config(program, request.directory, env))
        servers, equipped = _servers(injection.equipment, env)
        hooks = pane_hooks(injection, _dialect(request), "UserPromptSubmit") | _subagent_hooks()
        hooks = _instructed(hooks, folder, injection.instructions)
        verb = ["fork" if request.fork else "resume", request.resume] if request.resume else []
        command = [
            program,
            *verb,
            "--no-daemon",
            *request.arguments,
            *_model(request),
            *limits,
            *added_folders(request),
            *_mcp(injection, env),
            *servers,
            *trusted_hooks(program, hooks, request.directory, env),
            # Otherwise it asks in which folder to carry on a session from another.
            *option("--cd", request.resume and request.directory),
        ]
        session_id = None if request.fork else request.resume
        return Launch(command=command, env=equipped, rules=_RULES, session_id=session_id)

    def input_box(self, screen: Screen) -> InputBox:
        column, row = screen.cursor
        above = [at for at in range(row + 1) if screen.lines[at].startswith(("›", "!"))]
        if not screen.cursor_visible or not above:
            return "hidden"
        # Braille dots drift around an empty box.
        typed = re.sub(r"[\s\u2800-\u28ff]", "", screen.solid_lines[row]).removeprefix("›")
        return "empty" if (column, row) == (2, above[-1]) and not typed else "filled"

    def own_rules(self, directory: str, env: Mapping[str, str]) -> list[Path]:
        folders = [CodexHome(env).folder, *reversed(list(up_to_repository(directory)))]
        return [file for f in folders for file in first_file(*(f / name for name in _RULE_FILES))]

    def home(self, env: Mapping[str, str]) -> CodexHome:
        return CodexHome(env)

    def headless(self, request: HeadlessRequest, scratch: Path) -> HeadlessLaunch:
        if PDF in map(media_type, request.attachments):
            raise WipdeckError("Codex takes no PDF; attach images, or choose another harness")
        program, env = self.program_for(request), request.env | {LAUNCH_VARIABLE: str(scratch)}
        config = effective_config(program, request.directory, env)
        servers, equipped = _servers(request.equipment, env)
        hooks = guard_hooks(request.guard_command, guard_wire.CODEX)
        if request.access == "none":  # some tools cannot be switched off
            hooks = {"PreToolUse": [hook("echo 'this call may use no tool' >&2; exit 2")]}
        hooks = _instructed(hooks, scratch, request.instructions)
        command = [
            *(program, "exec", "--json", "--skip-git-repo-check", *request.arguments),
            # An allow rule runs its command outside the sandbox.
            *(["--ignore-rules"] if request.access != "edit" else []),
            *_confined("workspace-write" if request.access == "edit" else "read-only", config),
            *(_no_tools() if request.access == "none" else []),
            *servers,
            *_no_retries(config),
            *_model(request),
            *trusted_hooks(program, hooks, request.directory, env),
            *(
                ["--output-schema", put(scratch / "schema", request.schema)]
                if request.schema
                else []
            ),
            *option("resume", request.resume),
            *(f"--image={path}" for path in request.attachments),
            *("--", "-"),
        ]
        return HeadlessLaunch(command, equipped, request.prompt)

    def read_event(self, event: Json, reply: Reply) -> None:
        match event:
            case {"type": "thread.started", "thread_id": thread}:
                reply.session_id, reply.requests = thread, 1
            case {"type": "item.completed", "item": {"type": "agent_message", "text": text}}:
                reply.text = text
                reply.news.append(text)
            case {"type": "item.started", "item": {"type": "command_execution" | "file_change"}}:
                reply.may_have_edited = True
                reply.requests += 1
                for each in event["item"].get("changes") or [event["item"]]:
                    note_call(reply, each.get("kind", "shell"), each)
            case {"type": "turn.failed", "error": {"message": cause}}:
                # Of a bad request it gives only the body.
                status = _STATUS.search("status 400" if cause.startswith("{") else cause)
                provider_failed(reply, cause, int(status[1]) if status else None)
            case {"type": "error", "message": cause} if cause.startswith("Reconnecting"):
                provider_failed(reply, cause.partition("(")[2].removesuffix(")") or cause, None)

    def read_log(self, line: str, reply: Reply) -> None:
        if refusal := _REFUSAL.search(line):
            reply.refused.append(refusal[1].removeprefix("Command blocked by PreToolUse hook: "))
            reply.requests += 1


def _instructed(hooks: Hooks, folder: Path, instructions: str) -> Hooks:
    """By a hook, since `developer_instructions` would replace the user's own."""
    if not instructions:
        return hooks
    context = {"hookEventName": "SessionStart", "additionalContext": instructions}
    put(folder / INSTRUCTIONS, {"hookSpecificOutput": context})
    tell = harmless(f'cat "${LAUNCH_VARIABLE}/{INSTRUCTIONS}"')
    tell["hooks"][0]["additionalContextLimit"] = 0  # no limit
    return hooks | {"SessionStart": [tell, *hooks.get("SessionStart", [])]}


def _subagent_hooks() -> Hooks:
    roster = f'"${LAUNCH_VARIABLE}/subagents"'
    script = shlex.join([sys.executable, "-I", "-S", str(PLUGINS / "codex_subagents.py")])
    watch = f'{script} {roster} "${STATUS_VARIABLE}"'
    hooks = {"SubagentStart": [harmless(watch)], "Stop": [harmless(f"[ -f {roster} ] && {watch}")]}
    for (group,) in hooks.values():
        group["hooks"][0] |= {"async": True, "timeout": _WATCH_SECONDS}
    return hooks


def _dialect(request: LaunchRequest) -> str:
    """A pane cannot ignore the user's allow rules, so with any, the guard must stand in."""
    projects = (folder / ".codex" for folder in up_to_repository(request.directory))
    folders = [CodexHome(request.env).folder, *projects]
    if not request.read_only or not any(any(each.glob("rules/*.rules")) for each in folders):
        return guard_wire.CODEX
    if not request.injection.guard_command:
        raise WipdeckError("your Codex rules could write from a read-only pane; turn the guard on")
    return guard_wire.CODEX_READ_ONLY


def _model(request: LaunchRequest | HeadlessRequest) -> list[str]:
    effort = {"model_reasoning_effort": request.effort} if request.effort else {}
    return [*option("--model", request.model), *overrides(effort)]


def _mcp(injection: Injection, env: Mapping[str, str]) -> list[str]:
    if not injection.mcp_command:
        return []
    server = {
        "command": injection.mcp_command[0],
        "args": injection.mcp_command[1:],
        # By name alone, so that no value is on the command line.
        "env_vars": sorted({*env, STATUS_VARIABLE}),
        "default_tools_approval_mode": "approve",
        "tool_timeout_sec": MCP_SECONDS,
    }
    return overrides({f"mcp_servers.{MCP_SERVER}": server})


def _servers(equipment: Equipment, env: Mapping[str, str]) -> tuple[list[str], dict[str, str]]:
    """The flags, which must follow those of `_confined`, and the environment that they need."""
    entries, env = described(equipment, CodexHome(env))
    for name in equipment.unasked:
        entries[name] |= {"default_tools_approval_mode": "approve", "required": True}
    return overrides({f"mcp_servers.{k}": v | {"enabled": True} for k, v in entries.items()}), env


def _confined(sandbox: str, config: Json) -> list[str]:
    """Nothing leaves the sandbox: no approval, no subagent, and none of the user's servers."""
    servers = {name: {"enabled": False} for name in config.get("mcp_servers") or ()}
    settings = {"approval_policy": "never", "agents.enabled": False, "mcp_servers": servers}
    return ["--sandbox", sandbox, *overrides(settings | _off(_BEYOND_THE_SANDBOX))]


def _no_tools() -> list[str]:
    return overrides({"web_search": "disabled"} | _off(_TOOL_FEATURES))


def _no_retries(config: Json) -> list[str]:
    """A built-in provider cannot be changed; there, the first `Reconnecting` ends the call."""
    once = {"request_max_retries": 0, "stream_max_retries": 0}
    providers = dict.fromkeys(config.get("model_providers") or (), once)
    return overrides({"model_providers": providers} | _off(("unbounded_connection_retries",)))


def _off(features: tuple[str, ...]) -> Json:
    return {f"features.{name}": False for name in features}
