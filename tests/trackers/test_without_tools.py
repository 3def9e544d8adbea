"""dex and Beads where their commands are missing or answer in another shape."""

import json

import pytest

from state.errors import WipdeckError
from state.project import find_project
from state.trackers.finding import project_tracker
from state.trackers.github import GitHubTracker
from wipdeck.demo.project import install_stand_in

BEADS = [
    {"id": "s-1", "title": "Epic", "status": "deferred"},
    {
        "id": "s-1.1",
        "title": "Child",
        "acceptance_criteria": "It works",
        "dependencies": [
            {"depends_on_id": "s-1", "type": "parent-child"},
            {"depends_on_id": "s-1", "type": "related"},
        ],
    },
]


def lines(*rows):
    return "".join(f"{json.dumps(row)}\r\n" for row in rows)


def test_dex_is_read_from_its_file_old_rows_and_bad_lines_too(sandbox):
    old = {"id": "a", "description": "Old", "context": "Text", "status": "completed"}
    new = {"id": "b", "name": "New", "blockedBy": ["a", "archived"]}
    sandbox.write(".dex/tasks.jsonl", "\ufeff" + lines(old, new) + "\n")
    dex = project_tracker(find_project())
    assert [(each.title, each.body, each.state) for each in dex.items()] == [
        ("Old", "Text", "closed"),
        ("New", "", "open"),
    ]
    assert [item.id for item in dex.ready()] == ["b"]
    sandbox.write(".dex/tasks.jsonl", lines(old, new) + '{"id": "archi')
    assert (dex.items()[-1].id, dex.items()[-1].state, dex.ready()) == (
        "tasks.jsonl:3",
        "broken",
        [],
    )


def test_a_claim_that_fails_names_the_tool_and_leaves_no_subtask(sandbox):
    install_stand_in(sandbox.bin)
    sandbox.write(".dex/tasks.jsonl", lines({"id": "a", "name": "Dark mode"}))
    assert "`dex` is not installed" in sandbox.run("item", "start", "a", code=2).stderr
    assert sandbox.json("subtask", "list") == []


def test_beads_without_bd_shows_its_export_and_never_writes_it(sandbox):
    path = sandbox.write(".beads/issues.jsonl", lines(*BEADS))
    epic, child = sandbox.json("item", "list")
    assert (epic["state"], child["parent"], child["blockers"]) == ("on_hold", "s-1", [])
    assert child["body"] == "## Acceptance criteria\n\nIt works"
    assert "read-only" in sandbox.run("item", "list").stdout
    assert "`bd` is not installed" in sandbox.run("item", "close", "s-1.1", code=2).stderr
    assert path.read_bytes() == lines(*BEADS).encode()


def test_bd_may_wrap_its_reply_or_fail(sandbox):
    sandbox.write(".beads/reply", json.dumps({"schema_version": 1, "data": BEADS}))
    (sandbox.bin / "bd").write_text("#!/bin/sh\necho warning >&2; cat .beads/reply\n")
    (sandbox.bin / "bd").chmod(0o755)
    assert len(project_tracker(find_project()).items()) == 2
    (sandbox.project / ".beads/reply").unlink()
    with pytest.raises(WipdeckError, match=r"`bd list` failed: .*No such file"):
        project_tracker(find_project()).items()


@pytest.mark.parametrize(
    "line", ["Blocked by: #1 and #2", "**Blocked by:** #1, #2.", "Depends on #1 (the encoder), #2"]
)
def test_blockers_typed_into_a_github_issue_count(sandbox, line):
    issues = [{"number": n, "state": "OPEN", "body": line * (n == 3)} for n in (1, 2, 3)]
    sandbox.write("issues.json", json.dumps(issues))
    sandbox.write(sandbox.bin / "gh", "#!/bin/sh\ncat issues.json\n").chmod(0o755)
    assert GitHubTracker(find_project()).items()[2].blockers == ("1", "2")
