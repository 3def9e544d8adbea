"""The injected tools and slash commands, in each real harness."""

import pytest

from flows.members import adapter_of, find_member
from state.project import find_project
from tests.support.harnesses import NAMES, install, model  # noqa: F401
from tests.support.model_server import Hold, Mcp, Say
from tests.support.waiting import wait_until

pytestmark = pytest.mark.real


@pytest.mark.parametrize("name", NAMES)
def test_tools_run_unasked_and_a_typed_command_makes_the_handoff(sandbox, model, name):  # noqa: F811
    sandbox.commit({"a.txt": "a\n"})
    harness = install(name, sandbox, model, asks=True)
    model.on(
        "begin the work",
        connecting := Hold(),
        Mcp("workflow-task-init", {"id": "fix-login"}),
        Mcp("propose_subtask", {"name": "helper", "prompt": "Help."}),
        Say("Begun."),
    )
    model.on("`subtask-complete`", Mcp("slash_command", {"name": "subtask-complete"}))
    model.on("Reply with your handoff", Say("Login is fixed."))

    def screen():
        return sandbox.run("pane", "read", "child").stdout

    sandbox.run("subtask", "new", "child", "--harness", harness.id, "--prompt", "begin the work")
    # A real model cannot call a tool before its server has connected.
    connecting.wait_reached(90)
    wait_until(lambda: "Connecting to MCP" not in (text := screen()) or "mounted" in text)
    connecting.release()
    (proposal,) = wait_until(lambda: sandbox.json("proposal", "list"), 90, screen)
    member = find_member(find_project(), "child")
    assert (member.task, proposal["asked_by"]) == ("fix-login", member.id)
    assert [each["name"] for each in sandbox.json("subtask", "list")] == ["child"]

    sandbox.run("pane", "wait", "child", "--until", "idle", "--timeout", 60)
    typed = adapter_of(member).slash_command("subtask-complete", member.directory, sandbox.env)
    # With no slash commands, the harness is asked in words for the same call.
    sandbox.run("pane", "send", "child", typed or "Do `subtask-complete`.")
    (handoff,) = wait_until(lambda: sandbox.json("handoff", "list"), 90, screen)
    assert "Login is fixed." in handoff["body"] and handoff["facts"]["task"] == "fix-login"
