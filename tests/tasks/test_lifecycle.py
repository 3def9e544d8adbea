"""One task from `new` to `readme`, handed between the four real harnesses."""

from datetime import date

import pytest

from tests.support.harnesses import install
from tests.support.model_server import Edit, Mcp, ModelServer, Say, Write
from tests.support.waiting import wait_until
from tests.tasks.support import record_of

pytestmark = pytest.mark.real

TASK = "round-totals"
EXECUTED = Mcp("workflow-update", {"updates": '{"execute_completed": true}'})


@pytest.fixture
def model():
    server = ModelServer()
    yield server
    server.close()


def test_a_task_passes_through_every_harness(sandbox, model):
    sandbox.commit({"README.md": "# Shop\n", "cart.py": "total = 1.005\n"})
    for name in ("claude", "opencode1", "codex", "omp"):
        install(name, sandbox, model)
    folder, today = sandbox.project / ".wip/tasks" / TASK, date.today()

    def run(step, pane, *script, options=()):
        """Returns the model's last request of that step."""
        done = f"Step {len(model.log)} is done."
        model.on(f"{step} step for", *script, Say(done))
        assert sandbox.json("task", "run", step.lower(), *options)["pane"] == pane
        screen = lambda: sandbox.run("pane", "read", pane).stdout  # noqa: E731
        wait_until(lambda: done in screen(), 90, screen)
        sandbox.run("pane", "wait", pane, "--until", "idle")
        return model.wait_for(f"{step} step for")

    def write(name, text):
        return Write(str(folder / name), text)

    def shown():
        return sandbox.json("task", "show")

    sandbox.run("task", "new", "Round totals", "--type", "bug", "--requirement", "Whole cents")
    claude, codex, opencode, omp = TASK, f"{TASK}-2", f"{TASK}-3", f"{TASK}-4"

    sandbox.run("task", "run", "plan", code=1)
    request = run(
        "Plan",
        claude,
        Mcp("workflow-context"),
        write("plan_0.md", "# Plan\n\n- [ ] Round the total\n"),
        options=["--harness", "claude", "--override", "one line of code"],
    )
    assert "Whole cents" in request.prompt
    assert '"reason": "one line of code"' in request.results[0]
    run("Research", claude, write(f"research_{today}_0.md", "# Research\n\nOnly cart.py.\n"))

    rounding = Edit("cart.py", "total = 1.005", "total = round(1.005)")
    request = run("Execute", codex, rounding, EXECUTED, options=["--harness", "codex"])
    assert "- [ ] Round the total" in request.prompt
    assert shown()["next"] == "commit"

    review = "---\noutcome: changes-needed\n---\nIt rounds to whole dollars.\n"
    request = run(
        "Review",
        opencode,
        write(f"review_{today}_0.md", review),
        Mcp("workflow-gate-check", {"step": "readme"}),
        options=["--harness", "opencode"],
    )
    assert "no approved review" in request.results[-1]
    assert (shown()["status"], shown()["next"]) == ("in-review", "execute")

    fix = Edit("cart.py", "total = round(1.005)", "total = round(1.005, 2)")
    assert "whole dollars" in run("Execute", codex, fix).prompt
    sandbox.run("subtask", "complete", codex)

    message = "fix(cart): round totals to cents"
    request = run(
        "Commit",
        omp,
        write("commit_0.md", message),
        Mcp("workflow-context"),
        options=["--harness", "omp"],
    )
    assert message in request.results[-1]
    approval = write(f"review_{today}_1.md", "---\noutcome: approved\n---\nRight now.\n")
    run("Review", opencode, approval)
    assert shown()["approval"]["stale"] is False
    run("README", omp, Edit("README.md", "# Shop", "# Shop, in whole cents"))

    task, record = shown(), record_of(sandbox, TASK)
    assert (task["status"], task["next"], task["draft"]) == (
        "done",
        None,
        f"{message}\n\nTask: {TASK}",
    )
    assert task["approval"]["stale"] is False
    assert len(task["sessions"]) == 4
    assert task["cost"] > 0
    assert [each["outcome"] for each in record["reviews"]] == ["changes-needed", "approved"]
    assert [len(record[key]) for key in ("research", "plans", "overrides")] == [1, 1, 1]
    assert (sandbox.project / "cart.py").read_text() == "total = round(1.005, 2)\n"
    assert sandbox.git("rev-list", "--count", "HEAD") == "1\n"


def test_an_orchestrators_subtask_waits_for_a_key(sandbox, model):
    sandbox.commit({"README.md": "# Shop\n"})
    install("claude", sandbox, model)
    sandbox.run("task", "new", "Round totals")
    brief = {"name": "rounding", "prompt": "Round every total.", "task": TASK}
    model.on("split the work", Mcp("propose_subtask", brief), Say("I have proposed it."))
    sandbox.run("orchestrator", "--prompt", "split the work")
    terminal = sandbox.terminal()
    terminal.wait_for("I have proposed it.", "needs you", timeout=60)
    assert sandbox.json("subtask", "list") == []
    assert model.requests("Round every total.") == []

    terminal.prefixed("n")
    terminal.wait_for("Round every total.", "Brief")
    terminal.send("\r")
    assert f"id: {TASK}" in model.wait_for("Round every total.").text
    (subtask,) = sandbox.json("subtask", "list")
    assert (subtask["name"], subtask["task"]) == ("rounding", TASK)
