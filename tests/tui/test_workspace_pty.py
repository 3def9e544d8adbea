"""The workspace as a user meets it: in a real PTY, with a real host."""

import base64
import os
import re
import signal
import termios

import pytest

from flows.members import MEMBERS
from state.plans.handoffs import completed_handoffs, pending_handoffs
from state.project import find_project
from tests.support.fake_agent import add_fake_agent
from tests.support.standin import StandIn
from tests.support.terminal import ENTER, ESCAPE, PREFIX, TAB
from tests.support.waiting import wait_until

# Reports each line that it is given as its state.
REPORTER = r"""while read -r state; do printf '\033]7501;state=%s\033\\' "$state"; done"""
SAVE = "\x13"


@pytest.fixture(autouse=True)
def no_faults(sandbox):
    yield
    log = sandbox.home / ".local/state/wipdeck/workspace.log"
    assert not log.exists(), log.read_text()


def names(sandbox):
    return [pane["name"] for pane in sandbox.json("pane", "list")]


def click(terminal, text, button=0):
    terminal.wait_for(text)
    y, line = next((y, line) for y, line in enumerate(terminal.text.split("\n")) if text in line)
    place = f"{button};{line.index(text) + 1};{y + 1}"
    terminal.send(f"\x1b[<{place}M\x1b[<{place}m")


def test_a_handoff_by_keys_alone_with_an_edit_and_a_killed_workspace(sandbox):
    agent = StandIn(sandbox)
    terminal = sandbox.terminal()
    terminal.wait_for("Nothing is open")
    # All typed ahead: each key must land in what the one before it opens.
    terminal.send(f"{PREFIX}o{PREFIX}nexport{ENTER}Add the csv export{ENTER}")
    terminal.wait_for("Edit shop/report.py?", "1 needs you", "orchestrator !")
    terminal.send("y")
    terminal.wait_for("I added", "main +1")

    terminal.kill()
    terminal = sandbox.terminal()
    terminal.wait_for("I added")
    terminal.prefixed("g")
    terminal.wait_for("Progress is logged")
    terminal.prefixed("c")
    terminal.wait_for("1 handoff pending")
    terminal.send(f"{PREFIX}eeMind the quoting.{ENTER}{SAVE}")
    terminal.wait_until(lambda screen: "Mind the quoting." in screen and "^s save" not in screen)
    terminal.send("r")
    terminal.wait_for("I have the handoff of export")

    (prompt,) = agent.prompts("orchestrator")
    assert "Mind the quoting." in prompt
    (handoff,) = wait_until(lambda: completed_handoffs(find_project()))
    assert handoff.facts["subtask"] == "export"


def test_a_proposal_is_edited_and_accepted_and_a_dead_child_hands_off_its_transcript(sandbox):
    agent = StandIn(sandbox)
    sandbox.run("orchestrator", "--prompt", "propose a subtask")
    terminal = sandbox.terminal()
    terminal.wait_for("It proposes: start subtask csv-export")
    terminal.send(f"{PREFIX}.-2{ENTER}")
    terminal.wait_for("Edit shop/report.py?")
    assert sandbox.json("proposal", "list") == []

    os.kill(agent.wait("csv-export-2", "waiting")["pid"], signal.SIGKILL)
    terminal.wait_for("csv-export-2 exited with code")
    terminal.send(f"{PREFIX}ct")
    (handoff,) = wait_until(lambda: pending_handoffs(find_project()))
    assert "Add a CSV export" in handoff.body
    terminal.prefixed("R")
    wait_until(lambda: sandbox.json("subtask", "list")[0]["state"] == "idle")


def test_a_held_message_is_shown_edited_and_sent(sandbox):
    prompts = add_fake_agent(sandbox, "silent")
    sandbox.run("pane", "new", "--harness", "fake", "--prompt", "the [/] plan")
    terminal = sandbox.terminal()
    terminal.wait_for("A message is held: fake does not say")
    terminal.send(f"{PREFIX}meRead {SAVE}")
    terminal.wait_for("» Read the [/]")
    terminal.send(f"{PREFIX}ms")
    assert wait_until(prompts) == ["Read the [/] plan"]


def test_splits_names_and_order_are_remembered_and_a_shell_closes_when_it_exits(sandbox):
    terminal = sandbox.terminal(cols=121, rows=30)
    terminal.wait_for("Nothing is open")
    terminal.send(f"{PREFIX}t{PREFIX},first{ENTER}{PREFIX}t{PREFIX}|{PREFIX}<{PREFIX}b")
    terminal.wait_for(" $ shell  $ shell-2 │ $ first │")

    def sizes():
        return {each["name"]: each["cols"] for each in sandbox.json("pane", "list")}

    wait_until(lambda: sizes()["shell"] == sizes()["shell-2"] == 60)
    terminal.prefixed("z")
    wait_until(lambda: sizes()["shell-2"] == 121)
    terminal.send(f"{PREFIX}z{PREFIX}q")
    assert terminal.wait_exit() == 0

    terminal = sandbox.terminal(cols=121, rows=30)
    terminal.wait_for(" $ shell  $ shell-2 │ $ first │")
    terminal.send(f"exit{ENTER}")
    terminal.wait_for(" $ shell │ $ first │")
    click(terminal, "first", button=1)
    click(terminal, "Close it")
    wait_until(lambda: names(sandbox) == ["shell"])


def test_an_alert_comes_once_and_dot_goes_to_it_in_another_project(sandbox):
    other = sandbox.folder / "other"
    other.mkdir()
    sandbox.run("pane", "new", "--name", "far", "--", "sh", "-c", REPORTER, cwd=other)
    sandbox.run("pane", "new", "--name", "near", "--", "sh", "-c", REPORTER)
    terminal = sandbox.terminal()
    terminal.wait_for("near")
    terminal.send(f"blocked{ENTER}")
    terminal.wait_for("1 needs you")
    sandbox.run("pane", "send", "far", "--keys", "working\rdone\r", cwd=other)
    terminal.wait_for("2 need you")
    assert re.sub(rb"\x1b][^\a\x1b]*\a", b"", terminal.output).count(b"\a") == 1
    assert re.findall(rb"\x1b]9;(.*?)\x1b", terminal.output) == [b"wipdeck: other: far finished"]
    assert b"]2;(2) shop - wipdeck" in terminal.output

    terminal.prefixed(".")
    terminal.wait_for(" other ", "○ far", "1 needs you")
    terminal.prefixed("p")
    terminal.wait_for("! shop", "near needs you")
    terminal.send(ENTER)
    terminal.wait_for("! near │")


def test_opening_restores_conversations_but_runs_no_command_again(sandbox):
    agent = StandIn(sandbox)
    sandbox.run("pane", "new", "--name", "job", "--", "sh", "-c", "echo ran >> ran; exec cat")
    agent.subtask("chat", "remember this")
    wait_until(lambda: agent.member("chat").has_talked)
    os.kill(sandbox.host_pid(), signal.SIGKILL)
    wait_until(lambda: sandbox.host_pid() is None)

    terminal = sandbox.terminal()
    terminal.wait_for("remember this", "I follow a script", "1 pane could not be restored")
    terminal.prefixed("y")
    reply = b"I follow a script. Ask me for a subtask, or for the CSV export."
    wait_until(lambda: base64.b64encode(reply) in terminal.output)
    terminal.prefixed("f")
    terminal.wait_for("chat-2")
    assert wait_until(lambda: agent.prompts("chat-2")) == agent.prompts("chat")

    terminal.prefixed("l")
    terminal.wait_for("job is not running", "job ran a command")
    assert (sandbox.project / "ran").read_text() == "ran\n"
    terminal.send(ENTER)
    wait_until(lambda: (sandbox.project / "ran").read_text() == "ran\nran\n")


def test_a_past_session_is_picked_up_as_an_orchestrator(sandbox):
    agent = StandIn(sandbox)
    session = agent.subtask("old", "about the weather")["session_id"]
    sandbox.run("subtask", "close", "old")
    terminal = sandbox.terminal()
    terminal.wait_for("Nothing is open")
    terminal.prefixed("s")
    terminal.wait_for("about the weather")
    terminal.send(f"{ENTER}o")
    terminal.wait_for("○ orchestrator │", "I follow a script")
    assert [m.session_id for m in MEMBERS.all() if not m.closed] == [session]


def test_a_project_s_keys_count_once_trusted_and_attach_comes_back(sandbox):
    sandbox.write(".wipdeck.toml", '[keys]\nprefix = "Ctrl+B"\n')
    sandbox.run("pane", "new", "--", "cat")
    terminal = sandbox.terminal()
    terminal.wait_for("Trust the config of shop?", 'prefix = "Ctrl+B"')
    terminal.send(ENTER)
    terminal.wait_for("config not trusted", "^\\ then")
    terminal.send(f"{PREFIX}:trust{ENTER}T")
    terminal.wait_for("^b then")

    terminal.send("\x02A")
    terminal.wait_gone("Sessions")
    terminal.send("bare")
    terminal.wait_for("bare")
    terminal.send("\x02q")
    terminal.wait_for("Sessions", "bare")
    terminal.send(" again")
    terminal.wait_for("bare again")


def test_a_tiny_terminal_without_colour_and_with_a_broken_config_still_works(sandbox):
    sandbox.configure("theme = [")
    sandbox.run("pane", "new", "--", "cat")
    terminal = sandbox.terminal(cols=20, rows=5, env={"NO_COLOR": "1"})
    terminal.wait_for("Sessions")
    terminal.send(f"typed{PREFIX}?")
    terminal.wait_for("Keys")
    terminal.send(ESCAPE)
    terminal.wait_gone("Keys")
    terminal.resize(100, 30)
    terminal.wait_for("typed")
    assert not re.search(rb"\x1b\[(\d+;)*[349][0-8](;\d+)*m", terminal.output)
    sandbox.terminal().wait_for("Invalid")  # the file name may be wrapped


def test_the_prefix_can_be_typed_before_the_first_frame(sandbox):
    terminal = sandbox.terminal()
    wait_until(lambda: termios.tcgetattr(terminal.fd)[6][termios.VQUIT] != PREFIX.encode())
    terminal.prefixed("?")
    terminal.wait_for("Keys")


def test_the_workspace_refuses_to_open_in_its_own_pane_or_without_a_terminal(sandbox):
    assert "needs a terminal" in sandbox.run(code=2).stderr
    terminal = sandbox.terminal(env={"WIPDECK_PANE": "p1"})
    assert terminal.wait_exit() == 2
    assert "pane of wipdeck already" in terminal.text
    assert sandbox.host_pid() is None


def test_the_form_suggests_what_the_project_knows(sandbox):
    agent = StandIn(sandbox)
    entry = '{"slug": "Rounding", "content": "Invoices round half to even, never up."}'
    sandbox.run("progress", "append", "-", stdin=entry)
    terminal = sandbox.terminal()
    terminal.wait_for("Nothing is open")
    terminal.send(f"{PREFIX}ntotals{TAB}Fix how invoices round")
    terminal.wait_for("Fix how invoices round")
    click(terminal, "Rounding")
    terminal.wait_for("[x]")
    terminal.send(ENTER)
    terminal.wait_for("I follow a script")
    assert "half to even" in agent.prompts("totals")[0]


def test_a_subtask_in_a_worktree_is_made_and_removed_by_keys(sandbox):
    agent = StandIn(sandbox)
    terminal = sandbox.terminal()
    terminal.wait_for("Nothing is open")
    terminal.send(f"{PREFIX}naside{TAB}hello")
    terminal.wait_for("hello")
    click(terminal, "a branch and a worktree")
    terminal.wait_for("[x]")
    terminal.send(ENTER)
    terminal.wait_for("I follow a script")
    directory = agent.member("aside").directory
    assert directory in sandbox.git("worktree", "list").split("\n")[1]
    terminal.send(f"{PREFIX}xw")
    terminal.wait_for("Nothing is open")
    wait_until(lambda: not os.path.exists(directory))


def test_a_host_that_dies_under_an_open_workspace_is_replaced_with_its_panes(sandbox, standin):
    def crash_and_see_it_back():
        before = sandbox.json("pane", "list")[0]["pid"]
        os.kill(sandbox.host_pid(), signal.SIGKILL)
        wait_until(lambda: sandbox.json("pane", "list")[0]["pid"] not in (None, before))
        assert standin.wait("chat")["session_id"] == session
        terminal.wait_for("○ chat", "remember this", "I follow a script")

    session = standin.subtask("chat", "remember this")["session_id"]
    terminal = sandbox.terminal()
    terminal.wait_for("I follow a script")
    crash_and_see_it_back()
    wait_until(lambda: b"Restored" in terminal.output)
    terminal.send(f"and this{ENTER}")
    wait_until(lambda: len(standin.prompts("chat")) == 2)
    crash_and_see_it_back()

    # Nobody has typed since, so this could be a loop of crashes.
    os.kill(crashed := sandbox.host_pid(), signal.SIGKILL)
    wait_until(lambda: sandbox.host_pid() not in (None, crashed))
    terminal.wait_for("chat is not running")
    terminal.send(ENTER)
    terminal.wait_for("remember this", "and this")
    assert len(standin.prompts("chat")) == 2


def test_a_split_opens_its_shell_in_the_panes_worktree(sandbox, standin):
    worktree = standin.subtask("aside", "hello", "--worktree")["directory"]
    terminal = sandbox.terminal()
    terminal.wait_for("I follow a script")
    terminal.send(f"{PREFIX}|touch here{ENTER}")
    wait_until(lambda: os.path.exists(f"{worktree}/here"))


def test_a_shell_stays_only_if_it_failed_before_any_key(sandbox):
    terminal = sandbox.terminal()
    terminal.wait_for("Nothing is open")
    sandbox.run("pane", "new", "--name", "broken", env={"SHELL": "false"})
    terminal.wait_for("broken exited with code 1")
    terminal.send(f"{PREFIX}techo $((6*7))th{ENTER}")
    terminal.wait_for("42th")
    terminal.send(f"exit 3{ENTER}")
    wait_until(lambda: [pane["name"] for pane in sandbox.json("pane", "list")] == ["broken"])


def test_a_theme_lends_the_terminal_its_colours_until_the_workspace_is_left(sandbox):
    sandbox.configure('theme = "mine"\n[themes.mine]\nbackground = "#FDF6E3"')
    terminal = sandbox.terminal()
    terminal.wait_for("Nothing is open")
    assert b"\x1b]11;rgb:fd/f6/e3\x1b\\" in terminal.output
    terminal.prefixed("q")
    assert terminal.wait_exit() == 0
    assert b"\x1b[23;2t\x1b]111\x1b\\" in terminal.output


def test_ctrl_c_ends_the_editor_and_leaves_the_workspace_running(sandbox):
    sandbox.commit({"banner": "editing\n"})
    sandbox.write("cart.py", "total = 41\n")
    terminal = sandbox.terminal(env={"EDITOR": "sh -c 'exec cat banner -'"})
    terminal.wait_for("Nothing is open")
    terminal.prefixed("3")
    terminal.wait_for("total = 41")
    terminal.send("e")
    terminal.wait_for("editing")
    terminal.send("\x03")
    terminal.wait_for("total = 41")
    terminal.prefixed("q")
    assert terminal.wait_exit() == 0
