"""Driving runs from the command line, from a terminal, and from a conversation."""

import pytest

from flows.agent_tools import parse_call, tools
from flows.slash import run_typed, slash_commands
from state.errors import WipdeckError
from state.project import find_project
from tests.runs.support import Shop, is_running
from tests.support.terminal import ENTER
from tests.support.waiting import wait_until


def alerts(sandbox):
    return [(each["reason"], each["detail"]) for each in sandbox.json("status")["alerts"]]


def test_a_pause_lets_the_fix_finish_and_a_limit_is_raised_on_resuming(sandbox):
    shop, go = Shop(sandbox), sandbox.folder / "go"
    shop.builds("rows", hold=go)
    with shop.start("loop", "--auto", "--epic", shop.epic("rows")) as process:
        wait_until(shop.models.calls)
        run = shop.last_run()["run"]
        assert "already running" in sandbox.run("run", "resume", run, code=1).stderr
        sandbox.run("run", "pause", run)
        go.touch()
    assert process.returncode == 1 and not alerts(sandbox)
    assert "✓ Fix" in sandbox.run("run", "show", run).stdout

    assert "limit of 0 min" in sandbox.run("run", "resume", run, "--max-minutes", 0, code=1).stdout
    assert alerts(sandbox) == [("waiting", "it has reached its limit of 0 minutes")]
    sandbox.run("run", "resume", run, "--max-minutes", 60)
    assert len(shop.models.calls()) == 2 and alerts(sandbox) == [("finished", "done")]
    assert "✓ passed" in sandbox.run("run", "show", run, "--output").stdout
    sandbox.run("run", "show", run)
    assert not alerts(sandbox)


@pytest.mark.parametrize("how", ["kill", "cancel"])
def test_what_a_run_started_ends_with_it(sandbox, how):
    pid = sandbox.folder / "pid"
    shop = Shop(sandbox, checks=f"test -e {pid} || {{ sleep 300 & echo $! > {pid}; wait; }}")
    shop.builds("rows")
    with shop.start("loop", "--auto", "--epic", shop.epic("rows")) as process:
        sleeper = int(wait_until(lambda: pid.exists() and pid.read_text()))
        run = shop.last_run()["run"]
        process.kill() if how == "kill" else sandbox.run("run", "cancel", run)
    resumed = sandbox.json("run", "resume", run, code=None)["outcome"]
    assert (resumed, len(shop.commits())) == (("done", 1) if how == "kill" else ("cancelled", 0))
    assert not is_running(sleeper)


def test_a_terminal_is_offered_a_preset_and_answers_inline(sandbox):
    shop = Shop(sandbox)
    shop.models.on("Count from zero", write={"rows.py": "rows = 0\n"})
    shop.builds("rows")
    terminal = sandbox.terminal("loop", "--epic", shop.epic("rows"), rows=80)

    def answer(after, times, keys):
        terminal.wait_until(lambda text: text.count(after) == times)
        terminal.send(keys)

    answer("[y/N]", 1, f"y{ENTER}")
    answer("later\n>", 1, f"c{ENTER}Count from zero{ENTER}{ENTER}")
    answer("later\n>", 2, f"a{ENTER}")
    assert terminal.wait_exit() == 0 and "+rows = 0" in terminal.text
    assert "[presets.default]" in (sandbox.home / ".config/wipdeck/config.toml").read_text()
    assert sandbox.git("show", "HEAD:rows.py") == "rows = 0\n" and not alerts(sandbox)


def test_an_agent_only_proposes_and_what_is_accepted_runs_in_a_pane_that_then_closes(sandbox):
    shop, agent = Shop(sandbox), {"WIPDECK_AGENT": "p1"}
    shop.builds("rows")

    def accept(status):
        (proposal,) = sandbox.json("proposal", "list")
        sandbox.run("proposal", "accept", proposal["id"])
        wait_until(lambda: shop.last_run()["status"] == status)
        wait_until(lambda: not sandbox.json("pane", "list"))

    sandbox.run("loop", "--epic", shop.epic("rows"), env=agent, code=3)
    assert not shop.models.calls()
    accept("waiting")
    assert alerts(sandbox) == [("waiting", "Commit “Add rows”?")]
    sandbox.run("run", "answer", shop.last_run()["run"], "approve", env=agent, code=3)
    assert not shop.commits()
    accept("done")
    assert shop.commits() == [["rows.py"]]


def test_the_tool_and_the_slash_command_propose_any_flow(sandbox):
    from flows.runs import MODULES

    shop, project = Shop(sandbox), find_project()
    shop.builds("rows")

    def propose(flow, arguments):
        call = parse_call(tools()["propose_flow"], {"flow": flow, "arguments": arguments})
        return call.run(project)

    for flow in MODULES:
        assert flow in slash_commands() or f"run-{flow}" in slash_commands()
        assert propose(flow, "?")
    with pytest.raises(WipdeckError, match="did you mean `auto`"):
        propose("loop", "epic=1 atuo=true")
    assert "waits for them" in run_typed(project, "loop", "--auto a=b 'as typed")
    assert "waits for them" in propose("loop", f"epic={shop.epic('rows')} auto=true")
    typed, proposed = sandbox.json("proposal", "list")
    assert "plan=--auto a=b 'as typed" in typed["arguments"] and not sandbox.json("run", "list")
    sandbox.run("proposal", "accept", proposed["id"])
    wait_until(lambda: shop.last_run()["status"] == "done")
