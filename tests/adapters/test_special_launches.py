"""Launches that need a set-up of their own, on the real binaries."""

import pytest

from tests.adapters.driver import HELPER, Driver
from tests.support.harnesses import NAMES, install, model  # noqa: F401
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


@pytest.mark.parametrize(("name", "accept"), [("claude", "\x1b[B\r"), ("codex", "\r")])
def test_a_trust_question_is_a_wait(name, accept, sandbox, model):
    sandbox.commit({"a.txt": "one\n"})
    agent = Driver(sandbox, install(name, sandbox, model, trusted=False), model)
    assert agent.until_state("waiting", "idle").detail == "dialog"
    assert agent.box == "hidden"
    agent.press_until(accept, lambda: agent.pane.state != "waiting")
    assert agent.turn("hello").prompt.strip() == "hello"
