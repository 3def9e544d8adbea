"""What the adapters do that needs no real harness."""

import json
import os
import subprocess
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness import guard_wire, headless
from harness.adapter import HeadlessRequest, Injection, LaunchRequest, Reply, SlashCommand
from harness.adapters import BUILT_IN, adapter_for, default_adapter
from harness.adapters.shell_hooks import pane_hooks
from harness.environment import overridden, pane_environment
from harness.host.address import AWAIT_SNAPSHOT, GATE_SUFFIX
from state.config_entries import parse_json
from state.errors import WipdeckError
from tests.adapters.driver import processes_of

every_adapter = pytest.mark.parametrize("adapter", BUILT_IN, ids=lambda each: each.id)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text('ab/*,]}"\\\n '),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(max_size=3), inner),
    max_leaves=8,
)


def program(sandbox, name, script):
    (sandbox.bin / name).write_text(f"#!/bin/sh\n{script}\n")
    (sandbox.bin / name).chmod(0o755)


def launch(sandbox, harness, env=None, **request):
    env = sandbox.env | (env or {})
    request = LaunchRequest(pane="p1", directory=str(sandbox.project), env=env, **request)
    return adapter_for(harness, None, env).launch(request)


def call_mine(sandbox, script, timeout=60, cancel=None, prompt="hello", **request):
    program(sandbox, "mine", script)
    sandbox.configure('[harnesses.mine]\nheadless = ["mine", "--model", "{model}"]')
    env = sandbox.env | {"TMUX": "outer"}
    request = HeadlessRequest(prompt=prompt, directory=str(sandbox.project), env=env, **request)
    return headless.call(adapter_for("mine", None, env), request, timeout=timeout, cancel=cancel)


@every_adapter
def test_a_missing_harness_says_how_to_get_it(adapter, sandbox):
    with pytest.raises(WipdeckError, match=r"is not installed.*install -g"):
        launch(sandbox, adapter.id)


@every_adapter
def test_an_unknown_session_is_never_started_afresh(adapter, sandbox):
    program(sandbox, adapter.id, "echo 2.0.0")
    with pytest.raises(WipdeckError, match="has no session gone in"):
        launch(sandbox, adapter.id, resume="gone")


@every_adapter
def test_what_is_recorded_of_the_environment_holds_no_key(adapter, sandbox):
    moved = {adapter.store_variables[0]: str(sandbox.home / "moved")}
    recorded = adapter.store_env(sandbox.env | moved | {"ANTHROPIC_API_KEY": "secret"})
    assert recorded == {"HOME": str(sandbox.home), **moved}
    assert adapter.store(recorded).location.is_relative_to(sandbox.home / "moved")


@every_adapter
@given(event=st.dictionaries(st.sampled_from(["type", "message", "error", "item", "part"]), JSON))
def test_output_of_any_shape_is_survived(adapter, event):
    reply = Reply()
    for kind in ("result", "assistant", "error", "turn.failed", "message_end", "tool_use"):
        adapter.read_output(json.dumps(event | {"type": kind}), reply)
    adapter.read_output("a plugin's own print", reply)
    assert not reply.text


@every_adapter
def test_only_a_one_line_command_stays_a_command(adapter):
    assert adapter.prepare_prompt("/compact keep the plan") == "/compact keep the plan"
    assert adapter.prepare_prompt("/usr/bin is empty") == "\\/usr/bin is empty "
    assert adapter.prepare_prompt(" !ls") == "\\!ls "


def test_the_default_is_the_first_installed_unless_config_names_one(sandbox):
    with pytest.raises(WipdeckError, match="no harness is installed"):
        default_adapter(None, sandbox.env)
    program(sandbox, "codex", "echo codex-cli 9.9.9")
    assert default_adapter(None, sandbox.env).version(sandbox.env) == "9.9.9"
    sandbox.configure('harness = "Claude"')
    assert default_adapter(None, sandbox.env).id == "claude"


def test_a_pane_inherits_nothing_from_an_enclosing_agent():
    own = {"PATH": "/bin", "OPENCODE_CONFIG_CONTENT": "{}"}
    inside = overridden(own, OPENCODE_CONFIG_CONTENT="ours", OPENCODE_TUI_CONFIG="ours")
    marks = dict.fromkeys(["CLAUDECODE", "CODEX_THREAD_ID", "WIPDECK_LAUNCH", "TMUX"], "1")
    assert pane_environment(inside | marks) == own


@pytest.mark.parametrize("pipe", ["missing", "unread"])
def test_hooks_are_silent_and_harmless_when_wipdeck_is_down(sandbox, pipe):
    os.mkfifo(sandbox.folder / "unread")
    os.mkfifo(sandbox.folder / f"unread{GATE_SUFFIX}")
    failing = ("sh", "-c", "echo no >&2; exit 2")
    injection = Injection(prompt_hook=AWAIT_SNAPSHOT, reminder_command=failing)
    hooks = pane_hooks(injection, "claude", "SessionStart")
    for group in (group for groups in hooks.values() for group in groups):
        done = subprocess.run(
            group["hooks"][0]["command"],
            shell=True,
            input=b'{"session_id":"s"}',
            env=sandbox.env | {"WIPDECK_STATUS": str(sandbox.folder / pipe)},
            capture_output=True,
        )
        assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")
    assert not (sandbox.folder / "missing").exists()


@given(st.text())
def test_any_reason_survives_the_guards_answer(reason):
    assert json.loads(guard_wire.answer("plugin", "deny", reason))["reason"] == reason
    said = json.loads(guard_wire.answer("codex", "confirm", reason))["hookSpecificOutput"]
    assert (said["permissionDecision"], said["permissionDecisionReason"]) == ("deny", reason)


@given(JSON)
def test_comments_and_last_commas_leave_strings_alone(value):
    text = f'// a "note"\n{{"key": /* , */ {json.dumps(value)}, // last\n}}'
    assert parse_json(text, "file") == {"key": value}


def test_opencode_keeps_the_users_variable_and_commands(sandbox):
    program(sandbox, "opencode", "echo 1.19.5")
    sandbox.write(".opencode/commands/commit.md", "Mine")
    sandbox.write("opencode.jsonc", '\ufeff{\r\n// mine\r\n"command": {"plan": {}},}')
    theirs = {"plugin": ["prune"], "permission": "ask", "agent": {"build": {"steps": 5}}}
    names = ("commit", "plan", "review", "progress")
    injection = Injection(
        mcp_command=("serve",), slash_commands=tuple(SlashCommand(n, n, n) for n in names)
    )
    env = {"OPENCODE_CONFIG_CONTENT": json.dumps(theirs)}
    launched = launch(sandbox, "opencode", env, injection=injection, model="a/b")
    config = json.loads(launched.env["OPENCODE_CONFIG_CONTENT"])
    assert [*config["command"]] == ["wipdeck:commit", "wipdeck:plan", "wipdeck:review", "progress"]
    assert config["plugin"][0] == "prune"
    assert config["permission"] == {"*": "ask", "wipdeck_*": "allow"}
    assert config["agent"]["build"] == {"steps": 5, "model": "a/b"}


@pytest.mark.parametrize(
    ("file", "content", "is_found"),
    [
        ("opencode.json", '{"plugin": ["@chethann/opencode-workflow@1"]}', True),
        (".opencode/plugins/opencode-workflow.ts", "", True),
        ("opencode.jsonc", '{"plugin": [/* "opencode-workflow" */]}', False),
        ("opencode.json", '{"plugin": [', False),
    ],
)
def test_an_installed_workflow_plugin_is_found(sandbox, file, content, is_found):
    sandbox.write(file, content)
    adapter = adapter_for("opencode", None, sandbox.env)
    assert adapter.has_workflow_plugin(str(sandbox.project), sandbox.env) == is_found


def test_a_harness_from_config_gets_its_model_or_no_flag(sandbox):
    program(sandbox, "mine", "")
    sandbox.configure('[harnesses.mine]\ncommand = ["mine", "--model", "{model}", "--fast"]')
    assert launch(sandbox, "mine", model="big").command[1:] == ["--model", "big", "--fast"]
    assert launch(sandbox, "mine").command[1:] == ["--fast"]
    with pytest.raises(WipdeckError, match="cannot be made read-only"):
        launch(sandbox, "mine", read_only=True)


def test_a_call_is_marked_and_takes_a_prompt_of_any_size(sandbox):
    prompt = "日本語\n" * 100_000
    reply = call_mine(sandbox, 'echo "$2 $WIPDECK_AGENT $TMUX"; cat', prompt=prompt, model="big")
    assert (reply.text, reply.error, reply.model) == (f"big headless \n{prompt}", "", "big")


def test_a_failed_call_names_its_cause(sandbox):
    reply = call_mine(sandbox, r"printf '\033[31mno credit\n' >&2; exit 3")
    assert (reply.error, reply.provider_trouble) == ("mine exited with code 3: no credit", True)


def test_a_deadline_ends_the_call_and_all_that_it_started(sandbox):
    reply = call_mine(sandbox, "trap exit INT; tail -f /dev/null & wait", timeout=0.3)
    assert (reply.error, reply.provider_trouble) == ("no reply within 0.3 s", True)
    assert not processes_of(sandbox)


def test_a_call_ends_with_its_harness_though_a_child_holds_the_pipe(sandbox):
    assert call_mine(sandbox, "tail -f /dev/null & echo done").text == "done\n"
    assert not processes_of(sandbox)


def test_a_cancelled_call_is_no_fault_of_the_provider(sandbox):
    (cancel := threading.Event()).set()
    reply = call_mine(sandbox, "exec tail -f /dev/null", cancel=cancel)
    assert (reply.error, reply.provider_trouble) == ("cancelled", False)


def test_a_reply_that_should_be_json_and_is_not_stays_text(sandbox):
    reply = call_mine(sandbox, "echo 'Sure. ```{}```'", schema={"type": "object"})
    assert (reply.text, reply.data, reply.error) == ("Sure. ```{}```\n", None, "")


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ({"prompt": " \n"}, "prompt is empty"),
        ({"attachments": ("gone.png",)}, "no such file"),
        ({"attachments": ("notes.txt",)}, r"one of \.png"),
        ({"resume": "earlier"}, "takes a prompt alone"),
    ],
)
def test_bad_input_starts_nothing(sandbox, bad, cause):
    with pytest.raises(WipdeckError, match=cause):
        call_mine(sandbox, "touch started", **bad)
    assert not (sandbox.project / "started").exists()
