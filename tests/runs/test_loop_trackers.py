"""The loop from an idea to closed items, on the real `bd` and the real `gh`."""

import subprocess
from contextlib import nullcontext

import pytest

from tests.runs.support import Shop
from tests.support.github import github  # noqa: F401
from tests.support.trackers import beads

pytestmark = [pytest.mark.real, pytest.mark.timeout(400)]

PLAN = """# Export

Orders as CSV.

# Ticket 1: Add rows

Blocked by: 2

# Ticket 2: Add header

Blocked by: none
"""


def what_bd_would_not_give_out_is_not_built_unasked(shop):
    def bd(*words):
        return subprocess.check_output(["bd", *words], text=True).strip()

    later = bd("create", "Later", "--defer=+3d", "--silent")
    bd("dep", "add", bd("create", "If that fails", "--silent"), later, "--type=conditional-blocks")
    bd("create", "Hers", "--assignee=ann", "--design=By a queue", "--notes=Mind the order")
    asked = shop.sandbox.json("loop", code=3)
    assert "“Hers” is in progress already" in asked["question"]["title"]
    shop.sandbox.run("run", "answer", asked["run"], "approve", code=1)
    assert "By a queue\n\n## Notes\n\nMind the order" in shop.models.calls()[-1]["prompt"]


@pytest.mark.parametrize("tracker", ["beads", "github"])
def test_a_plan_is_published_built_in_order_and_closed(sandbox, request, tracker):
    shop = Shop(sandbox)
    fake = request.getfixturevalue("github") if tracker == "github" else None
    config = sandbox.home / ".config/wipdeck/config.toml"
    config.write_text(f'tracker = "{tracker}"\n{config.read_text()}')
    shop.models.on("The questions are over", PLAN)
    shop.models.on("one open decision", "Which format?\n\nRecommendation: CSV.")
    shop.builds("rows", "header")
    with nullcontext() if fake else beads(sandbox):
        sandbox.commit({}, "Set up the tracker")
        run = sandbox.json("loop", "--plan", "Export orders", code=3)["run"]
        sandbox.run("run", "answer", run, "changes", "done", code=3)
        sandbox.run("run", "answer", run, "approve", code=3)
        states = {item.title: item.state for item in shop.tracker.items()}
        assert states == {"Export": "open", "Add header": "in_progress", "Add rows": "open"}
        if fake:
            fake.fail("CommentCreate", after=True)
            fake.fail("IssueClose", after=True)
        else:  # as the hook of a `bd` that exports does
            shop.hook("pre-commit", "bd export >.beads/issues.jsonl; git add -f .beads/*.jsonl")
        sandbox.run("run", "answer", run, "approve", code=2 if fake else 3)
        sandbox.run("run", "resume", run, code=2 if fake else 3)
        assert "Add rows" in sandbox.json("run", "resume", run, code=3)["question"]["title"]
        done = sandbox.json("run", "answer", run, "approve")
        states = {item.title: item.state for item in shop.tracker.items()}
        if not fake:
            what_bd_would_not_give_out_is_not_built_unasked(shop)
    assert done["outcome"] == "done"
    assert [files[-1] for files in shop.commits()[1:]] == ["header.py", "rows.py"]
    assert states == {"Export": "open", "Add header": "closed", "Add rows": "closed"}
    assert len(shop.models.calls()) == (6 if fake else 7)
    if fake:
        log = sandbox.git("log", "-2", "--format=%H").split()
        notes = [note for issue in fake.issues.values() for note in issue.comments]
        assert sorted(note.split()[-1] for note in notes) == sorted(log)
