import json

import pytest

from state.types.tasks import STEPS
from tests.support.repository import files_and_times
from tests.tasks.support import write_task


def test_new_list_show_switch_and_archive(sandbox):
    words = ["--type", "feat", "--description", "-", "--requirement", "Quote [/] commas"]
    made = sandbox.json("task", "new", "Add export", *words, stdin="Orders as a file.")
    assert (made["id"], made["status"], made["active"]) == ("add-export", "drafting", True)
    assert made["gates"] == {step: step == "research" for step in STEPS}
    text = (sandbox.project / ".wip/tasks/add-export/task.md").read_text()
    assert "## Description\nOrders as a file.\n\n## Requirements\n- Quote [/] commas\n" in text

    write_task(sandbox, "older", "executing")
    assert sandbox.json("task", "switch", "older")["active"]
    assert "1/4 ticked" in sandbox.run("task", "show").stdout
    assert not sandbox.json("task", "archive", "older")["active"]
    assert [task["id"] for task in sandbox.json("task", "list")] == ["add-export"]
    assert "'older' is archived; move " in sandbox.run("task", "show", "older", code=2).stderr


def test_a_shut_gate_exits_1_names_what_is_missing_and_starts_nothing(sandbox):
    write_task(sandbox, "export", "researched")
    before = files_and_times(sandbox.project)
    assert sandbox.json("task", "gate", "plan", "export") == {"ok": True, "reason": ""}
    for command in ("gate", "run"):
        shut = sandbox.json("task", command, "execute", "export", code=1)
        assert shut == {"ok": False, "reason": "no plan yet; run the plan step"}
    assert sandbox.host_pid() is None
    assert files_and_times(sandbox.project) == before


def test_the_override_that_a_shut_gate_suggests_is_for_that_task_not_the_active_one(sandbox):
    write_task(sandbox, "export")
    sandbox.run("task", "new", "Other")
    said = sandbox.run("task", "run", "plan", "export", code=1)
    assert "`wipdeck task run plan export --override REASON`" in said.stdout + said.stderr


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["gate", "deploy", "export"], "is not a step"),
        (["gate", "plan"], "no task is active"),
        (["show", "../export"], "is not a task id"),
        (["new", "!!!"], "no letter or digit"),
        (["new", "x" * 201], "limited to 200"),
        (["run", "plan", "export", "--override", " "], "needs a reason"),
        (["run", "research", "export"], "no harness is installed"),
        (["check", "export"], "no checks are configured"),
    ],
)
def test_bad_input_gets_one_line(sandbox, words, cause):
    write_task(sandbox, "export")
    (line,) = sandbox.run("task", *words, code=2).stderr.splitlines()
    assert cause in line


def test_a_worktree_shares_the_main_checkouts_tasks(sandbox):
    sandbox.commit({"a.txt": "a"})
    sandbox.git("worktree", "add", "-q", "../other")
    sandbox.run("task", "new", "Export", cwd=sandbox.folder / "other")
    assert (sandbox.project / ".wip/tasks/export/task.json").exists()
    assert not (sandbox.folder / "other/.wip").exists()


def test_an_agent_can_only_propose_an_override(sandbox):
    path = write_task(sandbox, "export")
    words = ("task", "run", "execute", "export", "--override", "trust me")
    sandbox.run(*words, env={"WIPDECK_AGENT": "p1"}, code=3)
    assert "overrides" not in json.loads(path.read_text())
    assert "--override" in sandbox.run("proposal", "list").stdout
