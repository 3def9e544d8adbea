"""The Diff view, by keys."""

import pytest

from flows.comments import COMMENTS, add_comment
from flows.worktrees import create_worktree
from state.project import find_project
from tests.review.support import Agent, numbered, part, read, staged
from tests.review.test_comments import letters
from tests.support.scripted_models import ScriptedModels
from tests.support.snapshots import (
    NARROW,
    drive,
    make_app,
    matches_snapshot,
    press,
    screen_text,
    see,
    settle,
)

REPORT = '''\
from shop import orders


def total(rows):
    """The sum of all orders."""
    return sum(row.price for row in rows)


def text_report():
    rows = orders.load()
    lines = [f"{row.id}: {row.price}" for row in rows]
    return "\\n".join(lines)
'''
CSV = """

def csv_report(out):
    writer = csv.writer(out)  # it quotes the commas
    writer.writerows((row.id, row.price) for row in orders.load())
"""


def make_shop(sandbox):
    sandbox.commit({"shop/report.py": REPORT, "README.md": "# Shop\n", "shop/old.py": "x = 1\n"})
    report = REPORT.replace("row.price for", "row.price * row.count for")
    sandbox.write("shop/report.py", f"import csv\n\n{report}{CSV}")
    sandbox.write("README.md", "# Shop\n\nReports come as text or CSV.\n")
    sandbox.write("tests/unit/test_[csv].py", "def test_header():\n    assert True\n")
    (sandbox.project / "shop/old.py").unlink()
    review = read()
    line = part(review, "shop/report.py", "+    return sum(row.price * row.count for row in rows)")
    add_comment(review, line, "Round this to cents, and say so in the docstring [/].")


@pytest.fixture
def two_hunks(sandbox):
    sandbox.commit({"f": numbered(60), "g": "g\n"})
    agent = Agent("ann")
    with agent.turn():
        sandbox.write("f", numbered(60, l2="two", l40="forty"))
        sandbox.write("g", "G\n")
    return agent


def view(pilot):
    return pilot.app.stage.views["diff"]


@pytest.mark.parametrize("size", [(180, 36), NARROW], ids=["wide", "narrow"])
def test_how_it_looks(sandbox, snap_compare, size):
    make_shop(sandbox)
    assert matches_snapshot(snap_compare, make_app("diff"), size, keys="r")


def test_it_follows_edits_and_keeps_the_readers_place(sandbox, two_hunks):
    async def script(pilot):
        await press(pilot, *"/forty", "enter")
        sandbox.write("a/first", "new\n")
        sandbox.write("f", numbered(60, l2="two\n2b\n2c", l40="forty"))
        await see(pilot, "2c", "first")
        assert view(pilot).page.line.text == "forty"
        await press(pilot, "vertical_line", "plus")
        await see(pilot, "line 30")
        assert view(pilot).page.line.text == "forty"
        sandbox.commit({})
        await see(pilot, "No changes", "Press s")

    drive(make_app("diff"), script)


def test_staging_by_hunk_line_range_and_file(sandbox, two_hunks):
    async def script(pilot):
        await press(pilot, "]", "]", "space")
        assert staged(sandbox, "f").decode() == numbered(60, l40="forty")
        await press(pilot, *"/two", "enter", "x")
        assert staged(sandbox, "f").decode() == numbered(60, l2="line 2\ntwo", l40="forty")
        await press(pilot, "h", "G", "space", "t")
        assert staged(sandbox, "g") == b"G\n"
        await press(pilot, "l", *"/forty", "enter", "v", "k", "space")
        assert staged(sandbox, "f").decode() == numbered(60, l2="line 2\ntwo")

    drive(make_app("diff"), script)


def test_a_turn_is_discarded_after_a_preview_and_comes_back(sandbox, two_hunks):
    async def script(pilot):
        await press(pilot, *"sann, turn", "enter")
        await see(pilot, "ann, turn 1 of 1")
        await press(pilot, "D")
        await see(pilot, "Discard these changes to 2 files?", "forty")
        await press(pilot, "n", "D", "y")
        assert sandbox.git("status", "--porcelain") == ""
        await press(pilot, "u", "greater_than_sign")
        await see(pilot, "1 turn")
        assert (sandbox.project / "g").read_text() == "G\n"

    drive(make_app("diff"), script)


def test_comments_and_marks_survive_a_restart(sandbox, two_hunks):
    async def write(pilot):
        await press(pilot, *"/forty", "enter", "c", *"Why", "enter", "J", "r")

    async def send(pilot):
        await see(pilot, "Why", "not sent", "1 reviewed")
        await press(pilot, "S")
        await see(pilot, "sent to ann")
        await press(pilot, "m", "enter", "d")
        assert COMMENTS.all() == []

    drive(make_app("diff"), write)
    drive(make_app("diff"), send)
    assert letters(two_hunks)[0].endswith("f:40\n```diff\n+forty\n```\nWhy")


def test_a_commit_is_drafted_and_a_failed_hook_keeps_the_message(sandbox, two_hunks):
    sandbox.configure('harness = "scripted"')
    ScriptedModels(sandbox).on("commit message", reply="feat: drafted")
    hook = sandbox.project / ".git/hooks/commit-msg"
    hook.write_text("#!/bin/sh\necho '[/] no ticket'; echo rejected; exit 1\n")
    hook.chmod(0o755)

    async def script(pilot):
        await press(pilot, "C", "y")
        await see(pilot, "Commit 2 files", "feat: drafted")
        await press(pilot, "!", "ctrl+s")
        await see(pilot, "[/] no ticket", "rejected; the message is kept")
        hook.unlink()
        await press(pilot, "escape", "C", "y")
        await see(pilot, "feat: drafted!")
        await press(pilot, "ctrl+s")
        await see(pilot, "Committed", "No changes")

    drive(make_app("diff"), script)
    assert sandbox.git("log", "-1", "--format=%s") == "feat: drafted!\n"


def test_the_editor_opens_at_the_line_as_it_is_now(sandbox, two_hunks, monkeypatch):
    monkeypatch.setenv("EDITOR", f"sh -c 'echo \"$@\" >{sandbox.folder}/opened' editor")
    sandbox.write("f", "top\n" + numbered(60, l2="two", l40="forty"))

    async def script(pilot):
        pilot.app.open_view("diff", f"turn:{two_hunks.id}:1")
        await see(pilot, "turn 1")
        await press(pilot, *"/forty", "enter", "e")

    drive(make_app(), script)
    assert (sandbox.folder / "opened").read_text() == f"+41 {sandbox.project}/f\n"


def test_a_worktree_is_followed_and_its_conflict_offered_to_the_agent(sandbox):
    sandbox.commit({"f": "base\n"})
    agent = Agent("ann", create_worktree(find_project(), "ann").path)
    sandbox.commit({"f": "ours\n"})

    async def script(pilot):
        pilot.app.open_view("diff", f"pane:{agent.id}")
        await see(pilot, "its branch against main")
        (agent.folder / "f").write_text("theirs\n")
        await see(pilot, "theirs")
        sandbox.git("commit", "-qam", "Theirs", cwd=agent.folder)
        await press(pilot, "W", "m")
        await see(pilot, "conflicts with main in f")
        await press(pilot, "y")

    drive(make_app("diff"), script)
    assert "conflicts with main" in letters(agent)[0]


def test_leaving_the_view_is_what_last_looked_means(sandbox, two_hunks):
    async def script(pilot):
        await press(pilot, "1")
        sandbox.write("later", "unseen\n")
        await press(pilot, "^", "3", *"ssince", "enter")
        await see(pilot, "Since I last looked", "1 file")

    drive(make_app("diff"), script)


def test_without_a_repository_and_in_a_tiny_terminal(sandbox):
    async def outside(pilot):
        await see(pilot, "git init")
        await press(pilot, *"c aC")
        make_shop(sandbox)
        await see(pilot, "report.py")

    async def tiny(pilot):
        await press(pilot, *"]jhjlJL|z")
        await settle(pilot)
        assert "Unstaged" in screen_text(pilot.app)

    drive(make_app("diff"), outside)
    drive(make_app("diff"), tiny, size=(20, 5))
