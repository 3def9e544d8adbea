import json
from concurrent.futures import ThreadPoolExecutor
from datetime import date, datetime
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from state.plans import progress
from state.plans.location import plans_dir
from state.plans.log import logged_entries, new_log, with_entry
from state.plans.names import working_day
from state.plans.progress import append_entry, todays_log
from state.project import find_project
from state.types.plans import ProgressEntry

PUBLISHED = """\
# Shop Progress Update

## 2026-05-06

## Summary

- 14:05 — Encoder
- 01:20 — Flag

---

## 14:05 — Encoder

Wrote it.

---

## 01:20 — Flag

Added `--csv`.

## Next Steps

- Document the flag
"""


def append_at(monkeypatch, moment, *entry):
    class Stopped(datetime):
        @classmethod
        def now(cls, tz=None):
            return datetime.fromisoformat(moment)

    monkeypatch.setattr(progress, "datetime", Stopped)
    return append_entry(find_project(), ProgressEntry(*entry))


def test_a_night_of_entries_has_the_published_layout(monkeypatch):
    first = append_at(monkeypatch, "2026-05-06 14:05", "Encoder", "Wrote it.", ("Add a flag",))
    log = append_at(
        monkeypatch, "2026-05-07 01:20", "Flag", "Added `--csv`.", ("Document the flag",)
    )
    assert (log, log.name) == (first, "2026-05-06-progress.md")
    assert log.read_text() == PUBLISHED


@pytest.mark.parametrize(("clock", "day"), [("05:59", 6), ("06:00", 7), ("23:59", 7)])
def test_the_day_turns_at_six(clock, day):
    assert working_day(datetime.fromisoformat(f"2026-05-07 {clock}")) == date(2026, 5, day)


def test_what_the_user_typed_survives_new_next_steps():
    project = find_project()
    log = append_entry(project, ProgressEntry("One", "First.", ("ours",)))
    typed = log.read_text().replace("## Summary\n", "## Summary\n\nA slow day.\n")
    log.write_text(typed + "- ring the bank\n")
    text = append_entry(project, ProgressEntry("Two", "Second.", ("fresh",))).read_text()
    assert "A slow day." in text
    assert text.endswith("## Next Steps\n\n- fresh\n- ring the bank\n")


def test_an_entry_without_next_steps_keeps_the_old_ones():
    text = with_entry(PUBLISHED, ProgressEntry("Docs", "Done."), "02:00", None)
    assert text.endswith("## 02:00 — Docs\n\nDone.\n\n## Next Steps\n\n- Document the flag\n")


@pytest.mark.parametrize(
    "saved",
    [
        PUBLISHED.replace("\n", "\r\n"),
        "\ufeff" + PUBLISHED,
        PUBLISHED.replace("## 14:05 —", "## 2:05 PM -").replace("## 01:20 —", "## 1.20am:"),
        PUBLISHED.replace("Next Steps", "next steps:").replace("\n\n", "\n\n\n"),
    ],
    ids=["crlf", "bom", "clock", "spacing"],
)
def test_a_log_as_people_save_it_reads_like_a_clean_one(sandbox, saved):
    todays_log(find_project()).write_bytes(saved.encode())
    log = append_entry(find_project(), ProgressEntry("Café", "Réglé."))
    entries = sandbox.json("progress", "list")[0]["entries"]
    assert [each["title"] for each in entries] == ["Encoder", "Flag", "Café"]
    assert [each["time"] for each in entries[:2]] == ["14:05", "01:20"]
    assert log.read_text().endswith("- Document the flag\n")


def test_a_log_with_its_date_spelled_otherwise_is_still_the_days_log():
    log = todays_log(find_project())
    other = log.rename(log.with_name(f"{working_day():%Y_%m_%d}-Progress.md"))
    assert append_entry(find_project(), ProgressEntry("One", "First.")) == other


def test_ten_appends_at_once_lose_none(sandbox):
    def append(number):
        entry = json.dumps({"slug": f"entry {number}", "content": "text"})
        return sandbox.json("progress", "append", stdin=entry)["path"]

    with ThreadPoolExecutor(10) as pool:
        assert len(set(pool.map(append, range(10)))) == 1
    titles = [each["title"] for each in sandbox.json("progress", "list")[0]["entries"]]
    assert sorted(titles) == [f"entry {number}" for number in range(10)]


def test_a_repeated_append_with_one_key_adds_one_entry():
    for _ in range(2):
        log = append_entry(find_project(), ProgressEntry("One", "First."), once="ab12")
    assert len(logged_entries(log.read_text())) == 1


def test_a_form_is_deleted_once_appended_and_the_users_own_file_is_not(sandbox):
    entry = '\ufeff{"Slug": "Café",\r\n "content": "Réglé.", "next_steps": "one\\ntwo"}'
    form = sandbox.project / sandbox.json("progress")["form"]
    for file in (form, sandbox.project / "entry.json"):
        file.write_text(entry)
        sandbox.run("progress", "append", file)
        assert file.exists() == (file != form)
    assert (
        todays_log(find_project()).read_text().endswith("Réglé.\n\n## Next Steps\n\n- one\n- two\n")
    )


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ('{"slug": "a"', "truncated"),
        ('{"slug": "a"}', "content"),
        ('{"slug": " ", "content": "b"}', "`slug` is empty"),
        ('{"slug": "a", "content": "b", "nextSteps": 3}', "nextsteps"),
    ],
)
def test_a_bad_entry_gets_one_line_and_writes_nothing(sandbox, entry, cause):
    said = sandbox.run("progress", "append", stdin=entry, code=2).stderr
    assert cause in said and said.count("\n") == 1
    assert not plans_dir(find_project()).exists()


def test_an_unreadable_log_is_left_alone_and_hides_no_other(sandbox):
    log = todays_log(find_project())
    log.write_bytes(b"caf\xe9")
    log.with_name("2020-01-01-progress.md").write_text(PUBLISHED)
    entry = '{"slug": "a", "content": "b"}'
    assert "not UTF-8" in sandbox.run("progress", "append", stdin=entry, code=2).stderr
    assert log.read_bytes() == b"caf\xe9"
    broken, old = sandbox.json("progress", "list")
    assert "not UTF-8" in broken["problem"] and len(old["entries"]) == 2


PIECES = st.lists(
    st.sampled_from(
        ["", "---", "```", "~~~sh", "## Next Steps", "## Summary", "- item", "# Big", "é text"]
    ),
    max_size=8,
)


@given(typed=PIECES, contents=st.lists(PIECES, min_size=1, max_size=3), steps=st.booleans())
def test_appends_keep_every_typed_line_and_every_entry(typed, contents, steps):
    text = new_log("shop", date(2026, 5, 6)) + "\n".join(typed)
    for number, content in enumerate(contents):
        body = "\n".join([*content, "## 09:00 — not an entry"])
        entry = ProgressEntry(f"t{number}", body, ("step",) if steps else None)
        text = with_entry(text, entry, "10:00", None)
    assert [each.title for each in logged_entries(text)] == [f"t{n}" for n in range(len(contents))]
    remaining = iter(text.split("\n"))
    assert all(line in remaining for line in typed if line not in ("", "## Next Steps"))


def test_slips_of_the_hand_lose_nothing_or_name_their_line(sandbox):
    entry = '{"slug": "Café", "content": "Done.",\n"next_step": ["Ship it"]%s}'
    assert "(line 2)" in sandbox.run("progress", "append", stdin=entry % ",", code=2).stderr
    log = Path(sandbox.json("progress", "append", stdin=entry % "")["path"])
    assert "- Ship it" in log.read_text()
    log.write_text(log.read_text().replace("## ", "##\xa0"))  # Option still held, on a Mac
    assert sandbox.json("progress", "list")[0]["entries"][0]["title"] == "Café"


@pytest.mark.parametrize("day", ["2026-05-06", "06.05.2026", "5/6/26"])
def test_a_date_in_a_heading_is_no_entry_and_hides_none(day):
    text = f"## {day}\n\n## {day} 14:05 — One\n\n## [15:10] Two\n"
    found = [(each.time, each.title) for each in logged_entries(text)]
    assert found == [("14:05", "One"), ("15:10", "Two")]
