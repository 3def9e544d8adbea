"""A subtask's worktree, from its set-up to its handoff, as the workspace shows it."""

import pytest
from msgspec.structs import replace

from flows.handoff_facts import facts_section
from flows.members import MEMBERS
from flows.worktrees import create_worktree
from flows.worktrees.merging import bring_back
from flows.worktrees.records import WORKTREES
from state.errors import WipdeckError
from state.project import find_project
from state.types.workspace import Workspace
from tests.review.support import Agent
from tests.support.snapshots import drive, make_app, press, screen_text, see
from tests.tui.scenery import seat
from tui.dialogs import Form, Line
from tui.layout import Layout


@pytest.fixture
def ann(sandbox):
    """A subtask that has changed a file in its worktree."""
    sandbox.commit({"f": "base\n"})
    agent = Agent("ann", create_worktree(find_project(), "ann").path)
    with agent.turn():
        (agent.folder / "f").write_text("hers\n")
    return agent


def member_of(agent):
    return MEMBERS.get(find_project().key, agent.id)


def test_the_diff_goes_along_with_the_current_pane_and_a_merge_leads_to_the_commit(sandbox, ann):
    sandbox.write("f", "mine\n")
    seats = (seat("boss", kind="orchestrator"), replace(seat("ann"), member=member_of(ann)))
    app = make_app(layout=Layout(view="diff", pane=ann.id), workspace=Workspace(seats=seats))

    async def script(pilot):
        await see(pilot, "hers")
        await press(pilot, "^", "h", "^", "3")
        await see(pilot, "mine")
        await press(pilot, "^", "l", "^", "W")
        await see(pilot, "1 uncommitted file")
        await press(pilot, "y")
        await see(pilot, "Uncommitted", "hers")

    drive(app, script)


def test_a_handoff_names_the_branch_and_its_files_before_and_after_the_merge(sandbox, ann):
    sandbox.git("commit", "-qam", "Hers", cwd=ann.folder)
    before = facts_section(member_of(ann))
    bring_back(WORKTREES.all()[0], "merge")
    after = facts_section(member_of(ann))
    assert "wipdeck/ann (commits not yet in main: 1)" in before and "in main: 0" in after
    assert "f (+1 -1)" in before and "f (+1 -1)" in after


def test_a_set_up_that_hangs_ends_at_its_deadline(sandbox):
    sandbox.commit({})
    sandbox.configure('[worktrees]\nsetup = "sleep 600"\nsetup_deadline = 0.05')
    with pytest.raises(WipdeckError, match=r"did not end in 0\.05 s"):
        create_worktree(find_project(), "slow")
    assert (WORKTREES.all(), sandbox.git("branch").split()) == ([], ["*", "main"])


def test_a_form_shows_the_set_up_and_escape_stops_it(sandbox):
    sandbox.commit({})
    sandbox.configure('[worktrees]\nsetup = "echo fetching; sleep 600"')
    app = make_app()

    async def script(pilot):
        fields = [Line("name", "Name", "slow")]
        app.desk.ask(Form("New", fields, submit=lambda v: create_worktree(app.project, v["name"])))
        await see(pilot, "slow")
        await pilot.press("enter")
        while "Setting up the worktree: fetching" not in screen_text(app):
            assert app.screen.is_modal
            await pilot.pause()
        await pilot.press("escape")
        await see(pilot, "the set-up was stopped", "slow")

    drive(app, script)
    assert (WORKTREES.all(), sandbox.git("branch").split()) == ([], ["*", "main"])


def test_the_command_shows_the_set_up_and_ctrl_c_leaves_nothing(sandbox, standin):
    sandbox.configure('[worktrees]\nsetup = "echo $((6*7)) fetched; sleep 600"')
    terminal = sandbox.terminal("subtask", "new", "slow", "--prompt", "hello", "--worktree")
    terminal.wait_for("Setting up the worktree: 42 fetched")
    terminal.send("\x03")
    assert terminal.wait_exit() == 130
    assert terminal.text.strip() == ""
    assert sandbox.json("worktree", "list") == sandbox.json("pane", "list") == []
    assert sandbox.git("branch", "--list", "wipdeck/*") == ""
