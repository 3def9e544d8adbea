"""Tasks at each stage, written as the plugin writes them."""

import json
import time

from state.wip.timestamps import format_time

PLAN = """\
# Implementation Plan: Export

## Phase 1: Encoder
### Changes
- [x] Add `csv_report` to report.py
- [ ] Quote fields with commas
- [ ] Add the `--csv` flag

## Phase 2: Testing
- [ ] Round-trip test
"""
STAGES = ("drafted", "researched", "planned", "executing", "executed", "sent-back", "approved")
STATUSES = ("drafting", "researching", "planning", "executing", "executing", "in-review", "done")


def write_task(sandbox, task_id, stage="drafted", *, hours_ago=1, **fields):
    """Its description's path is absolute and stale, as after a clone."""
    reached, folder = STAGES.index(stage), f".wip/tasks/{task_id}"
    stamp = format_time(time.time() - hours_ago * 3600)

    def entries(wanted, name, text, **more):
        if wanted:
            sandbox.write(f"{folder}/{name}", text)
        return [{"index": 0, "file": f"{folder}/{name}", "created_at": stamp, **more}] * wanted

    outcome = "approved" if stage == "approved" else "changes-needed"
    review = f"---\noutcome: {outcome}\n---\n# Review\n\nThe header row is missing.\n"
    record = {
        "id": task_id,
        "title": task_id.replace("-", " ").capitalize(),
        "type": "feat",
        "status": STATUSES[reached],
        "created_at": stamp,
        "updated_at": stamp,
        "task": {"file": f"/elsewhere/{folder}/task.md", "created_at": stamp},
        "research": entries(reached >= 1, "research_2026-03-01_0.md", "# Research\n\nUse csv.\n"),
        "plans": entries(reached >= 2, "plan_0.md", PLAN),
        "execute": {
            "started_at": stamp if reached >= 3 else None,
            "completed_at": stamp if reached >= 4 else None,
        },
        "commit": {"drafts": [], "committed": False},
        "reviews": entries(reached >= 5, "review_2026-03-02_0.md", review, outcome=outcome),
        "readme": {"updated_at": None},
    } | fields
    sandbox.write(f"{folder}/task.md", f"# {record['title']}\n\n## Description\nExport orders.\n")
    return sandbox.write(f"{folder}/task.json", json.dumps(record, indent=2, ensure_ascii=False))


def record_of(sandbox, task_id):
    return json.loads((sandbox.project / ".wip/tasks" / task_id / "task.json").read_text())
