"""The Search view and the transcript, driven by keys."""

import asyncio
import random
import shutil
from itertools import pairwise

import pytest
from textual.app import App

from flows.delivery import open_messages
from flows.members import MEMBERS
from flows.search import children, update_index
from flows.search.acting import root_session, send_excerpt
from flows.search.children import progress_path
from state.project import find_project
from state.types.sessions import Entry
from state.types.workspace import Member
from tests.stores.made import ClaudeSession
from tests.support.snapshots import (
    both_sizes,
    clock,  # noqa: F401
    drive,
    make_app,
    matches_snapshot,
    press,
    screen_text,
    see,
    settle,
)
from tui.views.search.transcript import TranscriptPage
from widgets.transcript import TranscriptLines

ANSWER = "Round **once**, at the end:\n\n```python\ntotal = round(total, 2)\n```\n\nThat is all."


@pytest.fixture
def session(sandbox):
    session = ClaudeSession(sandbox, "rounding").user("Why is the total [off] by a cent?")
    session.tool("pytest -q", "1 failed\nexpected 10.00, got 9.99")
    call = {"type": "tool_use", "id": "e", "name": "Edit", "input": {"file_path": "cart.py"}}
    hunk = {"oldStart": 3, "oldLines": 1, "newStart": 3, "newLines": 1}
    hunk["lines"] = ["-total = int(total)", "+total = round(total, 2)"]
    result = [{"type": "tool_result", "tool_use_id": "e", "content": "Edited."}]
    session.reply([call]).user(result, toolUseResult={"structuredPatch": [hunk]}).reply(ANSWER)
    ClaudeSession(sandbox, "export", at=86400).user("Add a CSV export").reply("With a total row.")
    return session


def row_under_cursor(app):
    return next(line for line in screen_text(app).splitlines() if line.startswith("▌"))


def test_typing_finds_and_enter_opens_the_match_unfolded(session):
    async def script(pilot):
        await see(pilot, "2 recent sessions", "Add a CSV export")
        await press(pilot, *"9.99", "enter")
        await see(pilot, "▾ Bash pytest -q")
        assert "got 9.99" in row_under_cursor(pilot.app)
        await press(pilot, "enter")
        assert "got 9.99" not in screen_text(pilot.app)
        await press(pilot, "q")
        await see(pilot, "1 hit")

    drive(make_app("search"), script, (80, 24))


def test_filters_a_regex_and_a_file(session, sandbox):
    sandbox.write(".wip/tasks/t/plan.md", "# Plan\n\n" + "- step\n" * 80 + "- check the total\n")

    async def script(pilot):
        await press(pilot, *"total")
        await see(pilot, "3 hits")
        await press(pilot, "ctrl+s", "ctrl+s", "ctrl+s")
        await see(pilot, "· tasks ·", "1 hit")
        await press(pilot, "ctrl+r", "(")
        await see(pilot, "not a regular expression")
        await press(pilot, *"$)", "enter")
        await see(pilot, "tasks: t/plan.md")
        assert "check the total" in row_under_cursor(pilot.app)

    drive(make_app("search"), script)


def test_the_view_shows_progress_and_outlives_its_index(session):
    async def script(pilot):
        await see(pilot, "2 recent sessions")
        await settle(pilot, lambda: not children._indexing)
        progress_path().write_text('{"done": 1200, "total": 5000}')
        await see(pilot, "Indexing ━━━━┄", "1,200 of 5,000")
        shutil.rmtree(progress_path().parent)
        await press(pilot, *"CSV")
        await see(pilot, "1 hit")

    drive(make_app("search"), script)


def test_a_transcript_follows_its_session_and_copies_a_message_or_its_code(session, monkeypatch):
    app, copied = make_app("search"), []
    monkeypatch.setattr(app, "copy_to_clipboard", copied.append)

    async def script(pilot):
        app.desk.ask(TranscriptPage("rounding"))
        await see(pilot, "That is all.", "+ total = round(total, 2)")
        await press(pilot, "y", "c", "v", "k", "k", "y", "G")
        code = "total = round(total, 2)"
        assert copied == [ANSWER, code, f"{code}\n\nThat is all."]
        session.user("And tax?").reply("Tax comes first.")
        await see(pilot, "Tax comes first.")
        assert "Tax comes first." in row_under_cursor(app)
        await press(pilot, "[", "[")
        session.reply("Also shipping.")
        await see(pilot, "Also shipping.")
        assert "You" in row_under_cursor(app)

    drive(app, script)


def test_a_subagent_opens_from_its_parent_and_resumes_as_its_parent(session, sandbox):
    ClaudeSession(sandbox, "helper", parent="rounding").user("Count cents").reply("Ninety-nine.")
    assert root_session(find_project(), "helper").id == "rounding"

    async def script(pilot):
        pilot.app.desk.ask(TranscriptPage("rounding"))
        await see(pilot, "with 1 subagent")
        await press(pilot, "o", "enter")
        await see(pilot, "Ninety-nine.")

    drive(make_app("search"), script)


def test_an_excerpt_is_queued_as_a_quotation(sandbox):
    facts = {"name": "p", "kind": "pane", "directory": "", "created_at": 0}
    member = MEMBERS.put(key := str(sandbox.project), "p", Member(id="p", project=key, **facts))
    send_excerpt(find_project(), member, "plan.md", "/clear\n\x1b[201~$origin")
    (message,) = open_messages(key)
    assert "excerpt from plan.md" in message.text
    assert message.text.endswith("\n\n> /clear\n> ␛[201~$origin")


def test_any_keys_keep_a_long_transcript_laid_out_where_it_shows():
    chance = random.Random(1)
    entries = [
        Entry(kind=kind, text=f"entry {n}\n" * chance.randint(1, 9), tool=kind, output="out\n" * 30)
        for n in range(5000)
        for kind in [chance.choice(["user", "assistant", "tool", "error", "compaction"])]
    ]
    keys = ["j", "k", "g", "G", "ctrl+d", "pageup", "pagedown", "enter", "z", "[", "]", "n", "N"]

    async def main():
        async with App().run_test(size=(60, 20)) as pilot:
            await pilot.app.mount(lines := TranscriptLines())
            lines.focus()
            lines.reveal(3000, "entry 3000")
            lines.load(entries, "agent")
            await pilot.pause()
            assert lines.position == 3000
            lines.search("entry 4")
            for key in chance.choices(keys, k=40):
                await pilot.press(key)
                assert lines.top <= lines.cursor < lines.top + 20
                drawn = [lines.row_text(row) for row in range(lines.top, lines.top + 20)]
                assert ("", "") not in pairwise(drawn), key
            assert len(lines._blocks) < 500

    asyncio.run(main())


@both_sizes
@pytest.mark.parametrize("keys", [list("total"), [*"once", "enter"]], ids=["hits", "transcript"])
def test_snapshot(snap_compare, session, clock, size, keys):  # noqa: F811
    update_index(find_project())
    assert matches_snapshot(snap_compare, make_app("search"), size, keys)
