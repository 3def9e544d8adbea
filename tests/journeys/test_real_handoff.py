"""The main job by keys alone, with each real harness once as parent and once as child."""

import os
import signal
from contextlib import suppress
from pathlib import Path

import pytest

from harness.adapters import BUILT_IN
from tests.support.harnesses import install, model  # noqa: F401
from tests.support.model_server import Edit, Say
from tests.support.terminal import ENTER, TAB
from tests.support.waiting import wait_until

pytestmark = pytest.mark.real

RIGHT = "\x1b[C"
SLOW = 120
PAIRS = [
    ("claude", "opencode1"),
    ("opencode1", "claude"),
    ("codex", "omp"),
    ("omp", "opencode2"),
    ("opencode2", "codex"),
]


def files(sandbox, folder):
    return list(Path(sandbox.json("info")["plans"], folder).rglob("*.md"))


def wait_idle(sandbox, name):
    return sandbox.json("pane", "wait", name, "--until", "idle", "--timeout", SLOW)


def press_until(terminal, key, has_worked):
    """A harness drops a key that comes right after a paste or a dialog; a user presses it again."""
    for _ in range(10):
        terminal.send(key)
        with suppress(AssertionError):
            return wait_until(has_worked, 10)
    raise AssertionError(terminal.text)


@pytest.mark.timeout(400)
@pytest.mark.parametrize(("parent_name", "child_name"), PAIRS)
def test_a_handoff_through_a_killed_ui_and_a_killed_host(sandbox, model, parent_name, child_name):  # noqa: F811
    sandbox.commit({"cart.py": "total = 0\n"})
    parent = install(parent_name, sandbox, model)
    child = install(child_name, sandbox, model, asks=True)
    sandbox.configure(f'harness = "{parent.id}"')
    sandbox.run(
        "progress", "append", "-", stdin='{"slug": "Cents", "content": "Prices are cents."}'
    )
    model.on("Hello parent", Say("Parent here."))
    model.on("Fix the total", Edit("cart.py", "total = 0", "total = 41"), Say("Child has edited."))
    model.on("progress log", Say("Totals\nThe total is right now."))
    model.on("Reply with your handoff", Say("The unmistakable outcome."))
    model.on("handed their results back", Say("Parent has it."))

    terminal = sandbox.terminal(cols=140, rows=40)
    terminal.wait_for("orchestrator")
    terminal.prefixed("o")
    wait_until(lambda: sandbox.json("pane", "list"))
    wait_idle(sandbox, "orchestrator")
    terminal.paste("Hello parent")
    terminal.wait_for("Hello parent")
    press_until(terminal, ENTER, lambda: model.requests("Hello parent"))
    terminal.wait_for("Parent here.", timeout=SLOW)
    assert "Prices are cents." in model.wait_for("Hello parent").text

    terminal.prefixed("n")
    terminal.wait_for("New subtask")
    offered = ["default", *(each.id for each in BUILT_IN if each.id in (parent.id, child.id))]
    terminal.send(f"fix{ENTER}Fix the total{TAB}{RIGHT * offered.index(child.id)}{ENTER}")
    terminal.wait_for(child.permission_text, "! fix", timeout=SLOW)
    assert (sandbox.project / "cart.py").read_text() == "total = 0\n"
    press_until(terminal, child.approve, lambda: "41" in (sandbox.project / "cart.py").read_text())
    terminal.wait_for("Child has edited.", timeout=SLOW)
    terminal.prefixed("3")
    terminal.wait_for("cart.py", "total = 41")
    terminal.prefixed("1")
    terminal.wait_for("Child has edited.")

    terminal.kill()
    terminal = sandbox.terminal(cols=140, rows=40)
    terminal.wait_for("Sessions")
    terminal.prefixed("1")
    terminal.wait_for("Child has edited.")
    terminal.prefixed("g")
    terminal.wait_for("Progress is logged", timeout=SLOW)
    assert "The total is right now." in files(sandbox, "progress-updates")[0].read_text()
    terminal.prefixed("c")
    terminal.wait_for("The handoff of fix is ready", timeout=SLOW)
    terminal.prefixed("r")
    terminal.wait_for("Parent has it.", timeout=SLOW)
    (handoff,) = wait_until(lambda: files(sandbox, "subtask-handoffs/completed"))
    assert "The unmistakable outcome." in handoff.read_text() and "cart.py" in handoff.read_text()
    assert files(sandbox, "subtask-handoffs/pending") == []

    before = {name: wait_idle(sandbox, name)["session_id"] for name in ("orchestrator", "fix")}
    asked = len(model.requests())
    terminal.prefixed("q")
    terminal.wait_exit()
    os.kill(sandbox.host_pid(), signal.SIGKILL)
    wait_until(lambda: sandbox.host_pid() is None)
    sandbox.terminal(cols=140, rows=40).wait_for("Parent has it.", timeout=SLOW)
    assert {name: wait_idle(sandbox, name)["session_id"] for name in before} == before
    assert len(model.requests()) == asked
    for name, earlier in (("orchestrator", "Parent here."), ("fix", "Child has edited.")):
        sandbox.run("pane", "send", name, f"Still there, {name}?")
        assert earlier in model.wait_for(f"Still there, {name}?").text
    assert model.times_received("The unmistakable outcome.", "Hello parent") == 1
