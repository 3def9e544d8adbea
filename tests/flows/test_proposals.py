"""What is the user's alone waits for the user when an agent asks for it."""

import pytest

from flows.runs import MODULES as FLOWS
from wipdeck.commands import MODULES, declared

AGENT = {"WIPDECK_AGENT": "p000001"}


def test_an_orchestrators_subtask_starts_only_once_it_is_accepted(sandbox, standin):
    sandbox.run("orchestrator", "--prompt", "Propose a subtask")
    standin.wait("orchestrator")
    (proposal,) = sandbox.json("proposal", "list")
    assert sandbox.json("subtask", "list") == []

    sandbox.run("proposal", "accept", proposal["id"], env=AGENT, code=1)
    sandbox.run("proposal", "accept", proposal["id"])
    assert standin.member("csv-export").parent == standin.member("orchestrator").id
    assert sandbox.json("proposal", "list") == []


@pytest.mark.parametrize(
    "words",
    [
        "trust",
        "stop",
        "orchestrator",
        "pane new -- true",
        "pane send other hello",
        "pane send other --keys y",
        "pane close other",
        "message send 1234",
        "--host box stop",
    ],
)
def test_an_agents_command_becomes_one_proposal(sandbox, words):
    for _ in range(2):
        assert "only the user" in sandbox.run(*words.split(), env=AGENT, code=3).stderr
    (proposal,) = sandbox.json("proposal", "list", env=AGENT)
    assert proposal["summary"] == f"wipdeck {words}"
    assert sandbox.host_pid() is None


def test_an_accepted_command_runs_as_the_user_and_a_declined_one_never(sandbox):
    sandbox.write(".wipdeck.toml", 'plans = "../elsewhere"\n')
    for answer, is_trusted in (("decline", False), ("accept", True)):
        sandbox.run("trust", env=AGENT, code=3)
        sandbox.run("proposal", answer, sandbox.json("proposal", "list")[0]["id"])
        assert ("elsewhere" in sandbox.json("info")["plans"]) == is_trusted


def test_an_agent_completes_only_its_own_pane_and_does_not_wait_for_it(sandbox, standin):
    own, _ = standin.subtask("own"), standin.subtask("other")
    inside = {"WIPDECK_AGENT": own["id"], "WIPDECK_PANE": own["id"]}
    sandbox.run("subtask", "complete", "other", env=inside, code=3)
    assert "queued" in sandbox.json("subtask", "complete", env=inside)


def test_an_agent_reads_no_other_projects_sessions(sandbox, standin):
    session = standin.subtask("child")["session_id"]
    assert "hello" in sandbox.run("sessions", "show", session, env=AGENT).stdout
    elsewhere = {"env": AGENT, "cwd": sandbox.home}
    assert "another project" in sandbox.run("sessions", "show", session, code=2, **elsewhere).stderr
    for words in (["sessions", "list"], ["sessions", "export"], ["search", "hello"]):
        assert sandbox.run(*words, "--all", code=1, **elsewhere).stdout == ""


@pytest.mark.parametrize("option", [["--body", "-"], ["--body=-"]])
def test_a_proposal_keeps_and_shows_its_standard_input(sandbox, option):
    sandbox.run("item", "new", "Export", *option, stdin="Quote commas", env=AGENT, code=3)
    assert "Quote commas" in sandbox.run("proposal", "list").stdout
    sandbox.run("proposal", "accept", sandbox.json("proposal", "list")[0]["id"])
    assert sandbox.json("item", "show", "1")["body"] == "Quote commas"


def test_a_proposal_for_another_folder_names_it(sandbox, standin):
    inside = {"WIPDECK_AGENT": standin.subtask("own")["id"]}
    sandbox.run("trust", env=inside, cwd=sandbox.home, code=3)
    assert f"(in {sandbox.home})" in sandbox.run("proposal", "list").stdout


def test_an_agent_with_a_terminal_gets_no_workspace(sandbox):
    terminal = sandbox.terminal(env={"WIPDECK_AGENT": "headless"})
    terminal.wait_for("only the user", timeout=20)
    assert terminal.wait_exit() == 1


def test_every_command_that_an_agent_can_reach_is_known_to_be_harmless():
    """Any other becomes a proposal before its handler runs. Think twice before adding one here."""
    reads = {"list", "show", "read", "wait", "check", "gate", "log", "export"}
    reads |= {"calls", "completion", "context", "diff", "doctor", "info", "learnings", "recall"}
    reads |= {"roles", "search", "status"}
    writes_plans = {"archive", "progress", "progress append", "doc create"}
    writes_plans |= {"handoff create", "handoff move", "handoff consume"}
    writes_tasks = {"task new", "task switch", "task archive", "task finish"}
    look_who_calls = {"ask", "demo", "mcp", "open", "unslop", "proposal accept", "proposal decline"}
    look_who_calls |= {"subtask new", "subtask complete", "subtask resume"}
    look_who_calls |= {"run start", "run answer", "run resume", *FLOWS}
    reached = {w for name in MODULES for w, each in declared(name).items() if each.for_agents}
    others = {words for words in reached if words.split()[-1] not in reads}
    assert others == writes_plans | writes_tasks | look_who_calls


def test_a_proposal_counts_in_the_status_until_it_is_answered(sandbox):
    sandbox.run("pane", "new", "--", "cat")
    sandbox.run("stop", env=AGENT, code=3)
    assert "proposes: wipdeck stop" in sandbox.run("status").stdout
    sandbox.run("proposal", "decline", sandbox.json("proposal", "list")[0]["id"])
    assert sandbox.json("status")["alerts"] == []
