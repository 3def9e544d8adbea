import json
import os
import signal
import subprocess
import sys

import anyio
import pytest
from hypothesis import given
from hypothesis import strategies as st
from mcp import Client, StdioServerParameters
from mcp_types.version import HANDSHAKE_PROTOCOL_VERSIONS, MODERN_PROTOCOL_VERSIONS

from flows.agent_tools import mcp_command, paging, tools
from harness.process import python_module
from tests.support.plans import write_plans, write_session
from tests.support.sandbox import WIPDECK
from tests.support.waiting import wait_until
from wipdeck.mcp import greeting
from wipdeck.mcp.listing import listing
from wipdeck.mcp.server import outcome

CLIENT = {"name": "test", "version": "1"}
INITIALIZE = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": CLIENT}
STATELESS = {
    "_meta": {
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientInfo": CLIENT,
        "io.modelcontextprotocol/clientCapabilities": {},
    }
}


class Wire:
    def __init__(self, command):
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def write(self, line):
        self.process.stdin.write(line + b"\n")
        self.process.stdin.flush()

    def tell(self, method, params=None, **more):
        self.write(
            json.dumps(
                {"jsonrpc": "2.0", "method": method, "params": params or {}, **more}
            ).encode()
        )

    def read(self):
        return json.loads(self.process.stdout.readline())

    def ask(self, method, params=None):
        self.tell(method, params, id=7)
        return self.read()

    def shake_hands(self):
        reply = self.ask("initialize", INITIALIZE)
        self.tell("notifications/initialized")
        return reply

    def children(self):
        listed = subprocess.run(["pgrep", "-P", str(self.process.pid)], capture_output=True)
        return [*map(int, listed.stdout.split())]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.stdin.close()
        assert self.process.wait(60) == 0


def call(tool, **arguments):
    text, failed = outcome(tool, arguments, workflow=True)
    assert not failed, text
    return text


def refusal(tool, **arguments):
    text, failed = outcome(tool, arguments, workflow=True)
    assert failed, text
    return text


@pytest.mark.parametrize("stateless", [False, True])
def test_the_front_greets_exactly_as_the_sdk_does_without_starting_it(stateless):
    def greet(wire):
        if stateless:
            return [wire.ask(method, STATELESS) for method in ("server/discover", "tools/list")]
        return [wire.shake_hands(), wire.ask("tools/list"), wire.ask("ping")]

    with Wire(mcp_command()) as front, Wire(python_module("wipdeck.mcp.server")) as sdk:
        assert greet(front) == greet(sdk)
        assert front.children() == []
    assert greeting.HANDSHAKE_VERSIONS == HANDSHAKE_PROTOCOL_VERSIONS
    assert (greeting.STATELESS_VERSION,) == MODERN_PROTOCOL_VERSIONS


def test_a_later_launch_lists_the_same_tools_with_none_of_their_code(capfd):
    program, *arguments = mcp_command()
    listings = []
    for _ in range(2):
        capfd.readouterr()
        with Wire([program, "-X", "importtime", *arguments]) as wire:
            listings.append(wire.ask("tools/list", STATELESS))
    imported = {line.split()[-1] for line in capfd.readouterr().err.splitlines()}
    assert "json" in imported and imported.isdisjoint({"mcp", "msgspec", "flows"})
    assert listings[0] == listings[1] and mcp_command(workflow=False)[-2] != arguments[-1]


def test_the_sdks_own_client_calls_a_tool(sandbox):
    async def main():
        server = StdioServerParameters(command=str(WIPDECK), args=["mcp"], env=sandbox.env)
        async with Client(server) as client:
            listed = await client.list_tools()
            return listed.tools, await client.call_tool("workflow-task-init", {"id": "Fix Login"})

    listed, result = anyio.run(main)
    assert [each.name for each in listed] == list(tools())
    assert json.loads(result.content[0].text)["id"] == "fix-login"


def test_the_server_comes_back_after_a_crash_and_leaves_when_idle():
    impatient = "import wipdeck.mcp.relay as r; r.IDLE_SECONDS = 0.5; import wipdeck.mcp.__main__"
    context = {"name": "context"}
    with Wire([sys.executable, "-c", impatient, ""]) as wire:
        wire.shake_hands()
        wire.tell("tools/call", context, id=1)
        os.kill(*wait_until(wire.children), signal.SIGKILL)
        assert "ended during this call" in wire.read()["error"]["message"]
        wire.write(b"{ not json")
        assert wire.ask("tools/call", context)["result"]["isError"] is False
        wait_until(lambda: not wire.children())
        wire.tell("tools/call", context, id=2)
        wire.process.stdin.close()
        assert wire.read()["id"] == 2


def test_the_workflow_tools_have_their_published_arguments():
    schemas = {each["name"]: each["inputSchema"] for each in listing(workflow=True)}
    published = set(schemas) - set(tools(workflow=False))
    assert {
        name: (set(schemas[name]["properties"]), schemas[name]["required"]) for name in published
    } == {
        "workflow-task-init": ({"id", "title", "type"}, ["id"]),
        "workflow-context": ({"taskId"}, []),
        "workflow-update": ({"taskId", "updates"}, ["updates"]),
        "workflow-switch": ({"taskId"}, ["taskId"]),
        "workflow-gate-check": ({"step", "taskId"}, ["step"]),
    }


def test_the_workflow_tools_reach_the_task():
    call("workflow-task-init", id="one", title="One", type="bug")
    call("workflow-task-init", id="two")
    call("workflow-update", taskId="one", updates='{"execute_started": true}')
    assert json.loads(call("workflow-gate-check", step="commit", taskId=None))["ok"] is False
    call("workflow-switch", taskId="one")
    assert json.loads(call("workflow-gate-check", step="commit"))["ok"] is True
    assert json.loads(call("workflow-context"))["type"] == "bug"


def test_what_the_plans_tools_write_the_others_read():
    call("progress_append", slug="Encoder", content="Wrote it.", nextSteps=["Add a flag"])
    assert "Encoder" in call("progress_list", count="1") and "- Add a flag" in call("context")
    call("doc_create", type="arch", slug="overview", content="One store.")
    assert call("doc_read", path=call("doc_list", type="arch")) == "# overview\n\nOne store.\n"
    assert "One store." in call("recall", question="how many stores?")
    call("handoff_create", slug="csv", content="It works.")
    assert "csv" in call("handoff_list") and "It works." in call("handoff_consume")
    assert call("handoff_list") == "No handoffs."


def test_bad_calls_name_their_cause(sandbox):
    write_plans({"QUIRKS.md": ""})
    assert "no tool" in refusal("nope")
    assert "`content`" in refusal("progress_append", slug="a")
    assert "`task_id`" in refusal("workflow-context", task_id="a")
    assert "leads outside" in refusal("doc_read", path=str(sandbox.write("secret.md", "x")))
    assert "No such file" in refusal("doc_read", path="missing.md")
    assert "null" in refusal("doc_read", path="a\0b")
    assert "not known" in refusal("reload_session")


def test_an_agent_searches_and_reads_its_own_project_only(sandbox):
    (other := sandbox.folder / "other").mkdir()
    write_session(sandbox, "ours", "the walrus plan", "Agreed.")
    write_session(sandbox, "theirs", "the walrus secret", directory=other)
    for found in (
        call("search_sessions", query="walrus"),
        call("search_sessions", query="wal.us", regex=True),
    ):
        assert "ours" in found and "theirs" not in found
    assert "Agreed." in call("read_session", id="ours")
    assert "another project" in refusal("read_session", id="theirs")


def test_a_subtask_and_decisions_are_only_proposed(sandbox):
    sandbox.configure('vault = "~"')
    assert "waits" in call("propose_subtask", name="csv", prompt="Add the export.", worktree=True)
    call("propose_decisions", title="Format", decisions="CSV only.")
    (proposal,) = sandbox.json("proposal", "list")
    assert proposal["subtask"]["prompt"] == "Add the export." and proposal["subtask"]["worktree"]
    assert sandbox.json("subtask", "list") == [] and not (sandbox.home / "shop").exists()
    assert [each["text"] for each in sandbox.json("learnings")] == ["CSV only."]


@given(st.text("aé報🚀\n"))
def test_pages_join_up_to_the_whole_text(monkeypatch, text):
    monkeypatch.setattr(paging, "PAGE_BYTES", 9)
    pages = [paging.page_of(text, 1)]
    while "[Page" in pages[-1]:
        pages.append(paging.page_of(text, len(pages) + 1))
    assert "".join(page.partition("\n[Page")[0] for page in pages) == text


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        ("[" * 300 + "]" * 300, "nested"),
        ('{"]":' * 50_000 + "1" + "}" * 50_000, "nested"),
        ('"\\ud83d"', "surrogate"),
        ("9" * 5000, "digits"),
        ('"' + "x" * (17 << 20) + '"', "16 MB"),
    ],
    ids=["nested", "past the stack", "surrogate", "number", "huge"],
)
def test_a_call_that_the_sdk_could_not_read_is_answered(value, cause):
    params = f'{{"name": "context", "arguments": {{"a": {value}}}}}'
    with Wire([WIPDECK, "mcp"]) as wire:
        wire.shake_hands()
        wire.write(f'{{"id": 3, "method": "tools/call", "params": {params}}}'.encode())
        assert cause in wire.read()["error"]["message"]
