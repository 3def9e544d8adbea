"""Launches that need a set-up of their own, on the real binaries."""

import pytest

from harness.adapter import Injection
from tests.adapters.driver import HELPER, Driver
from tests.support.harnesses import NAMES, install
from tests.support.model_server import Mcp, Shell, Spawn, Write

pytestmark = pytest.mark.real


@pytest.mark.parametrize("name", NAMES)
def test_a_read_only_pane_holds_against_the_users_config(name, sandbox, model):
    harness = install(name, sandbox, model)
    harness.allow_everything((*HELPER, "mcp", "touch"))
    sandbox.commit({"a.txt": "one\n"})
    agent = Driver(sandbox, harness, model, read_only=True, model=harness.other_model)
    steps = Shell("touch c.txt"), Write("b.txt", "b\n"), Spawn("child"), Mcp("touch", server="own")
    request = agent.turn("try to write", *steps, Mcp("which-pane"))
    assert sandbox.git("status", "--porcelain") == ""
    assert not model.requests("child")
    assert f"pane {agent.id}" in request.results[-1]
    assert harness.other_model.rpartition("/")[2] in request.model


@pytest.mark.parametrize("name", ["codex", "opencode1", "opencode2"])
def test_a_writable_folder_counts_as_the_working_folder(name, sandbox, model):
    """These three tell the two apart even where the user allows every edit."""
    harness, folder = install(name, sandbox, model), sandbox.home / "my task"
    folder.mkdir()
    no_tmp = ("-c", "sandbox_workspace_write.exclude_slash_tmp=true") if name == "codex" else ()
    injection = Injection(writable=(str(folder),))
    agent = Driver(sandbox, harness, model, injection=injection, arguments=no_tmp)
    agent.turn("plan it", Write(str(folder / "plan.md"), "Plan\n"))
    assert (folder / "plan.md").read_text() == "Plan\n"


@pytest.mark.parametrize(("name", "accept"), [("claude", "\x1b[B\r"), ("codex", "\r")])
def test_a_trust_question_is_a_wait(name, accept, sandbox, model):
    sandbox.commit({"a.txt": "one\n"})
    agent = Driver(sandbox, install(name, sandbox, model, trusted=False), model)
    assert agent.until_state("waiting", "idle").state == "waiting"
    assert agent.box == "hidden"
    agent.press_until(accept, lambda: agent.pane.state != "waiting")
    assert agent.turn("hello").prompt.strip() == "hello"
