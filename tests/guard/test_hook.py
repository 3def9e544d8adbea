"""The hook and the command as processes. Every command here is data, and is never run."""

import json
import subprocess
from pathlib import Path

import pytest

from flows.guard import checker
from harness import guard_wire
from harness.guard import log
from harness.guard.launch import guard_command, log_file
from harness.guard.verdict import Verdict
from state.project import find_project
from state.trust import needs_trust
from state.types.text import redacted


@pytest.fixture
def hook(sandbox):
    program = guard_command(str(sandbox.project))

    def ask(command, raw=None, flags=(), **extra):
        call = {"cwd": str(sandbox.project), "tool_input": {"command": command, **extra}}
        ask.done = subprocess.run(
            [program[0], *flags, *program[1:], guard_wire.PLUGIN],
            input=json.dumps(call) if raw is None else raw,
            capture_output=True,
            text=True,
            check=True,
        )
        return json.loads(ask.done.stdout)["decision"]

    ask.cache = Path(program[-2])
    return ask


def logged():
    return log.read_log(str(log_file(find_project())))


def test_each_decision_is_given_and_logged_with_its_pane(hook, monkeypatch):
    monkeypatch.setenv("WIPDECK_AGENT", "p1")
    expected = {"ls": "allow", "make": "ask", "git push": "confirm", "history": "deny"}
    assert {command: hook(command) for command in expected} == expected
    assert {entry.command: entry.decision for entry in logged()} == expected
    assert {entry.agent for entry in logged()} == {"p1"}
    assert log_file(find_project()).stat().st_mode & 0o777 == 0o600


def test_another_folder_or_leaving_the_sandbox_is_not_allowed(hook):
    assert hook("ls", workdir="..") == "ask"
    assert hook("ls", dangerouslyDisableSandbox=True) == "ask"


@pytest.mark.parametrize("raw", ["", "[]", '{"cwd": "/", "tool_input": {"command": ["ls"]}}'])
def test_input_that_it_cannot_read_forces_a_prompt(hook, raw):
    assert hook("", raw) == "confirm"


def test_config_and_trust_count_from_the_next_command(hook, sandbox):
    sandbox.write(".wipdeck.toml", 'checks = ["make"]\n')
    assert hook("make") == "ask"
    sandbox.run("trust")
    assert hook("make") == "allow"
    sandbox.write(".wipdeck/prompts/new.md", "")
    assert hook("make") == "ask"
    sandbox.configure('[guard]\ndeny = ["make"]')
    assert hook("make") == "deny"
    hook.cache.write_bytes(b"\xff broken")
    assert hook("make") == "deny"
    sandbox.configure("enabled = false")
    assert hook("make") == "ask"
    assert guard_command(str(sandbox.project)) == ()
    sandbox.configure("broken")
    assert hook("ls") == "confirm"
    assert guard_command(str(sandbox.project))


def test_a_deleted_deny_holds_until_the_project_is_trusted_again(hook, sandbox):
    config = sandbox.write(".wipdeck.toml", '[guard]\ndeny = ["make"]\n')
    assert hook("make") == "ask"
    sandbox.run("trust")
    config.unlink()
    assert hook("make") == "deny"
    assert "as last trusted" in hook.done.stdout + hook.done.stderr
    assert needs_trust(find_project())
    sandbox.run("trust")
    assert not needs_trust(find_project())
    assert hook("make") == "ask"


def test_a_warm_hook_imports_nothing_heavy(hook):
    hook("ls")
    hook("ls", flags=["-X", "importtime"])
    imported = {line.split("|")[-1].strip() for line in hook.done.stderr.splitlines()}
    assert "tree_sitter" in imported
    assert not imported & {"msgspec", "tomllib", "sqlite3", "importlib.resources"}


@pytest.mark.parametrize(
    "command",
    [
        "API_KEY=hunter2 make",
        "export DB_PASSWORD='x hunter2'",
        "deploy --token hunter2",
        "deploy --api-key=hunter2",
        "curl -H 'Authorization: Bearer hunter2' example.com",
        'curl -H "X-Api-Key: hunter2" example.com',
        "curl -u me:hunter2 example.com",
        """curl -d '{"password": "hunter2"}' example.com""",
        "curl 'https://example.com/a?sig=hunter2'",
        "git clone https://me:hunter2@example.com/a.git",
        "mysql -u me -phunter2",
        "echo hunter2 | docker login --password-stdin",
        "gh secret set A --body hunter2",
        "aws configure set aws_secret_access_key hunter2",
        "cat > x <<EOF\nhunter2\nEOF",
        "vault unseal <<< hunter2",
        "use ghp_hunter2hunter2",
        "use hf_hunter2AbcdEfghIjklMnopQrstUvwxYz",
        "curl https://hooks.slack.com/services/T01/B02/hunter2AbcdEfghIjklMnopQ",
        "npm config set //example.com/:_authToken hunter2",
        "docker run -e DB_PW=hunter2 db",
        "use a1b2c3d4e5f6hunter2a1b2c3d4",
        "cat /hunter2-from-env",
    ],
)
def test_no_key_or_token_reaches_the_log(command, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "hunter2-from-env")
    path = log_file(find_project())
    log.record(str(path), "", command, checker(find_project())(command))
    assert len(logged()) == 1
    assert "hunter2" not in path.read_text()


def test_a_reason_repeats_no_value_that_the_command_hides():
    path = log_file(find_project())
    log.record(str(path), "", "tool --token hunter2", Verdict("ask", "hunter2 is not a folder"))
    assert "hunter2" not in path.read_text()


def test_ordinary_text_is_left_alone():
    for text in ["pytest tests/test_token_refresh_flow.py -k passes", "git log --author=sam -p x"]:
        assert redacted(text) == text


def test_the_log_is_bounded_and_survives_a_cut_line(monkeypatch):
    monkeypatch.setattr(log, "MAX_FILE_BYTES", 1000)
    path = log_file(find_project())
    for number in range(200):
        log.record(str(path), "", f"make {number}", Verdict("ask", "why"))
    with path.open("a") as file:
        file.write('\n[1.0, "cut')
    log.record(str(path), "", "make last", Verdict("ask", "why"))
    assert sum(each.stat().st_size for each in path.parent.iterdir()) < 2200
    assert [entry.command for entry in logged()][-2:] == ["make 199", "make last"]


def test_check_answers_one_command_or_a_line_for_each_line(sandbox):
    assert sandbox.json("guard", "check", "git reset --hard") == {
        "decision": "deny",
        "reason": "it discards uncommitted work",
        "prompt": False,
    }
    lines = '\ufeff{"command": "ls"}\r\n\r\nnot json\n{"command": 1}\n{"command": "git push"}'
    output = sandbox.run("guard", "check", "-", stdin=lines, env={"WIPDECK_AGENT": "p1"}).stdout
    answers = [json.loads(line) for line in output.splitlines()]
    assert [(each["decision"], each["prompt"]) for each in answers] == [
        ("allow", False),
        ("ask", False),
        ("ask", False),
        ("ask", True),
    ]
    assert sandbox.json("guard", "log") == []


def test_log_lists_the_newest_first(hook, sandbox):
    hook("ls"), hook("make")
    assert [each["command"] for each in sandbox.json("guard", "log")] == ["make", "ls"]
