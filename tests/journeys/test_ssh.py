"""Other machines, through a real OpenSSH client and server."""

import pytest

from tests.support.fake_agent import add_fake_agent
from tests.support.harnesses import install, model  # noqa: F401
from tests.support.model_server import Hold, Say
from tests.support.sandbox import Sandbox
from tests.support.sshd import Sshd
from tests.support.standin import StandIn
from tests.support.terminal import ENTER, PREFIX
from tests.support.waiting import wait_until

pytestmark = pytest.mark.real


@pytest.fixture
def far(sandbox):
    box = Sandbox(sandbox.folder / "far/away", "remote-shop")
    yield box
    box.close()


@pytest.fixture
def connect(sandbox, far):
    servers = []
    yield lambda: servers.append(Sshd(sandbox, far)) or servers[0]
    servers[0].close()


def test_a_command_runs_there_with_its_words_input_and_exit_code(sandbox, far, connect):
    link = connect()
    name = 'it\'s $HOME; `x` "y" 店'
    sandbox.run("--host", "box", "pane", "new", "--name", name, "--", "cat")
    assert [pane["name"] for pane in far.json("pane", "list")] == [name]
    assert sandbox.json("pane", "list") == []

    sandbox.run("--host=box", "pane", "send", name, "--keys", "-", stdin="from afar")
    wait_until(lambda: "from afar" in sandbox.run("--host", "box", "pane", "read", name).stdout)
    assert "no pane is named" in sandbox.run("--host", "box", "pane", "read", "x", code=2).stderr
    link.cut()
    assert "cannot reach box" in sandbox.run("--host", "box", "info", code=2).stderr


def test_a_link_cut_in_mid_turn_loses_nothing(sandbox, far, connect, model):  # noqa: F811
    far.commit({})
    install("claude", far, model)
    model.on("long job", hold := Hold(), Say("Finished while you were away."))
    model.on("next job", Say("Carried on."))
    link = connect()
    terminal = sandbox.terminal("--host", "box")
    terminal.wait_for("remote-shop")
    terminal.prefixed("o")
    wait_until(lambda: far.json("pane", "list"))
    far.run("pane", "wait", "orchestrator", "--until", "idle", "--timeout", 60)
    terminal.paste("long job")
    terminal.send(ENTER)
    hold.wait_reached()
    terminal.send("next job")
    terminal.wait_for("next job")

    link.cut()
    terminal.wait_for("The link to box is down")
    hold.release()
    far.run("pane", "wait", "orchestrator", "--until", "idle", "--timeout", 60)
    link.is_up = True
    terminal.wait_for("Finished while you were away.", "next job")
    terminal.send(ENTER)
    terminal.wait_for("Carried on.")
    assert model.times_received("long job") == 1
    terminal.prefixed("q")
    assert terminal.wait_exit() == 0


def test_a_link_cut_at_the_first_frame_comes_back_at_the_terminals_size(sandbox, far, connect):
    far.run("pane", "new", "--name", "shell", "--", "cat")
    far.run("pane", "send", "shell", "--keys", "typed")
    link = connect()
    terminal = sandbox.terminal("--host", "box", "attach", "shell")
    terminal.wait_for("typed")
    link.cut()
    terminal.wait_for("The link to box is down")
    link.is_up = True
    terminal.wait_until(lambda screen: "typed" in screen and "is down" not in screen)
    terminal.resize(91, 27)
    wait_until(lambda: far.json("pane", "list")[0]["cols"] == 91)


def test_a_host_that_was_never_reached_is_not_retried(sandbox, connect):
    connect().cut()
    terminal = sandbox.terminal("--host", "box")
    assert terminal.wait_exit() == 2
    terminal.wait_for("cannot reach box")


def test_the_switcher_shows_a_host_offline_then_who_needs_you_there(sandbox, far, connect):
    add_fake_agent(far, "asks-first")
    far.run("pane", "new", "--harness", "fake", "--name", "asker")
    link = connect()
    link.cut()
    terminal = sandbox.terminal()
    terminal.wait_for("shop")
    terminal.prefixed("p")
    terminal.wait_for("box", "offline")
    link.is_up = True
    terminal.wait_for("asker")
    terminal.send("box")
    terminal.send(ENTER)
    terminal.wait_for("remote-shop", "Trust this folder?")


def test_a_tilde_is_text_and_keys_typed_while_the_link_is_down_are_dropped(sandbox, far, connect):
    far.run("pane", "new", "--name", "shell", "--", "sh", "-c", "cat >/dev/null")
    far.run("pane", "send", "shell", "--keys", "typed")
    link = connect()
    terminal = sandbox.terminal("--host", "box", "attach", "shell")
    terminal.wait_for("typed")
    terminal.send(f"{ENTER}~~~ fence{ENTER}~. dot")
    terminal.wait_for("~~~ fence", "~. dot")

    link.cut()
    terminal.wait_for("The link to box is down")
    terminal.send(f"{PREFIX}blind{ENTER}")
    terminal.wait_until(lambda screen: screen.count("is down") > 1)
    link.is_up = True
    terminal.wait_until(lambda screen: "~. dot" in screen and "is down" not in screen)
    terminal.send(" seen")
    terminal.wait_for("~. dot seen")
    assert "blind" not in far.run("pane", "read", "shell").stdout


def test_a_visit_gives_ctrl_c_to_the_far_pane_until_the_link_is_down(sandbox, far, connect):
    script = "trap 'echo interrupted' INT; echo listening; while :; do read -r _; done"
    far.run("pane", "new", "--name", "shell", "--", "sh", "-c", script)
    link = connect()
    terminal = sandbox.terminal()
    terminal.wait_for("Nothing is open")
    terminal.prefixed("p")
    terminal.wait_for("box: remote-shop")
    terminal.send(f"box{ENTER}")
    terminal.wait_for("listening")
    terminal.send("\x03")
    terminal.wait_for("interrupted")

    link.cut()
    terminal.wait_for("The link to box is down")
    terminal.send(f"{PREFIX}\x03")
    terminal.wait_for("Nothing is open in shop")
    terminal.prefixed("q")
    assert terminal.wait_exit() == 0
    assert [pane["name"] for pane in far.json("pane", "list")] == ["shell"]


def test_a_handoff_is_returned_after_the_link_has_dropped(sandbox, far, connect):
    StandIn(far)
    link = connect()
    terminal = sandbox.terminal("--host", "box", cols=80, rows=24)
    terminal.wait_for("Nothing is open")
    terminal.send(f"{PREFIX}o{PREFIX}nexport{ENTER}Add the csv export{ENTER}")
    terminal.wait_for("Edit shop/report.py?")
    terminal.send("y")
    terminal.wait_for("I added")
    terminal.prefixed("c")
    terminal.wait_for("1 handoff pending")
    link.cut()
    terminal.wait_for("The link to box is down")
    link.is_up = True
    terminal.wait_for("1 handoff pending")
    terminal.prefixed("r")
    terminal.wait_for("I have the handoff of export")
