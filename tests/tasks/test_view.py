import pytest

from flows.delivery import MESSAGES
from flows.members import MEMBERS
from state.project import find_project
from state.trackers.finding import project_tracker
from state.types.trackers import NewItem
from state.wip.writing import update_task
from tests.support.snapshots import (
    NARROW,
    both_sizes,
    clock,  # noqa: F401
    drive,
    make_app,
    matches_snapshot,
    press,
    screen_text,
    see,
    settle,
)
from tests.tasks.support import PLAN, record_of, write_task
from wipdeck.demo.project import install_stand_in

AWKWARD = "[/] [Draft notes \\"


def write_backlog():
    project_tracker(find_project()).create(
        NewItem(key="epic", title="Dark mode"),
        NewItem(key="a", title="Pick colours", body="Use **tokens**.", parent="epic"),
        NewItem(key="b", title="Add a switch", parent="epic", blockers=("a",)),
    )


@both_sizes
@pytest.mark.usefixtures("clock")
def test_snapshot(sandbox, snap_compare, size):
    override = {"step": "plan", "reason": "a one-line fix", "missing": "no research yet"}
    write_task(sandbox, "add-csv-export", "executing", hours_ago=30, overrides=[override])
    write_task(sandbox, "fix-login-timeout", "researched", hours_ago=2)
    write_task(sandbox, "dark-mode", "approved", hours_ago=200)
    sandbox.write(".wip/.active", "add-csv-export")
    assert matches_snapshot(snap_compare, make_app("tasks"), size)


def test_a_task_is_made_by_form_and_archived(sandbox):
    async def script(pilot):
        await see(pilot, "No tasks yet. n creates one.")
        await press(pilot, "n", *"Fix", "tab", "right", "tab", "a", "tab", "b", "tab", "c", "enter")
        await see(pilot, "fix · bug · active", "Success Criteria")
        text = (sandbox.project / ".wip/tasks/fix/task.md").read_text()
        assert "## Description\na\n\n## Requirements\n- b\n\n## Success Criteria\n- c" in text
        await press(pilot, "A", "y")
        await see(pilot, "No tasks yet")

    drive(make_app("tasks"), script)
    assert (sandbox.project / ".wip/archive/fix/task.md").exists()


def test_outside_edits_show_and_text_stays_text(sandbox):
    path = write_task(sandbox, "export", "executing", title=AWKWARD)
    sound = path.read_text()

    async def script(pilot):
        await see(pilot, AWKWARD, "1/4 ticked")
        sandbox.write(".wip/tasks/export/plan_0.md", PLAN.replace("[ ]", "[x]", 2))
        await see(pilot, "3/4 ticked")
        path.write_text(sound[:40])
        await see(pilot, "broken", "task.json does not parse")
        path.write_text(sound)
        write_task(sandbox, "another", hours_ago=9)
        await see(pilot, "Another", "3/4 ticked")
        await press(pilot, "f")
        await see(pilot, "▸ commit")
        await press(pilot, "j", "space")
        await see(pilot, "another · feat · active")

    drive(make_app("tasks"), script)


def test_files_iterations_and_the_next_command(sandbox, monkeypatch):
    write_task(sandbox, "export", "planned")
    sandbox.write(".wip/tasks/export/plan_1.md", PLAN.replace("Round-trip", "Property"))
    update_task(find_project(), "export", {"add_plan": {"file": "plan_1.md"}})
    app, copied = make_app("tasks"), []
    monkeypatch.setattr(app, "copy_to_clipboard", copied.append)

    async def script(pilot):
        await press(pilot, "d")
        await see(pilot, "plan_0.md → plan_1.md", "Round-trip test", "Property test")
        await press(pilot, "escape", "Y", "y", "enter", "[", "[")
        await see(pilot, "Use csv.")
        assert "open of" not in screen_text(app)  # reading hides the list
        await press(pilot, "escape")
        await see(pilot, "1 open of 1")

    drive(app, script, NARROW)
    assert copied == ["/execute export"]


def test_checks_run_and_go_stale_as_the_code_changes(sandbox):
    sandbox.commit({"code.txt": AWKWARD})
    sandbox.configure('checks = ["cat code.txt"]')
    write_task(sandbox, "export", "executed")

    async def script(pilot):
        await press(pilot, "x")
        await see(pilot, AWKWARD, "✓ passed in")
        await press(pilot, "escape")
        await see(pilot, "✓ passed  just now")
        sandbox.write("code.txt", "changed")
        await see(pilot, "stale: the code has changed")

    drive(make_app("tasks"), script)


def test_comments_follow_their_lines_and_go_as_one_message(sandbox):
    install_stand_in(sandbox.bin)
    write_task(sandbox, "export", "planned")
    plan = sandbox.write(".wip/tasks/export/plan_0.md", "- [ ] one\n- [ ] two\n- [ ] three\n")

    async def script(pilot):
        await press(pilot, "enter", "c", *"no", "enter", "j", "j", "v", "j", "c", *"why", "enter")
        plan.write_text("# Plan\n\n- [x] one\n- [ ] two\n- [ ] three\n")
        await see(pilot, "2 comments not sent", "┃ no", "┃ why", "1/3 ticked")
        await press(pilot, "s")
        await settle(pilot, MESSAGES.all)

    drive(make_app("tasks"), script)
    assert len(MESSAGES.all()) == 1
    sandbox.run("pane", "wait", "export", "--until", "idle")
    said = sandbox.run("sessions", "show", "export")
    assert f"{plan}:3\n> - [ ] one\n\nno\n\n{plan}:4-5\n> - [ ] two\n" in said.stdout


def test_a_shut_gate_asks_for_a_reason(sandbox):
    install_stand_in(sandbox.bin)
    write_task(sandbox, "export")

    async def script(pilot):
        await press(pilot, "R", "2", "enter")
        await see(pilot, "The gate is shut: no research yet", "Override is needed")
        await press(pilot, *"tiny", "enter", "^", "2")
        await see(pilot, "plan: tiny", "export (standin)", "1 plan")

    drive(make_app("tasks"), script)
    assert record_of(sandbox, "export")["overrides"][0]["reason"] == "tiny"


def test_tracker_items_show_their_links_and_start_a_subtask(sandbox):
    install_stand_in(sandbox.bin)
    write_backlog()

    async def script(pilot):
        await press(pilot, "t", "j", "j")
        await see(pilot, "1 ready", "blocked by  ○ Pick colours")
        await press(pilot, "k", "s", "enter", "^", "2")
        await see(pilot, "0 ready", "in progress", "subtask     pick-colours")
        await press(pilot, "c", *"ok", "enter")
        await see(pilot, "1/2", "blocks      ○ Add a switch")
        sandbox.write(".scratch/tickets/9-typed.md", f"# {AWKWARD}\n\nBlocked by: 9\n")
        await see(pilot, AWKWARD, "in a cycle")

    drive(make_app("tasks"), script)
    assert "Use **tokens**." in MEMBERS.all()[0].brief


def test_a_missing_tracker_is_named_and_the_tasks_still_show(sandbox):
    sandbox.configure('tracker = "beads"')
    write_task(sandbox, "export")

    async def script(pilot):
        await press(pilot, "t")
        await see(pilot, "`bd` is not installed")
        await press(pilot, "t")
        await see(pilot, "Export orders.")

    drive(make_app("tasks"), script)
