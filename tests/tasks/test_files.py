import json
import os
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from state.errors import WipdeckError
from state.files import write_atomic
from state.project import find_project
from state.types.tasks import STEPS, Checkboxes, NewTask
from state.wip import reading
from state.wip.documents import commit_message, count_checkboxes, review_outcome
from state.wip.folders import resolve_pointer, task_files
from state.wip.gates import published_gate
from state.wip.ids import MAX_ID_LENGTH, id_for_title, published_id
from state.wip.reading import list_tasks, read_task
from state.wip.timestamps import parse_time
from state.wip.writing import create_task, move_to_archive, update_task
from tests.tasks.support import STAGES, record_of, write_task

JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=8),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["file", "outcome", "drafts", "started_at"]), inner)
    ),
    max_leaves=6,
)
KEYS = [
    "title",
    "status",
    "updated_at",
    "task",
    "plans",
    "execute",
    "commit",
    "reviews",
    "overrides",
]


def open_gates(task_id):
    project = find_project()
    return [step for step in STEPS if published_gate(project, read_task(project, task_id), step).ok]


@pytest.mark.parametrize(
    ("stage", "opened", "following"),
    list(
        zip(
            STAGES,
            [1, 2, 3, 4, 5, 5, 6],
            ["research", "plan", "execute", "execute", "commit", "execute", "readme"],
            strict=True,
        )
    ),
)
def test_gates_and_the_next_step_at_each_stage(sandbox, stage, opened, following):
    write_task(sandbox, "export", stage)
    assert open_gates("export") == list(STEPS[:opened])
    assert read_task(find_project(), "export").next_step == following


def test_gates_ignore_the_status_a_restart_and_a_later_review(sandbox):
    write_task(sandbox, "boast", status="done")
    assert open_gates("boast") == ["research"]
    write_task(sandbox, "export", "approved")
    later = {"execute_started": True, "add_review": {"file": "r.md", "outcome": "changes-needed"}}
    update_task(find_project(), "export", later)
    assert open_gates("export") == list(STEPS)


def test_a_new_task_is_laid_out_as_the_plugin_lays_it_out(sandbox):
    folder = create_task(find_project(), NewTask(title="Café menu", type="docs"), 1.5e9).folder
    stamp = "2017-07-14T02:40:00.000Z"
    expected = {
        "id": "cafe-menu",
        "title": "Café menu",
        "type": "docs",
        "status": "drafting",
        "created_at": stamp,
        "updated_at": stamp,
        "task": {"file": str(folder / "task.md"), "created_at": stamp},
        "research": [],
        "plans": [],
        "execute": {"started_at": None, "completed_at": None},
        "commit": {"drafts": [], "committed": False},
        "reviews": [],
        "readme": {"updated_at": None},
    }
    assert (folder / "task.json").read_text() == json.dumps(expected, indent=2, ensure_ascii=False)
    assert (folder / "task.md").read_text() == (
        "# Café menu\n\n## Description\n\n## Requirements\n\n## Success Criteria\n\n## Context\n"
    )
    assert (sandbox.project / ".wip/.active").read_text() == "cafe-menu"


def test_an_update_keeps_unknown_keys_and_supplies_what_the_plugin_needs(sandbox):
    old = {"id": "copied", "mine": {"big": 2**70}, "plans": [{"file": "plan_0.md", "by": "me"}]}
    sandbox.write(".wip/tasks/export/task.json", json.dumps(old))
    update_task(find_project(), "export", {"add_plan": {"file": "plan_1.md"}})
    record = record_of(sandbox, "export")
    assert (record["id"], record["mine"]) == ("export", old["mine"])
    assert (record["plans"][0], record["plans"][1]["index"]) == (old["plans"][0], 1)
    assert record["commit"] == {"drafts": [], "committed": False}


def test_updates_at_once_are_all_kept(sandbox):
    write_task(sandbox, "export")
    updates = [{"add_plan": {"file": f"plan_{n}.md"}} for n in range(10)]
    with ThreadPoolExecutor(10) as pool:
        list(pool.map(lambda each: update_task(find_project(), "export", each), updates))
    assert [plan["index"] for plan in record_of(sandbox, "export")["plans"]] == list(range(10))


@pytest.mark.parametrize("content", [b"", b'{"id": "ex', b"[]", b'{"plans": 3}', b'{"t": "\xe9"}'])
def test_a_broken_task_is_listed_beside_the_others_and_never_overwritten(sandbox, content):
    write_task(sandbox, "sound")
    path = write_task(sandbox, "export")
    path.write_bytes(content)
    project = find_project()
    assert {task.id: bool(task.broken) for task in list_tasks(project)} == {
        "sound": False,
        "export": True,
    }
    with pytest.raises(WipdeckError, match="already exists"):
        create_task(project, NewTask(title="Export"))
    with pytest.raises(WipdeckError, match="is broken"):
        update_task(project, "export", {"status": "done"})
    assert path.read_bytes() == content
    assert "Export orders." in path.with_name("task.md").read_text()


@given(st.dictionaries(st.sampled_from(KEYS), JSON))
def test_any_json_reads_as_a_task_or_a_broken_one(sandbox, record):
    sandbox.write(".wip/tasks/odd/task.json", json.dumps(record))
    project = find_project()
    (task,) = list_tasks(project)
    assert len(task.step_bar) == 7
    assert sandbox.project / ".wip/tasks/odd/task.json" in task_files(project, task)
    if not task.broken:
        update_task(project, "odd", {"add_commit_draft": {"message": "fix: x"}})
        assert read_task(project, "odd").drafts[-1] == "fix: x"


def test_a_task_saved_on_windows_reads_like_a_clean_one(sandbox):
    path = write_task(sandbox, "export", "approved", title="Café")
    clean = read_task(find_project(), "export")
    saved = path.read_text().replace('"approved"', '"Approved"').replace("\n", "\r\n")
    path.write_bytes(saved.encode("utf-8-sig"))
    sandbox.write(".wip/.active", "\ufeffexport\r\n")
    assert read_task(find_project()) == replace(clean, active=True)


@pytest.mark.parametrize(
    "spelling",
    [
        "2026-03-04T05:06:00.000Z",
        "2026-03-04 06:06+01:00",
        "Wed, 04 Mar 2026 05:06:00 GMT",
        "2026-03-04 05:06 UTC",
        "Wed Mar  4 05:06:00 UTC 2026",
        "Wed Mar 04 2026 06:06:00 GMT+0100 (Central European Time)",
    ],
)
def test_spellings_of_one_time(spelling):
    assert parse_time(spelling) == parse_time(1772600760000) == 1772600760


def test_a_date_with_two_readings_is_not_guessed():
    assert parse_time("01/02/2026") is None
    one_reading = {parse_time(each) for each in ("3/15/2026, 4:57 PM", "15/03/2026 16:57")}
    assert one_reading == {parse_time("2026-03-15T16:57")} != {None}


def test_the_active_task_comes_first_then_the_most_recent(sandbox):
    for hours, name in enumerate(["new", "old", "oldest"]):
        write_task(sandbox, name, hours_ago=hours)
    sandbox.write(".wip/.active", "oldest")
    project = find_project()
    tasks = list_tasks(project)
    assert [task.id for task in tasks] == ["oldest", "new", "old"]


def test_a_remembered_task_is_read_again_once_it_changes(sandbox, monkeypatch):
    monkeypatch.setattr(reading, "SETTLED_SECONDS", -60)
    project, path = find_project(), write_task(sandbox, "export", title="Old")
    assert list_tasks(project)[0] is list_tasks(project)[0]
    write_atomic(path, path.read_text().replace("Old", "New"))
    assert list_tasks(project)[0].title == "New"
    sandbox.write(".wip/.active", "export")
    assert list_tasks(project)[0].active


def test_nothing_outside_the_project_is_followed(sandbox):
    secret = sandbox.folder / "outside/secret.md"
    secret.parent.mkdir()
    secret.write_text("secret")
    secret.with_name("task.json").write_text("{}")
    folder = write_task(sandbox, "export").parent
    (folder / "link.md").symlink_to(secret)
    folder.with_name("linked").symlink_to(secret.parent)
    project = find_project()
    task = read_task(project, "export")
    for pointer in (str(secret), "../outside/secret.md", "link.md"):
        assert resolve_pointer(project, task, pointer) is None
    assert [path.name for path in task_files(project, task)] == ["task.md", "task.json"]
    assert resolve_pointer(project, task, r"C:\old\task.md") == folder / "task.md"
    assert "outside" in next(each for each in list_tasks(project) if each.id == "linked").broken
    for task_id in ("linked", "../../../outside", ".."):
        with pytest.raises(WipdeckError):
            update_task(project, task_id, {"status": "done"})
    assert secret.with_name("task.json").read_text() == "{}"


def test_archiving_never_replaces_an_earlier_task(sandbox):
    project = find_project()
    for _ in range(2):
        move_to_archive(project, create_task(project, NewTask(title="Export")).id)
    assert sorted(os.listdir(sandbox.project / ".wip/archive")) == ["export", "export-2"]
    assert (sandbox.project / ".wip/.active").read_text() == ""


def test_ids():
    assert id_for_title("fix_login__timeout!") == "fix-login-timeout"
    assert id_for_title("Straße & Ærø") == "strasse-aero"
    assert id_for_title("修复登录") != id_for_title("添加导出")


@given(st.text(st.characters(categories=["L", "N", "Zs", "P"]), min_size=1, max_size=150))
def test_any_title_with_a_letter_gets_an_id_that_the_plugin_keeps(title):
    made = id_for_title(f"{title}я")
    assert made == published_id(made)
    assert 0 < len(made) <= MAX_ID_LENGTH


@pytest.mark.parametrize(
    ("text", "outcome"),
    [
        ("---\noutcome: approved\n---\n", "approved"),
        ('---\nOutcome: "Changes_Needed"\n---\n', "changes-needed"),
        ("## Outcome\n\n**APPROVED**, no changes needed.", "approved"),
        ("**Verdict:** not approved", "changes-needed"),
        ("---\noutcome: approved\n---\n## Outcome\n**CHANGES NEEDED**", ""),
        ("## Outcome\n**APPROVED** or **CHANGES NEEDED**", ""),
        ("## Outcome\n- [ ] Approved\n- [x] Changes needed", "changes-needed"),
        ("## Outcome\n- [x] Approved\n- [ ] Changes needed", "approved"),
        ("Outcome: [ ] approved [X] changes needed", "changes-needed"),
        ("## Outcome\n- [ ] Approved\n- [ ] Changes needed", ""),
        ("## Outcome\n<!-- approved,\nor not -->\n~~Approved~~ Request changes", "changes-needed"),
        ("## Outcome\nApproved, but changes are required first", ""),
        ("## Outcome\nApprove once the tests pass", ""),
        ("---\noutcome: approved\n---\n## Outcome\nApproved after a second look", "approved"),
        ("## ✅ Outcome\nStatus: approved. No further changes needed.", "approved"),
        ("```\noutcome: approved\n```\nThe earlier plan was approved.", ""),
    ],
)
def test_a_reviews_outcome_is_what_its_file_says_without_doubt(text, outcome):
    assert review_outcome(text) == outcome


def test_checkboxes_outside_code_are_counted():
    text = "- [x] a\n  * [X] b\n1. [ ] c\n- [x](link)\n```\n- [ ] code\n```\n"
    assert count_checkboxes(text) == Checkboxes(2, 3)


def test_a_commit_message_is_conventional_and_names_its_task():
    reply = "Here it is:\n\n```text\nfeat(csv): add it\n\nWhy.\n```\nAll files belong."
    assert commit_message(reply, "export") == "feat(csv): add it\n\nWhy.\n\nTask: export"
    assert commit_message("fix!: x\n\nTask: export\n", "export") == "fix!: x\n\nTask: export"
    assert commit_message("I could not find any change.", "export") == ""


def test_an_id_in_another_script_is_kept_as_the_title():
    task = create_task(find_project(), NewTask(id="导出", title=""))
    assert (task.id, task.title) == (id_for_title("导出"), "导出")
