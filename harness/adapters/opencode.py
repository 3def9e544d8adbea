"""OpenCode 1 and 2: one plugin serves both, and 2 never gets to its shared service."""

import json
import re
from collections.abc import Mapping
from pathlib import Path

from harness.adapter import (
    Access,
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
    COMMAND_PREFIX,
    MCP_SECONDS,
    MCP_SERVER,
    BuiltInAdapter,
    Json,
    describe_call,
    first_file,
    note_call,
    option,
    provider_failed,
    up_to_repository,
    with_schema,
)
from harness.adapters.homes import OpenCodeHome
from harness.adapters.launch_folder import (
    LAUNCH_VARIABLE,
    PLUGINS,
    pane_folder,
    put,
    put_plugin_settings,
)
from harness.adapters.opencode_config import CONTENT, UserConfig, config_folder, merged
from harness.adapters.servers import described
from harness.environment import overridden
from state.config_entries import parse_json
from state.errors import WipdeckError
from state.files import read_text
from state.stores.opencode import OpenCodeStore
from state.stores.store import home
from state.types.panes import Screen, StateRules

_PLUGIN = PLUGINS / "opencode"
_AGENT = "wipdeck"
_TUI_CONFIG = "OPENCODE_TUI_CONFIG"
_OWN_COMMANDS = {
    *("agents", "clear", "compact", "connect", "continue", "copy", "debug", "diff", "editor"),
    *("exit", "export", "fork", "help", "init", "mcps", "models", "new", "open", "plugins"),
    *("redo", "reload", "rename", "resume", "review", "sessions", "skills", "stats", "status"),
    *("themes", "timeline", "undo", "usage"),
}
_WRITING_TOOLS = ("edit", "write", "patch", "apply_patch", "bash", "shell")
_REFUSAL = re.compile(r"(?i)permission|rejected|prevents you from using|^wipdeck:")


class OpenCodeAdapter(BuiltInAdapter):
    id = "opencode"
    title = "OpenCode"
    install_hint = "install it with `npm install -g opencode-ai`"
    tested_versions = ("1.19.5", "2.2.5")
    open_store = OpenCodeStore
    store_variables = OpenCodeStore.variables
    session_variables = (
        "OPENCODE",
        "OPENCODE_PID",
        "OPENCODE_SESSION_ID",
        "OPENCODE_TERMINAL",
        "AGENT",
    )

    def launch(self, request: LaunchRequest) -> Launch:
        program, folder = self.program_for(request), pane_folder(request.pane)
        user, injection = UserConfig(request.directory, request.env), request.injection
        servers, env = _servers(injection.equipment, request.env)
        config = merged(_extras(injection, user), servers)
        config |= _confined("read", user, injection.equipment) if request.read_only else {}
        if request.model:
            config["model"] = request.model
            agents = config.setdefault("agent", {})
            agent = agents.setdefault(config.get("default_agent", "build"), {})
            agent["model"] = request.model
            agent |= {"variant": request.effort} if request.effort else {}
        if self._is_first_line(env):
            env = overridden(env, **{_TUI_CONFIG: _tui_config(folder, env)})
            flags = option("--model", request.model)
            flags += ["--agent", _AGENT] if request.read_only else []
        else:
            flags = ["--standalone"]
        # No flag changes a resumed session's model, and in version 2 none forks: the plugin does.
        change = request.resume and (request.fork or request.model)
        flags += [] if change else option("--session", request.resume)
        put_plugin_settings(
            folder,
            injection,
            "read" if request.read_only else None,
            resume=request.resume,
            change=change
            and {"fork": request.fork, "model": request.model, "variant": request.effort},
        )
        return Launch(
            command=[program, *flags, *request.arguments],
            env=_configured(env, request.directory, folder, config),
            rules=StateRules(reports=True, has_plugin=True),
            session_id=None if request.fork else request.resume,
        )

    def input_box(self, screen: Screen) -> InputBox:
        """The box is the rows of ┃ around the cursor that end in ╹, less its model line."""
        column, row = screen.cursor
        edge = screen.lines[row].find("┃")
        signs = "".join(line[edge : edge + 1] or " " for line in screen.lines)
        box = next((m for m in re.finditer("┃{3,}╹", signs) if m.start() <= row < m.end()), None)
        if edge < 0 or not box or not screen.cursor_visible:
            return "hidden"
        # The box is as wide as its foot; a sidebar may follow.
        foot = re.match("╹▀*", screen.lines[box.end() - 1][edge:])
        end = edge + foot.end() if foot and foot.end() > 1 else None
        rows = screen.lines[box.start() : box.end() - 2]
        typed = "".join(line[edge + 1 : end] for line in rows).strip()
        is_empty = column == edge + 3 and (not typed or typed.startswith("Ask anything"))
        is_shell = screen.lines[box.end() - 2][edge + 1 :].lstrip().startswith("Shell")
        return "empty" if is_empty and not is_shell else "filled"

    def slash_command(self, name: str, directory: str, env: Mapping[str, str]) -> str:
        return f"/{_command_name(name, UserConfig(directory, env).commands())}"

    def has_workflow_plugin(self, directory: str, env: Mapping[str, str]) -> bool:
        return UserConfig(directory, env).has_plugin("opencode-workflow")

    def own_rules(self, directory: str, env: Mapping[str, str]) -> list[Path]:
        folders = list(up_to_repository(directory))
        own, theirs = ([f / name for f in folders] for name in ("AGENTS.md", "CLAUDE.md"))
        shared = [config_folder(env) / "AGENTS.md"]
        if self._is_first_line(env):
            shared.append(home(env) / ".claude/CLAUDE.md")
            own = own if first_file(*own) else theirs
        return [*first_file(*shared), *(file for file in own if file.is_file())]

    def home(self, env: Mapping[str, str]) -> OpenCodeHome:
        return OpenCodeHome(env)

    def headless(self, request: HeadlessRequest, scratch: Path) -> HeadlessLaunch:
        program, user = self.program_for(request), UserConfig(request.directory, request.env)
        config, env = _servers(request.equipment, request.env)
        config |= _confined(request.access, user, request.equipment)
        if self._is_first_line(request.env):
            flags = [*option("--model", request.model), *option("--variant", request.effort)]
            config["experimental"] = {"continue_loop_on_deny": True}
        else:
            effort = f"#{request.effort}" if request.effort else ""
            flags = ["--standalone", *option("--model", request.model and request.model + effort)]
        injection = Injection(
            instructions=request.instructions,
            guard_command=request.guard_command,
            equipment=request.equipment,
        )
        put_plugin_settings(scratch, injection, request.access, headless=True)
        title = " ".join(request.prompt[:60].split())  # which spares a request for one
        command = [
            *(program, "run", "--format=json", f"--agent={_AGENT}", *flags, *request.arguments),
            *(["--session", request.resume] if request.resume else [f"--title={title}"]),
            *(f"--file={path}" for path in request.attachments),
        ]
        env = _configured(env, request.directory, scratch, config)
        return HeadlessLaunch(command, env, with_schema(request))

    def read_event(self, event: Json, reply: Reply) -> None:
        reply.session_id = event.get("sessionID", reply.session_id)
        match event:
            case {"type": "step_start"}:
                reply.text = ""
                reply.requests += 1
            case {"type": "text", "part": {"text": text}}:
                reply.text += text
                reply.news.append(text)
            case {"type": "tool_use", "part": {"tool": tool, "state": state}}:
                if _REFUSAL.search(str(state.get("error", ""))):
                    reply.refused.append(describe_call(tool, state["input"]))
                else:
                    reply.may_have_edited |= tool in _WRITING_TOOLS
                    note_call(reply, tool, state["input"])
            case {"type": "error", "error": error}:
                _read_error(error, reply)

    def read_failure(self, complaint: str, reply: Reply) -> None:
        # Of two calls that both find a new database, one loses, and is worth another try.
        reply.error, reply.provider_trouble = complaint, "before reporting readiness" in complaint

    def _is_first_line(self, env: Mapping[str, str]) -> bool:
        if version := self.version(env):
            return version.startswith(("0.", "1."))
        raise WipdeckError("`opencode --version` gives no version; reinstall OpenCode")


def _read_error(error: Json, reply: Reply) -> None:
    kind, details = error.get("name") or error.get("type", ""), error.get("data", error)
    cause = details.get("message") or kind
    if kind.startswith(("API", "Provider", "provider")):
        provider_failed(reply, cause, details.get("statusCode") or details.get("status"))
    else:
        reply.error = cause


def _extras(injection: Injection, user: UserConfig) -> Json:
    taken = user.commands()
    config: Json = {
        "permission": {},
        "command": {
            _command_name(each.name, taken): {
                "description": each.description,
                "template": each.prompt,
            }
            for each in injection.slash_commands
        },
    }
    if injection.mcp_command:
        server = {"type": "local", "command": injection.mcp_command, "codemode": False}
        config["mcp"] = {MCP_SERVER: server | {"timeout": MCP_SECONDS * 1000}}
        config["permission"][f"{MCP_SERVER}_*"] = "allow"
    folders = (*injection.writable, *injection.equipment.readable)
    config["permission"] |= _granted(injection.equipment, folders, user)
    if folders:
        ours = config["permission"]["external_directory"]
        config["permission"]["external_directory"] = user.rules("external_directory") | ours
    return config


def _servers(equipment: Equipment, env: Mapping[str, str]) -> tuple[Json, dict[str, str]]:
    if not equipment.servers:
        return {}, dict(env)
    entries, env = described(equipment, OpenCodeHome(env))
    direct = {"enabled": True, "codemode": False}
    return {"mcp": {name: entry | direct for name, entry in entries.items()}}, env


def _granted(equipment: Equipment, folders: tuple[str, ...], user: UserConfig) -> Json:
    rules: Json = {}
    for name in equipment.unasked:
        rules |= {f"{name}_*": "allow"} | user.denied_tools(f"{name}_")
    if folders:
        rules["external_directory"] = {f"{folder}/*": "allow" for folder in folders}
    return rules


def _command_name(name: str, taken: set[str]) -> str:
    return COMMAND_PREFIX + name if name in taken | _OWN_COMMANDS else name


def _confined(access: Access, user: UserConfig, equipment: Equipment) -> Json:
    """An agent's own rules come last and win, so the user's denials are repeated in them."""

    def allowed(action: str, **more: str) -> Json:
        denied = {key: "deny" for key, effect in user.rules(action).items() if effect == "deny"}
        return {"*": "allow"} | more | denied

    rules: Json = {"*": "deny"}
    if access != "none":
        secrets = dict.fromkeys(("*.env", "*.env.*"), "deny")
        rules |= {"read": allowed("read", **secrets), "glob": "allow", "grep": "allow"}
        rules |= {f"{MCP_SERVER}_*": "allow"} | _granted(equipment, equipment.readable, user)
    if access == "edit":
        # A skill's folder may be reached, but only to be read. Its path may be given either way.
        skills = dict.fromkeys(("../*", *(f"{each}/*" for each in equipment.readable)), "deny")
        rules |= {
            "edit": allowed("edit", **skills),
            "bash": {"*": "ask"} | user.rules("*", "bash", "shell"),
        }
    return {"agent": {_AGENT: {"mode": "primary", "permission": rules}}, "default_agent": _AGENT}


def _configured(
    env: Mapping[str, str], directory: str, folder: Path, config: Json
) -> dict[str, str]:
    theirs = parse_json(env.get(CONTENT) or "{}", CONTENT)
    content = json.dumps(merged(theirs, config | {"plugin": [_PLUGIN.as_uri()]}))
    # It takes its folder from PWD rather than from the working directory.
    return overridden(env, **{CONTENT: content}) | {"PWD": directory, LAUNCH_VARIABLE: str(folder)}


def _tui_config(folder: Path, env: Mapping[str, str]) -> str:
    """OpenCode 1 takes plugins for its interface from a file of their own."""
    file = Path(env.get(_TUI_CONFIG, ""))
    theirs = parse_json(read_text(file), str(file)) if file.is_file() else {}
    plugins = [
        str(file.parent / each) if isinstance(each, str) and each.startswith(".") else each
        for each in theirs.get("plugin", ())
    ]
    return put(folder / "tui.json", theirs | {"plugin": [*plugins, (_PLUGIN / "tui.js").as_uri()]})
