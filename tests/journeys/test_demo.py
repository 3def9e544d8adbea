"""A newcomer follows the demo's one line of hints."""

from tests.support.terminal import ENTER


def test_the_hints_lead_through_a_whole_handoff_and_nothing_is_left(sandbox):
    terminal = sandbox.terminal("demo", cols=80, rows=24)
    terminal.wait_for("1/4", "scripted", "It starts when")
    terminal.prefixed("n")
    terminal.wait_for("Quote fields")
    terminal.send(ENTER)
    terminal.wait_for("2/4", "y allow")
    terminal.send("y")
    terminal.wait_for("3/4", "Have a look")
    terminal.prefixed("3")
    terminal.wait_for("def csv_report")
    terminal.prefixed("c")
    terminal.wait_for("4/4")
    terminal.prefixed("r")
    terminal.wait_for("That was a whole handoff", "I have the handoff")
    terminal.prefixed("q")
    assert terminal.wait_exit() == 0
    assert [each.name for each in sandbox.home.iterdir()] == [".gitconfig"]
    assert list((sandbox.folder / "tmp").iterdir()) == []
