"""What must stay readable at 60 columns, in a real terminal."""

from tests.support.fake_agent import add_fake_agent
from tests.support.terminal import ENTER, ESCAPE, PREFIX


def test_nothing_needed_is_cut_off(sandbox):
    sandbox.commit({"a.txt": "a"})
    sandbox.configure('harnesses.mine.command = ["cat"]\nharnesses.mine.headless = ["cat"]')
    sandbox.configure('harnesses.other.command = ["cat"]')
    terminal = sandbox.terminal(cols=60, rows=20)
    terminal.wait_for("takes handoffs", "leave, all running")
    terminal.send(PREFIX)
    terminal.wait_for("log progress", "Search", "palette", "leave, all running")
    terminal.send("W")
    terminal.wait_for("tick Worktree", "╮", "╯")
    terminal.send(ENTER)
    terminal.wait_for("default (mine)")
    terminal.send(ESCAPE)
    terminal.wait_gone("default (mine)")
    terminal.prefixed("F")
    terminal.wait_for("Start a flow")
    terminal.send(ENTER)
    terminal.wait_for("Go on")
    terminal.send("g")
    terminal.wait_until(lambda text: any("Epic" in x and "…" in x for x in text.split("\n")))


def test_advice_about_checks_is_whole_and_the_palette_knows_quit(sandbox):
    sandbox.run("task", "new", "Tidy")
    terminal = sandbox.terminal(cols=60, rows=20)
    terminal.wait_for("Nothing is open")
    terminal.prefixed("2")
    terminal.wait_for("Tidy", "x run checks")
    terminal.send("x")
    terminal.wait_for("no checks are configured", "trust`")
    terminal.prefixed(":")
    terminal.wait_for("Palette")
    terminal.send("quit")
    terminal.wait_for("leave, all running")
    terminal.send(ENTER)
    assert terminal.wait_exit() == 0


def test_the_views_keep_their_numbers_while_something_needs_the_user(sandbox):
    sandbox.commit({"a.txt": "a"})
    sandbox.write("a.txt", "b")
    add_fake_agent(sandbox, "asks-first")
    sandbox.run("pane", "new", "--harness", "fake")
    terminal = sandbox.terminal(cols=80, rows=24)
    terminal.wait_for("main +1", "1Sessions", "2Tasks 3Diff", "6Search", "1 needs you")


def test_each_flow_is_told_whole_in_80_columns(sandbox):
    terminal = sandbox.terminal(cols=80, rows=24)
    terminal.wait_for("Nothing is open")
    terminal.prefixed("F")
    terminal.wait_for("Watch a pull request", "esc cancel")
    assert "…" not in terminal.text
