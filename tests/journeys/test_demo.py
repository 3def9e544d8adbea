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
    terminal.send("f")
    terminal.wait_for("Everything is staged")
    terminal.send("C")
    terminal.wait_for("feat(report): add a CSV export")
    terminal.send("\x13")
    terminal.wait_for("Committed")
    terminal.prefixed("c")
    terminal.wait_for("4/4")
    terminal.prefixed("r")
    terminal.wait_for("That was a whole handoff", "I have the handoff")
    terminal.prefixed("2")
    terminal.wait_for("Cache the catalogue", "r run next step")
    terminal.send("j")
    terminal.wait_for("cache-the-catalogue")
    terminal.send("r")
    terminal.wait_for("Run research", "standin")
    assert "scripted" not in terminal.text  # it has no command for a pane
    terminal.send(ENTER)
    terminal.wait_for("The research step is done", "next: plan")
    terminal.prefixed("q")
    assert terminal.wait_exit() == 0
    assert [each.name for each in sandbox.home.iterdir()] == [".gitconfig"]
    assert list((sandbox.folder / "tmp").iterdir()) == []
