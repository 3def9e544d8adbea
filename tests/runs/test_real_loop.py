"""The loop with real harnesses and real dex."""

import json

import pytest

from tests.runs.support import MESSAGE, Shop, descendants, is_running
from tests.support.harnesses import install, model  # noqa: F401
from tests.support.model_server import Edit, Hold, Say, Write
from tests.support.terminal import ENTER, TAB
from tests.support.trackers import link_tool
from tests.support.waiting import wait_until

pytestmark = [pytest.mark.real, pytest.mark.timeout(400)]

PARTS = ("rows", "header", "button")
BACKSPACE, SAVE = "\x7f", "\x13"


def test_an_epic_through_changes_and_a_kill_between_commit_and_close(sandbox, model):  # noqa: F811
    shop = Shop(sandbox, checks="! grep -q FIXME *.py", models=False)
    install("claude", sandbox, model)
    link_tool(sandbox, "dex")
    sandbox.configure('tracker = "dex"\n[presets.default]\ndefault = "claude"')
    sandbox.configure('fixer = "claude:haiku"')
    epic = shop.epic(*PARTS)
    for part in PARTS:
        model.on(f"# Add {part}", Write(f"{part}.py", f"{part} = 1\n"), Say(f"Added {part}."))
    model.on("Count from zero", Edit("rows.py", "rows = 1", "rows = 0"), Say("From zero."))
    model.on(MESSAGE, Say(lambda asked: f"feat: add {asked.prompt.split('# Add ')[1].split()[0]}"))

    run = sandbox.json("loop", "--epic", epic, code=3)["run"]
    assert (
        "+rows = 0"
        in sandbox.run("run", "answer", run, "changes", "Count from zero", code=3).stdout
    )
    assert "Added rows." in model.requests("Count from zero")[0].text
    sandbox.run("run", "answer", run, "approve", code=3)
    assert "Added rows." not in model.requests("# Add header")[0].text

    made, go = sandbox.folder / "made", sandbox.folder / "go"
    shop.hook("post-commit", f"touch {made}; while [ ! -e {go} ]; do sleep 0.05; done")
    with shop.start("run", "answer", run, "approve") as process:
        try:
            wait_until(made.exists, 120)
        finally:
            process.kill()
            go.touch()
    assert shop.last_run()["status"] == "interrupted"
    assert (len(shop.commits()), shop.states()["header"]) == (2, "in_progress")

    sandbox.run("run", "resume", run, code=3)
    assert sandbox.json("run", "answer", run, "approve")["outcome"] == "done"
    assert shop.commits() == [[f"{part}.py"] for part in PARTS]
    rows = map(json.loads, (sandbox.project / ".dex/tasks.jsonl").read_text().splitlines())
    closed = {row["result"]: row["metadata"]["commit"]["sha"] for row in rows if row["completed"]}
    log = sandbox.git("log", "-3", "--format=%H %s").splitlines()
    assert sorted(log) == sorted(f"{sha} {subject}" for subject, sha in closed.items())

    turns = list(dict.fromkeys((each.session, each.prompt) for each in model.requests()))
    shown = sandbox.json("run", "show", run)
    roles = ["fixer", *["fixer", "committer"] * 3]
    assert [call["role"] for call in shown["calls"]] == roles and len(turns) == len(roles)
    assert "haiku" in model.requests("Count from zero")[0].model and shown["cost"] > 0

    terminal = sandbox.terminal()
    terminal.wait_for("Nothing is open")
    terminal.prefixed("5")
    terminal.wait_for("Closed 3 items")
    terminal.send("s")
    terminal.wait_for("Open a session", "committer")
    terminal.send(f"fixer{ENTER}")
    terminal.wait_for("Resume it as a subtask")
    terminal.send("s")
    terminal.wait_for("Added button.", timeout=120)


def test_a_killed_run_leaves_no_harness_editing(sandbox, model):  # noqa: F811
    shop, hold = Shop(sandbox, models=False), Hold()
    install("codex", sandbox, model)
    model.on("# Add rows", hold, Write("late.py", "late = 1\n"))
    with shop.start("loop", "--auto", "--epic", shop.epic("rows")) as process:
        try:
            hold.wait_reached(120)
            working = descendants(process.pid)
        finally:
            process.kill()
    assert len(working) > 1
    wait_until(lambda: not any(map(is_running, working)))
    hold.release()

    model.on("# Add rows", Write("rows.py", "rows = 1\n"))
    model.on(MESSAGE, Say("feat: add rows"))
    sandbox.run("run", "resume", shop.last_run()["run"])
    assert shop.commits() == [["rows.py"]]


def test_planning_by_keys_in_one_session_from_a_limit_to_a_cancel(sandbox, model):  # noqa: F811
    shop = Shop(sandbox, models=False)
    install("codex", sandbox, model)
    model.on("one open decision", Say("Which format?\n\nRecommendation: CSV."))
    model.on("Semicolons", Say("Which encoding?"))
    model.on("The questions are over", Say("# Export\n\n# Ticket 1: Add rows"))
    model.on("# Add rows", Write("rows.py", "rows = 1\n"))
    sandbox.run("loop", "--plan", "Export orders", "--max-minutes", 0, code=1)

    terminal = sandbox.terminal(cwd=sandbox.home)
    terminal.wait_for("1 needs you")
    terminal.prefixed(".")
    for shown, keys in (
        ("limit of 0 minutes", "r"),
        ("A blank limit", f"{TAB}{BACKSPACE}{ENTER}"),
        ("take the recommendation", "c"),
        ("new line", f"Semicolons{ENTER}"),
        ("Which encoding?", ""),  # which shows first as the model's live output
        ("take the recommendation", ENTER),
        ("End the questions", "1"),
        ("and build them", "e"),
        ("plan.md", f"# Reworded{ENTER}{SAVE}"),
    ):
        terminal.wait_for(shown, timeout=120)
        terminal.send(keys)
    terminal.wait_until(lambda text: "Reworded" in text and "plan.md" not in text)
    terminal.send("a")
    terminal.wait_for("commit and close it", timeout=120)
    terminal.send("xy")
    terminal.wait_for("cancelled")
    assert [item.title for item in shop.tracker.items()] == ["Reworded", "Add rows"]
    assert model.times_received("Export orders") == 1 and not shop.commits()
    assert "Export orders" in model.requests("The questions are over")[0].text
