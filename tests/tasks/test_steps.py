"""Steps and the `workflow-*` tools, as an agent in a pane meets them."""

import json
import os
from datetime import date

import pytest
from msgspec.structs import replace

from flows.members import MEMBERS
from flows.panes import new_member
from flows.tasks import tools
from flows.tasks.binding import archive_task, task_members, task_panes
from flows.tasks.recording import subtask_completed, turn_ended
from flows.tasks.standing import cost_of, standing_of
from flows.tasks.steps import GateShut, load_here, step_here
from state.project import find_project
from state.wip.reading import read_task
from tests.support.plans import write_session
from tests.support.waiting import wait_until
from tests.tasks.support import record_of, write_task
from wipdeck.demo.project import install_stand_in


@pytest.fixture
def project(sandbox):
    sandbox.commit({"README.md": "# Shop\n"})
    return find_project()


@pytest.fixture
def enter(project, monkeypatch):
    """From then on, this process is the agent in the pane of that name."""

    def enter_pane(name, task=None):
        member = next((each for each in MEMBERS.all() if each.name == name), None)
        if member is None:
            member = replace(new_member(project, name, "subtask"), harness="claude", task=task)
            MEMBERS.put(project.key, member.id, member)
        monkeypatch.setenv("WIPDECK_PANE", member.id)
        return member

    return enter_pane


def test_a_step_is_recorded_only_once_its_file_exists(sandbox, project, enter):
    write_task(sandbox, "export")
    member, name = enter("one", "export"), f"research_{date.today()}_0.md"
    prompt = step_here(project, "research", "look at the tests")
    assert f"{project.root}/.wip/tasks/export/{name}" in prompt
    assert "Export orders." in prompt
    assert "look at the tests" in prompt
    for other in ("notes.md", name):
        sandbox.write(f".wip/tasks/export/{other}", "\n")
        turn_ended(project, member)
        with pytest.raises(GateShut, match="no research yet"):
            step_here(project, "plan")
    sandbox.write(f".wip/tasks/export/{name}", "# Findings")
    turn_ended(project, member)
    tools.workflow_update(project, json.dumps({"add_research": {"file": name}}))
    (entry,) = record_of(sandbox, "export")["research"]
    assert (entry["index"], entry["file"]) == (0, f".wip/tasks/export/{name}")
    assert "# Findings" in step_here(project, "plan")


def test_no_iteration_is_given_a_name_that_is_taken(sandbox, project, enter):
    write_task(sandbox, "export", "planned")
    sandbox.write(".wip/tasks/export/plan_1.md", "the user's own")
    enter("one", "export")
    assert "plan_2.md" in step_here(project, "plan")
    enter("two", "export")
    assert "plan_3.md" in step_here(project, "plan")


def test_execute_reads_its_review_and_ends_on_its_own_panes_complete(sandbox, project, enter):
    write_task(sandbox, "export", "sent-back")
    reviewer, worker = enter("reviewer", "export"), enter("worker", "export")
    assert "The header row is missing." in step_here(project, "execute")
    turn_ended(project, worker)
    subtask_completed(project, reviewer)
    assert read_task(project, "export").execution == "in progress"
    subtask_completed(project, worker)
    assert read_task(project, "export").next_step == "commit"


def test_changes_go_back_to_the_author_and_reviews_to_the_reviewer(sandbox, project, enter):
    write_task(sandbox, "export", "executed")
    for name, steps in (("author", ["execute", "review"]), ("reviewer", ["review"])):
        enter(name, "export")
        for step in steps:
            step_here(project, step)
    first = [task_panes(project, "export", step)[0].name for step in ("execute", "review")]
    assert first == ["author", "reviewer"]


def test_a_readme_that_needs_no_change_ends_its_step_by_the_tool(sandbox, project, enter):
    write_task(sandbox, "export", "approved")
    member = enter("one", "export")
    step_here(project, "readme")
    turn_ended(project, member)
    assert standing_of(project, read_task(project, "export")).under_way == (("readme", "one"),)
    tools.workflow_update(project, '{"readme_updated": true}')
    turn_ended(project, member)
    standing = standing_of(project, read_task(project, "export"))
    assert (standing.task.next_step, standing.under_way) == (None, ())


@pytest.mark.parametrize("name", ["README.md", "docs/readme.rst"])
def test_the_readme_step_goes_by_the_text_and_not_the_clock(sandbox, project, enter, name):
    write_task(sandbox, "export", "approved")
    member = enter("one", "export")
    step_here(project, "readme")
    os.utime(sandbox.project / "README.md", (2**32, 2**32))
    turn_ended(project, member)
    assert read_task(project, "export").next_step == "readme"
    os.utime(sandbox.write(name, "# Shop\n\nExports.\n"), (1, 1))
    turn_ended(project, member)
    assert read_task(project, "export").next_step is None


def test_the_commit_step_drafts_and_runs_no_git(sandbox, project, enter):
    write_task(sandbox, "export", "executed")
    member, before = enter("one", "export"), sandbox.git("log", "--format=%H")
    step_here(project, "commit")
    sandbox.write(".wip/tasks/export/commit_0.md", "feat: export orders")
    turn_ended(project, member)
    turn_ended(project, member)
    task = read_task(project, "export")
    assert task.drafts == ("feat: export orders\n\nTask: export",)
    assert (task.status, task.committed) == ("committed", False)
    assert sandbox.git("log", "--format=%H") == before


@pytest.mark.parametrize("text", ["Outcome: changes needed", "It looks fine to me."])
def test_an_agents_word_does_not_approve_a_review(sandbox, project, enter, text):
    write_task(sandbox, "export", "executed")
    enter("one", "export")
    claim = {"status": "done", "add_review": {"file": "review.md", "outcome": "approved"}}
    assert "missing or empty" in tools.workflow_update(project, json.dumps(claim))
    sandbox.write(".wip/tasks/export/review.md", text)
    tools.workflow_update(project, json.dumps(claim))
    assert not json.loads(tools.workflow_gate_check(project, "readme"))["ok"]
    assert read_task(project, "export").status != "done"


def test_parallel_panes_never_update_each_others_task(sandbox, project, enter):
    enter("one")
    assert json.loads(tools.workflow_task_init(project, "First Task!"))["id"] == "first-task"
    enter("two")
    tools.workflow_task_init(project, "second")
    enter("one")
    tools.workflow_update(project, '{"title": "Mine"}')
    enter("three")
    assert "belongs to two" in tools.workflow_update(project, '{"title": "Stray"}')
    assert [record_of(sandbox, id)["title"] for id in ("first-task", "second")] == ["Mine", ""]


def test_loading_binds_the_pane_and_archiving_frees_it(sandbox, project, enter):
    write_task(sandbox, "export", "planned")
    (sandbox.project / ".wip/tasks/export/plan_0.md").unlink()
    enter("one")
    text = load_here(project, "export")
    assert "Use csv." in text
    assert "(missing, empty or unreadable)" in text
    assert [member.name for member in task_members(project, "export")] == ["one"]
    archive_task(project, "export")
    assert task_members(project, "export") == []


def test_the_tools_fail_in_the_published_shapes(sandbox, project):
    write_task(sandbox, "export")
    for reply in (tools.workflow_context(project), tools.workflow_switch(project, "nope")):
        assert json.loads(reply).keys() == {"error", "available_tasks"}
        assert json.loads(reply)["available_tasks"] == ["export"]
    assert tools.workflow_update(project, "{", "export").startswith("Error:")
    assert tools.workflow_task_init(project, "export").startswith("Error:")
    shut = json.loads(tools.workflow_gate_check(project, "plan", "export"))
    assert (shut["ok"], shut["task_id"], shut["status"]) == (False, "export", "drafting")
    unknown = tools.workflow_gate_check(project, "deploy", "export")
    assert json.loads(unknown) == {"ok": True, "task_id": "export"}


def test_steps_go_to_one_subtask_and_an_override_is_recorded(sandbox, project):
    install_stand_in(sandbox.bin)
    sandbox.run("task", "new", "Dark mode")
    assert sandbox.json("task", "run", "research")["pane"] == "dark-mode"
    wait_until(lambda: sandbox.run("task", "gate", "plan", code=None).returncode == 0)
    assert (sandbox.project / f".wip/tasks/dark-mode/research_{date.today()}_0.md").exists()
    sandbox.run("pane", "wait", "dark-mode", "--until", "idle")

    sent = sandbox.json("task", "run", "execute", "--override", "too small to plan")
    assert sent["pane"] == "dark-mode"
    (override,) = record_of(sandbox, "dark-mode")["overrides"]
    assert (override["step"], override["reason"]) == ("execute", "too small to plan")
    assert read_task(project).executing
    sandbox.run("pane", "wait", "dark-mode", "--until", "waiting")
    sandbox.run("pane", "send", "dark-mode", "--keys", "y")
    sandbox.run("subtask", "complete", "dark-mode")
    assert read_task(project).next_step == "commit"

    assert sandbox.json("task", "run", "review", "--new")["pane"] == "dark-mode-2"
    assert len(sandbox.json("task", "show")["sessions"]) == 2


def test_recording_an_old_review_again_does_not_make_it_fresh(sandbox):
    sandbox.commit({"cart.py": "total = 0\n"})
    write_task(sandbox, "export", "executed")
    sandbox.write(".wip/tasks/export/review.md", "Outcome: approved")
    update = '{"add_review": {"file": "review.md", "outcome": "approved"}}'
    tools.workflow_update(find_project(), update, "export")
    sandbox.write("cart.py", "total = 1\n")
    tools.workflow_update(find_project(), update, "export")
    assert sandbox.json("task", "show", "export")["approval"]["stale"]


def test_the_cost_keeps_the_sessions_that_a_pane_has_cleared(sandbox, project, enter):
    write_task(sandbox, "export")
    member = enter("one", "export")
    for name in ("first", "second"):
        write_session(sandbox, name, "Go on.", "Done.", cost=0.25)
    facts = {"harness": "standin", "store_env": sandbox.env, "talked_in": ("first",)}
    MEMBERS.update(project.key, member.id, session_id="second", **facts)
    assert cost_of(standing_of(project, read_task(project, "export"))).cost == 0.5
