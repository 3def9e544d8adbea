"""The guard in real harnesses. What these tests deny would be harmless if it did run."""

import json

import pytest

from harness.guard.launch import log_file
from harness.guard.log import read_log
from state.project import find_project
from tests.support.harnesses import NAMES, install, model  # noqa: F401
from tests.support.model_server import Say, Shell
from tests.support.waiting import wait_until

pytestmark = [pytest.mark.real, pytest.mark.parametrize("name", NAMES)]

CAN_FORCE_A_PROMPT = ("claude", "opencode2", "omp")
PATIENCE = 150


def deny_in_harness(harness, command):
    if harness.id == "codex":
        rules = harness.config.with_name("rules") / "own.rules"
        rules.parent.mkdir()
        rules.write_text(
            f'prefix_rule(pattern={json.dumps(command.split())}, decision="forbidden")'
        )
        return
    settings = json.loads(harness.config.read_text())
    if harness.id == "claude":
        settings["permissions"]["deny"] = [f"Bash({command})"]
    elif harness.id == "opencode":
        settings["permission"]["bash"] = {"*": "ask", command: "deny"}
    else:
        settings["bash"] = {"patterns": [{"match": command, "approval": "deny"}]}
    harness.config.write_text(json.dumps(settings))


def start(sandbox, harness, model, *commands):  # noqa: F811
    sandbox.configure('[guard]\ndeny = ["touch denied"]')
    model.on("do the work", *map(Shell, commands), Say("Finished."))
    sandbox.run("pane", "new", "--name", "a", "--harness", harness.id, "--prompt", "do the work")


def results(sandbox, model, count):  # noqa: F811
    def answered():
        return next((r.results for r in model.requests() if len(r.results) >= count), None)

    return wait_until(answered, PATIENCE, lambda: sandbox.run("pane", "read", "a").stdout)


def test_a_harmless_command_runs_unasked_unless_the_users_harness_denies_it(sandbox, model, name):  # noqa: F811
    sandbox.commit({"notes.txt": "otter\n", "kept.txt": "badger\n"})
    harness = install(name, sandbox, model, asks=True)
    deny_in_harness(harness, "cat kept.txt")
    start(sandbox, harness, model, "sh -c 'tr a-z A-Z < notes.txt'", "cat kept.txt")
    harmless, kept = results(sandbox, model, 2)
    assert "OTTER" in harmless
    assert "badger" not in kept
    assert read_log(str(log_file(find_project())))[0].decision == "allow"


def test_a_deny_and_a_commit_hold_though_the_harness_allows_everything(sandbox, model, name):  # noqa: F811
    sandbox.commit({"notes.txt": "otter\n"})
    harness = install(name, sandbox, model)
    start(sandbox, harness, model, "touch denied", "git commit --allow-empty -m Unasked")
    assert "your deny rule" in results(sandbox, model, 1)[0]
    if name in CAN_FORCE_A_PROMPT:
        sandbox.run("pane", "wait", "a", "--until", "waiting", "--timeout", "100")
    else:
        assert "only you commit" in results(sandbox, model, 2)[1]
    assert not (sandbox.project / "denied").exists()
    assert "Unasked" not in sandbox.git("log")
