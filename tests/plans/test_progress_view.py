import pytest

from state.plans import names
from state.plans.handoffs import create_handoff, file_handoff, pending_handoffs
from state.plans.location import plans_dir
from state.plans.progress import append_entry
from state.project import find_project
from state.types.plans import ProgressEntry
from tests.support.plans import write_plans, write_session
from tests.support.snapshots import (
    NARROW,
    both_sizes,
    drive,
    make_app,
    matches_snapshot,
    press,
    screen_text,
    see,
    settle,
)

FILES = {
    "current-focus.md": "# Current focus\n\nCSV export for reports.\n",
    "QUIRKS.md": "# Quirks\n\n- 🔴 **Critical** (2020-05-04): run migrations before the tests.\n",
    "features/2020-05-06-csv-export.md": "# CSV export\n\nEncoder, flag, docs.\n",
    "research/2020-05-05-quoting.md": "# Quoting [/] [draft \\\n\nQuote commas.\n",
    "research/2020-05-04-broken.md": b"\xff",
    "progress-updates/2020-05-06-progress.md": (
        "# Shop Progress Update\n\n## 14:05 — Encoder\n\nAdded a round-trip test.\n\n---\n\n"
        "## 01:20 — Export flag\n\nAdded `--csv`.\n\n## Next Steps\n\n- Document the flag\n"
    ),
    "subtask-handoffs/completed/2020/05/06/2020-05-06-csv-encoder.md": "# csv-encoder\n\nDone.\n",
    "subtask-handoffs/pending/2020-05-07-export-flag.md": (
        "# export-flag\n\n## Outcome\n\nThe flag works. Docs remain.\n\n"
        "## Learnings\n\n- Report dates are UTC.\n"
    ),
}


@pytest.fixture
def plans():
    return write_plans(FILES)


def run(script, **options):
    drive(make_app("progress"), script, **options)


async def go_to(pilot, text):
    await press(pilot, "slash", *text, "enter", "escape")


def editor_appends(sandbox, monkeypatch, text):
    (sandbox.bin / "editor").write_text(
        f'#!/bin/sh\nfor last; do :; done; echo "{text}" >> "$last"\n'
    )
    (sandbox.bin / "editor").chmod(0o755)
    monkeypatch.setenv("EDITOR", str(sandbox.bin / "editor"))
    monkeypatch.setattr("tui.app.Shell.step_aside", lambda app, program: program())


@both_sizes
def test_snapshot(snap_compare, plans, size):
    assert matches_snapshot(snap_compare, make_app("progress"), size, keys=["j", "j"])


def test_the_cursor_skips_headings_and_the_page_follows_it(plans):
    async def script(pilot):
        await see(pilot, "Quoting [/] [draft \\", "✗   2020-05-04-broken.md")
        await press(pilot, "right_square_bracket")
        await see(pilot, "Added --csv.")
        await press(pilot, "k")
        await see(pilot, "proposed for QUIRKS.md")
        await press(pilot, "G")
        await see(pilot, "is not UTF-8")

    run(script)


def test_outside_changes_show_and_leave_the_cursor_where_it_is(plans):
    project = find_project()

    async def script(pilot):
        await go_to(pilot, "quoting")
        append_entry(project, ProgressEntry("Fresh entry", "Text."))
        handoff = create_handoff(project, "late arrival", "Text.")
        await see(pilot, "Fresh entry", "today", "◆   late arrival", "Quote commas.")
        file_handoff(project, handoff.name)
        write_plans({"research/2020-05-05-quoting.md": "# Quoting\n\nQuote newlines too.\n"})
        await see(pilot, "✓   late arrival", "Quote newlines too.")
        write_plans({"notes/2020-01-01-own.md": "# A folder of my own\n"})
        (plans / "features/2020-05-06-csv-export.md").unlink()
        await see(pilot, "A folder of my own")
        await settle(pilot, lambda: "features" not in screen_text(pilot.app))

    run(script)


def test_an_empty_view_names_its_keys_writes_nothing_and_can_be_filled(sandbox, monkeypatch):
    editor_appends(sandbox, monkeypatch, "Ship the export")

    async def script(pilot):
        await see(pilot, "No progress is logged yet", "Press e to write it")
        assert not plans_dir(find_project()).exists()
        await press(pilot, "e")
        await see(pilot, "Focus   Ship the export")
        await press(pilot, "p", *"Spike", "tab", *"Tried", "enter")
        await see(pilot, "— Spike", "Tried")
        await press(pilot, "d", *"Idea", "enter")
        await see(pilot, f"features/{names.working_day()}-idea.md")

    run(script)


def test_a_narrow_view_shows_the_list_or_the_page(plans):
    async def script(pilot):
        await press(pilot, "j", "enter")
        await see(pilot, "run migrations")
        assert "Pending handoffs" not in screen_text(pilot.app)
        await press(pilot, "escape")
        await see(pilot, "Pending handoffs")

    run(script, size=NARROW)


def test_a_learning_is_accepted_as_reworded(plans):
    async def script(pilot):
        await go_to(pilot, "are UTC")
        await press(pilot, "a", *"!", "tab", "left", "enter")
        await see(pilot, "2 noted")
        assert "Proposed" not in screen_text(pilot.app)

    run(script)
    entry = f"- 🟡 **Important** ({names.working_day()}): Report dates are UTC.!\n"
    assert (plans / "QUIRKS.md").read_text() == FILES["QUIRKS.md"] + entry


def test_a_key_finds_a_repeated_correction_and_another_drops_it(sandbox):
    for number in range(2):
        write_session(sandbox, f"s{number}", "No, never use npm.", start=1e9 + number)

    async def script(pilot):
        await press(pilot, "f")
        await see(pilot, "▌quirk   never use npm.", "×2", "session s1, user")
        await press(pilot, "x", "y", "f")
        await see(pilot, "Nothing to propose")

    run(script)


def test_init_sets_the_folder_up_and_only_offers_the_subtask(sandbox, standin):
    async def script(pilot):
        await press(pilot, "i")
        await see(pilot, "architecture", "pause for the user's review")

    run(script)
    assert (plans_dir(find_project()) / "QUIRKS.md").exists()
    assert sandbox.json("subtask", "list") == []


def test_a_handoff_is_moved_and_old_documents_archived_only_after_a_yes(plans):
    async def script(pilot):
        await press(pilot, "j", "j", "m", "enter")
        assert len(pending_handoffs(find_project())) == 1
        await press(pilot, "m", "y", "A")
        await see(pilot, "Archive 3 documents?")
        await press(pilot, "y")
        await see(pilot, "✓   export flag", "CSV export")

    run(script)
    assert (plans / "features/archive/2020/05/06/2020-05-06-csv-export.md").exists()


def test_another_view_can_reveal_an_entry(plans):
    async def script(pilot):
        pilot.app.open_view("progress", f"{plans}/progress-updates/2020-05-06-progress.md:5")
        await see(pilot, "▌14:05   Encoder", "round-trip")

    run(script)


def test_recall_shows_its_passages_until_the_user_goes_back(plans):
    async def script(pilot):
        await press(pilot, "r", *"commas", "enter")
        await see(pilot, "recall: commas", "2020-05-05-quoting.md:3", "Quote commas.")
        await press(pilot, "escape")
        await see(pilot, "current-focus.md")

    run(script)
