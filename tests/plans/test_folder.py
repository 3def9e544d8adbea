import json
from datetime import timedelta
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from state.errors import WipdeckError
from state.plans.context import project_context
from state.plans.documents import create_document, list_documents, set_up
from state.plans.location import plans_dir
from state.plans.names import working_day
from state.plans.quirks import quirks_within
from state.project import find_project
from tests.support.plans import write_plans
from tests.support.repository import files_and_times


def map_projects(sandbox, mapping):
    file = sandbox.home / ".config/opencode/scripts/config.json"
    file.parent.mkdir(parents=True)
    file.write_text(mapping if isinstance(mapping, str) else json.dumps(mapping))


def namesake(sandbox):
    (folder := sandbox.folder / "elsewhere/shop").mkdir(parents=True)
    return find_project(folder)


def test_worktrees_share_plans_and_namesakes_do_not(sandbox):
    sandbox.commit({"a": ""})
    sandbox.git("worktree", "add", "-q", "../side")
    plans = plans_dir(find_project())
    assert plans_dir(find_project(sandbox.folder / "side")) == plans
    assert plans_dir(namesake(sandbox)) != plans


def test_an_existing_folder_is_found_by_name_for_one_project_only(sandbox):
    (existing := sandbox.home / "dev-plans/personal/Shop/progress-updates").mkdir(parents=True)
    sandbox.configure('plans = "~/dev-plans"')
    assert plans_dir(find_project()) == existing.parent
    assert plans_dir(namesake(sandbox)) != existing.parent


def test_the_mapping_file_works_as_it_is(sandbox):
    (base := sandbox.home / "dev-plans").mkdir()
    keys = {str(sandbox.folder): "wider", str(sandbox.project).upper(): "work\\shop", "op": "no"}
    map_projects(
        sandbox, {"devPlansBase": {"win": "C:\\plans", "wsl": str(base)}, "projectMapping": keys}
    )
    assert sandbox.json("info")["plans"] == str(base / "work/shop")


@pytest.mark.parametrize(
    ("mapping", "cause"),
    [
        ("{", "not a dev-plans mapping"),
        ('{\n"a": 1,}', "trailing comma.*line 2"),
        ({"devPlansBase": "~", "projectMapping": {"shop": "../x"}}, "outside"),
        ({"devPlansBase": "/nowhere", "projectMapping": {"shop": "x"}}, "no devPlansBase"),
    ],
)
def test_a_bad_mapping_is_named(sandbox, mapping, cause):
    map_projects(sandbox, mapping)
    with pytest.raises(WipdeckError, match=cause):
        plans_dir(find_project())


def test_init_adds_what_is_missing_and_touches_nothing_else(sandbox):
    plans = write_plans({"QUIRKS.md": "mine"})
    before = files_and_times(sandbox.project)
    assert "--architecture" in sandbox.run("init").stdout
    assert (plans / "QUIRKS.md").read_text() == "mine" and (plans / "features").is_dir()
    assert set_up(find_project()) == []
    assert files_and_times(sandbox.project) == before


def test_context_is_focus_quirks_and_the_last_three_logs_in_order():
    logs = {f"progress-updates/2026-05-0{day}-progress.md": f"day {day}" for day in range(1, 6)}
    write_plans({"current-focus.md": "the focus", "QUIRKS.md": "- a quirk", **logs})
    said = [line for line in project_context(find_project()).split("\n\n") if line[:5] != "From "]
    assert said == ["the focus", "- a quirk", "day 3", "day 4", "day 5"]


def test_context_is_bounded_and_bare_templates_are_no_context():
    set_up(find_project())
    assert project_context(find_project()) == ""
    write_plans({"current-focus.md": "start " + "x" * 500_000 + " end", "QUIRKS.md": b"\xff"})
    text = project_context(find_project())
    assert len(text) < 6000 and "start" in text and " end" in text and "not UTF-8" in text


def test_context_gives_a_long_list_of_quirks_whole_while_there_is_room():
    quirks = "\n".join(f"- quirk {n} " + "x" * 100 for n in range(200))
    write_plans({"QUIRKS.md": quirks})
    assert project_context(find_project()).endswith(quirks)


@pytest.mark.parametrize(
    "form",
    [
        "- {mark} **Level** (2026): quirk {n}\n  {filler}\n\n  ```\n- code\n```\n  end {n}.\n",
        "## {mark} quirk {n}\n\n- {filler}\n\n- end {n}.\n\n",
        "{mark} quirk {n}\n{filler} end {n}.\n\n",
    ],
)
def test_too_many_quirks_are_cut_between_entries_and_the_critical_stay(form):
    marks = {200: "🔴", 201: "🟡"}
    entries = [form.format(mark=marks.get(n, "🟢"), n=n, filler="é" * 200) for n in range(600)]
    path = write_plans({"QUIRKS.md": "# Quirks\n\n" + "".join(entries)}) / "QUIRKS.md"
    text = project_context(find_project())
    kept = [n for n, entry in enumerate(entries) if entry.strip() in text]
    assert kept == [200, 201, *range(kept[2], 600)] and text.count(" quirk ") == len(kept)
    assert f"left out for length: {600 - len(kept)}, of which 0 critical" in text
    assert f" of {path}, and" in text and len(text.encode()) < 27_500


@given(st.lists(st.sampled_from(["", "# A", "## Critical", "- 🔴 b", "```", "  c", "d" * 700])))
def test_quirks_keep_to_their_room_and_a_loss_is_told(lines):
    text = quirks_within("\n".join(lines), 2000, Path("QUIRKS.md"))
    assert len(text) <= 2000
    assert text.count("d" * 700) == lines.count("d" * 700) or "left out" in text


def test_context_names_the_lines_and_the_logs_that_it_leaves_out():
    long = "".join(f"line {n} of the log.\n" for n in range(1, 2001))
    old, new = (f"progress-updates/2026-05-0{day}-progress.md" for day in (1, 2))
    plans = write_plans({old: "older", new: long})
    text = project_context(find_project())
    missing = [n for n in range(1, 2001) if f"\nline {n} of the log." not in text]
    assert f"lines {missing[0]}-{missing[-1]} of {plans / new}]" in text
    assert f"(Left out for length: {plans / old})" in text


def test_context_has_the_vaults_notes_for_this_project_only(sandbox):
    notes = {
        "Projects/Shop/ideas.md": "by folder",
        "inbox/call.md": "---\r\ntags: [work, project/shop]\r\n---\r\nby tag",
        "Workshop/tools.md": "another project",
    }
    write_plans(notes, sandbox.home / "vault")
    sandbox.configure('vault = "~/vault"')
    text = sandbox.run("context").stdout
    assert "by folder" in text and "by tag" in text and "another project" not in text


def test_documents_are_dated_listed_and_never_overwritten(sandbox):
    write_plans({"features/2020-01-01-old.md": "", "features/archive/2019/01/x.md": ""})
    paths = [sandbox.json("doc", "create", "feature", "CSV export")["path"] for _ in range(2)]
    assert Path(paths[0]).read_text() == "# CSV export\n"
    assert sorted(each["name"] for each in sandbox.json("doc", "list", "feature")) == [
        "2020-01-01-old.md",
        f"{working_day()}-csv-export-2.md",
        f"{working_day()}-csv-export.md",
    ]
    assert "use one of" in sandbox.run("doc", "create", "../x", "a", code=2).stderr


def test_a_folder_that_links_outside_takes_no_document(sandbox):
    (write_plans({"QUIRKS.md": ""}) / "features").symlink_to(sandbox.project)
    for action in (
        lambda p: create_document(p, "feature", "a"),
        lambda p: list_documents(p, "feature"),
    ):
        with pytest.raises(WipdeckError, match="leads outside"):
            action(find_project())


def test_archive_moves_old_dated_files_by_their_own_date(sandbox):
    recent = f"features/{working_day() - timedelta(30)}-new.md"
    taken = "research/archive/2020/03/02/2020-03-02-old.md"
    plans = write_plans(
        {recent: "", "features/undated.md": "", "research/2020-03-02-old.md": "b", taken: "a"}
    )
    planned = sandbox.json("archive", "--all", "--dry-run")
    assert sandbox.json("archive", "--all") == planned
    assert [Path(each["path"]).read_text() for each in planned] == ["b"]
    assert (plans / taken).read_text() == "a" and (plans / recent).exists()
