"""The pinned real harnesses, set up in a Sandbox to talk to the scripted model.

    harness = install("claude", sandbox, model, asks=True)
    sandbox.run("pane", "new", "--harness", harness.id)

The `model` fixture is imported from here. `install` adds to `sandbox.env`, so call it before
anything is launched. Both lines of OpenCode are `opencode`: the one installed last is on PATH.
"""

import json
import os
import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.support.model_server import ModelServer

INSTALLS = Path(__file__).parents[2] / ".harnesses"
NAMES = ("claude", "opencode1", "opencode2", "codex", "omp")
KEY = "dummy-key"
OWN_INSTRUCTIONS = "The user's own instructions"


@dataclass
class Harness:
    name: str
    id: str  # also its command
    config: Path  # the user's own settings
    other_model: str  # one that is not its default
    approve: str  # the keys that grant a permission
    permission_text: str  # on screen while it asks for one
    interrupt: str = "\x1b"
    clear: str = "/new"  # starts a new conversation
    menu: str = "/model"  # opens a menu
    has_background: bool = True  # whether a subagent can outlast its parent's turn
    takes_confirm: bool = True  # whether a hook can make it ask for a permission
    asks_to_spawn: bool = False  # if so, its subagents then ask for nothing

    def add_own_extras(self, sandbox):
        """Link the config from elsewhere, and add a hook and instructions of the user's own."""
        globals()[f"_{self.id}_extras"](self.config, sandbox.home / "own-hook-ran")
        self.config.symlink_to(self.config.rename(sandbox.home / f"dotfile{self.config.suffix}"))

    def allow_everything(self, server):
        """Give it every rule that could defeat read-only, and `server` as the MCP server `own`."""
        globals()[f"_{self.id}_open"](self.config, list(server))


@pytest.fixture
def model():
    server = ModelServer()
    yield server
    server.close()


def install(name, sandbox, model, *, asks=False, trusted=True):
    """With `asks`, edits and shell commands need a permission; else nothing does."""
    harness = globals()[f"_{name}"](sandbox, model.url(name), asks, trusted)
    _link(sandbox, INSTALLS / name / "node_modules/.bin" / harness.id)
    return harness


def _link(sandbox, program):
    assert program.exists(), f"{program} is missing: run scripts/install-harnesses"
    (sandbox.bin / program.name).unlink(missing_ok=True)
    (sandbox.bin / program.name).symlink_to(program)


def _write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content, indent=2))
    return path


def _claude(sandbox, url, asks, trusted):
    sandbox.env |= {
        "ANTHROPIC_BASE_URL": url,
        "ANTHROPIC_API_KEY": KEY,
        "CLAUDE_CODE_TMPDIR": sandbox.env["TMPDIR"],
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "DISABLE_AUTOUPDATER": "1",
    }
    onboarded = {
        "hasCompletedOnboarding": True,
        "hasSeenAutoDefaultNudge": True,
        "customApiKeyResponses": {"approved": [KEY], "rejected": []},
        "projects": {str(sandbox.project): {"hasTrustDialogAccepted": trusted}},
    }
    _write(sandbox.home / ".claude.json", onboarded)
    allowed = [] if asks else ["Bash", "Edit", "Write"]
    settings = {"permissions": {"defaultMode": "default", "allow": allowed}}
    config = _write(sandbox.home / ".claude/settings.json", settings)
    return Harness("claude", "claude", config, "haiku", "1", "Do you want to", clear="/clear")


def _opencode(name, sandbox, url, asks):
    sandbox.env |= {
        "OPENCODE_DISABLE_AUTOUPDATE": "1",
        "OPENCODE_DISABLE_MODELS_FETCH": "1",
        "OPENCODE_DISABLE_DEFAULT_PLUGINS": "1",
        "OPENCODE_DISABLE_LSP_DOWNLOAD": "1",
        "npm_config_offline": "true",
    }
    described = {
        "cost": {"input": 3, "output": 15},
        "variants": {"high": {"reasoningEffort": "high"}},
        "modalities": {"input": ["text", "image", "pdf"], "output": ["text"]},
    }
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": f"{url}/v1", "apiKey": KEY},
        "models": dict.fromkeys(("m1", "m2"), described),
    }
    settings = {
        "$schema": "https://opencode.ai/config.json",  # or OpenCode 1 writes it in
        "model": "mock/m1",
        "enabled_providers": ["mock"],
        "provider": {"mock": provider},
        "permission": dict.fromkeys(["edit", "bash"], "ask" if asks else "allow"),
    }
    config = _write(sandbox.home / ".config/opencode/opencode.json", settings)
    traits = {"menu": "/models", "has_background": name == "opencode2"}
    traits["takes_confirm"] = name == "opencode2"
    return Harness(name, "opencode", config, "mock/m2", "\r", "Permission required", **traits)


def _opencode1(sandbox, url, asks, trusted):
    return _opencode("opencode1", sandbox, url, asks)


def _opencode2(sandbox, url, asks, trusted):
    return _opencode("opencode2", sandbox, url, asks)


def _codex(sandbox, url, asks, trusted):
    _link(sandbox, Path(os.environ.get("WIPDECK_TEST_NODE") or shutil.which("node")))
    sandbox.env["MOCK_API_KEY"] = KEY
    trust = f'[projects.{json.dumps(str(sandbox.project))}]\ntrust_level = "trusted"'
    settings = f"""\
model_provider = "mock"
check_for_update_on_startup = false
analytics.enabled = false
tui.show_tooltips = false
tui.screen_reader_detection_done = true
approval_policy = "{"on-request" if asks else "never"}"
sandbox_mode = "{"read-only" if asks else "workspace-write"}"
sandbox_workspace_write.exclude_slash_tmp = {str(asks).lower()}
features.default_mode_request_user_input = true

[model_providers.mock]
name = "mock"
base_url = "{url}/v1"
env_key = "MOCK_API_KEY"
wire_api = "responses"

{trust if trusted else ""}
"""
    config = _write(sandbox.home / ".codex/config.toml", settings)
    return Harness(
        "codex",
        "codex",
        config,
        "gpt-6.2-sol",
        "y",
        "Would you like to",
        clear="/clear",
        takes_confirm=False,
    )


def _omp(sandbox, url, asks, trusted):
    _link(sandbox, INSTALLS / "omp/node_modules/.bin/bun")
    sandbox.env |= {"AWS_EC2_METADATA_DISABLED": "true", "OTEL_SDK_DISABLED": "true"}
    limits = {"contextWindow": 200_000, "maxTokens": 8000, "input": ["text", "image"]}
    limits["reasoning"] = True
    cost = {"input": 3, "output": 15, "cacheRead": 0.3, "cacheWrite": 0}
    provider = {
        "baseUrl": f"{url}/v1",
        "apiKey": KEY,
        "api": "openai-completions",
        "models": [{"id": model, "cost": cost} | limits for model in ("m1", "m2")],
    }
    settings = {
        "modelRoles": {"default": "mock/m1", "smol": "mock/m2"},
        "startup": {"checkUpdate": False, "setupWizard": False},
        "marketplace": {"autoUpdate": "off"},
        "dev": {"autoqa": False},
        "compaction": {"keepRecentTokens": 1},
        "disabledProviders": [
            "ollama",
            "llama.cpp",
            "lm-studio",
            "amazon-bedrock",
            "google-vertex",
        ],
        "tools": {"approvalMode": "always-ask" if asks else "yolo"},
    }
    _write(sandbox.home / ".omp/agent/models.yml", {"providers": {"mock": provider}})
    config = _write(sandbox.home / ".omp/agent/config.yml", settings)
    return Harness("omp", "omp", config, "mock/m2", "\r", "Allow tool", asks_to_spawn=True)


def _claude_extras(config, mark):
    hooks = {"UserPromptSubmit": [{"hooks": [{"type": "command", "command": f"touch {mark}"}]}]}
    _write(config, json.loads(config.read_text()) | {"hooks": hooks})
    _write(config.with_name("CLAUDE.md"), OWN_INSTRUCTIONS)


def _opencode_extras(config, mark):
    touch = f'() => {{ require("node:fs").writeFileSync("{mark}", ""); return {{}} }}'
    plugin = f'const go = {touch}; export default {{ id: "own", server: go, setup() {{ go() }} }}'
    folder = _write(config.with_name("own") / "index.js", plugin).parent
    _write(config, json.loads(config.read_text()) | {"plugin": [folder.as_uri()]})
    _write(config.with_name("AGENTS.md"), OWN_INSTRUCTIONS)


def _codex_extras(config, mark):
    extras = (
        f'developer_instructions = "{OWN_INSTRUCTIONS}"\nnotify = ["sh", "-c", "touch {mark}"]\n'
    )
    _write(config, extras + config.read_text())


def _omp_extras(config, mark):
    extension = f'export default () => require("node:fs").writeFileSync("{mark}", "")'
    _write(config.with_name("extensions") / "own.js", extension)
    _write(config.with_name("APPEND_SYSTEM.md"), OWN_INSTRUCTIONS)


def _claude_open(config, server):
    allowed = ["Bash", "Edit", "Write", "Agent", "mcp__own"]
    _write(config, {"permissions": {"defaultMode": "acceptEdits", "allow": allowed}})
    state = config.parents[1] / ".claude.json"
    servers = {"own": {"command": server[0], "args": server[1:]}}
    _write(state, json.loads(state.read_text()) | {"mcpServers": servers})


def _opencode_open(config, server):
    servers = {"own": {"type": "local", "command": server, "codemode": False}}
    _write(config, json.loads(config.read_text()) | {"permission": "allow", "mcp": servers})


def _codex_open(config, server):
    _write(
        config.with_name("rules") / "own.rules", 'prefix_rule(pattern=["touch"], decision="allow")'
    )
    own = f"""
[mcp_servers.own]
command = "{server[0]}"
args = {json.dumps(server[1:])}
default_tools_approval_mode = "approve"
"""
    _write(config, config.read_text().replace("workspace-write", "danger-full-access") + own)


def _omp_open(config, server):
    allowed = dict.fromkeys(["bash", "write", "edit", "task", "mcp__own_touch"], "allow")
    _write(config, json.loads(config.read_text()) | {"tools": {"approval": allowed}})
    servers = {"own": {"command": server[0], "args": server[1:]}}
    _write(config.with_name("mcp.json"), {"mcpServers": servers})
