"""A newcomer follows the demo's one line of hints."""

import signal

import pytest

from harness.host.processes import is_live
from tests.support.standin import StandIn
from tests.support.terminal import ENTER
from tests.support.waiting import wait_until
from wipdeck.commands.demo import CONFIG


def test_the_hints_lead_through_a_whole_handoff_and_nothing_is_left(sandbox):
    terminal = sandbox.terminal("demo", cols=60, rows=24)
    terminal.wait_for("1/4", "scripted", "It starts when")
    terminal.prefixed("n")
    terminal.wait_for("fields properly")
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
    terminal.send(ENTER)
    terminal.wait_for("The research step is done", "? keys")
    terminal.prefixed("q")
    assert terminal.wait_exit() == 0
    assert [each.name for each in sandbox.home.iterdir()] == [".gitconfig"]
    assert list((sandbox.folder / "tmp").iterdir()) == []


@pytest.mark.parametrize("number", [signal.SIGHUP, signal.SIGKILL])
def test_a_demo_that_is_cut_short_leaves_nothing_either(sandbox, number):
    terminal = sandbox.terminal("demo")
    terminal.wait_for("1/4", "It starts when")
    [lock] = sandbox.folder.glob("tmp/*/.local/state/wipdeck/host/*/host.pid")
    host = int(lock.read_text())
    terminal.process.send_signal(number)
    wait_until(lambda: not is_live(host) and not list((sandbox.folder / "tmp").iterdir()))


@pytest.fixture
def demo_project(sandbox):
    """With a harness on PATH that no flow of the demo may call."""
    StandIn(sandbox)
    sandbox.configure(CONFIG)
    (sandbox.bin / "claude").symlink_to("/bin/false")
    return sandbox


@pytest.mark.parametrize(
    ("words", "outcome"),
    [("review", "approved"), ("lean", "ship"), ("intent", "aligned"), ("council", "done")],
)
def test_each_review_ends_well_in_the_demo(demo_project, words, outcome):
    demo_project.write("shop/report.py", "changed = True\n")
    assert demo_project.json(words, "--intent", "Change it")["outcome"] == outcome


@pytest.mark.parametrize("words", ["loop --plan", "scope"])
def test_an_idea_is_worked_out_in_the_demo(demo_project, words):
    run = demo_project.json(*words.split(), "A flag", code=3)["run"]
    for _ in range(6):
        if (done := demo_project.run("run", "answer", run, "approve", code=None)).returncode != 3:
            break
    assert done.returncode == 0, done.stderr
    assert "Add the flag" in demo_project.run("item", "list", "--all").stdout
