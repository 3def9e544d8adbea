"""The app in-process: how it looks, how keys and the mouse move about it, and how it fails."""

import asyncio
from types import SimpleNamespace

import pytest
from msgspec.structs import replace
from textual.app import ComposeResult
from textual.binding import Binding

from flows.delivery import MESSAGES, record
from flows.proposals import PROPOSALS
from flows.revision import revise_handoff
from state.errors import Refused, WipdeckError
from state.plans.handoffs import create_handoff, pending_handoffs
from state.project import find_project
from state.types.sessions import Entry, Transcript
from state.types.workspace import Proposal, Workspace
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
from tests.tasks.support import write_task
from tests.tui.scenery import alert, busy_app, seat, session
from tui.dialogs import Area, Form
from tui.layout import Layout, Split
from tui.live import MOUNTED_AHEAD
from tui.settings import Settings
from tui.themes import load_theme
from tui.views import ViewEntry
from tui.views.base import View
from widgets.board import Board

pytestmark = pytest.mark.usefixtures("clock")


@pytest.fixture(autouse=True)
def fixed_views(monkeypatch):
    """So that a further view changes no snapshot here."""
    from tui.views import VIEWS

    kept = ("sessions", "tasks", "diff", "progress")
    monkeypatch.setattr("tui.bars.VIEWS", {name: VIEWS[name] for name in kept})


def place_of(app, text):
    rows = screen_text(app).split("\n")
    return next((row.index(text), y) for y, row in enumerate(rows) if text in row)


@both_sizes
def test_sessions_at_work(snap_compare, size):
    assert matches_snapshot(snap_compare, busy_app(), size)


def test_an_empty_project_in_a_light_theme(snap_compare):
    app = make_app(theme=load_theme("light", Settings()))
    assert matches_snapshot(snap_compare, app, (80, 24))


def test_the_pane_follows_the_tree_s_cursor_and_a_narrow_screen_gives_it_the_whole_width():
    app = busy_app()

    async def script(pilot):
        assert "37 more" not in screen_text(app)
        await press(pilot, "^", "w", "j", "enter")
        assert "search 0" in screen_text(app)
        await press(pilot, "g", "j", "h", "h", "j")
        assert "search" not in screen_text(app)
        await press(pilot, "enter")
        assert app.focused.pane == "fix-login"
        assert "! fix-login │" in screen_text(app)

    drive(app, script, (60, 24))


def test_dot_goes_to_the_longest_waiting_and_then_round_the_others():
    alerts = tuple(alert(name, since=since) for since, name in enumerate("cab"))
    seats = tuple(seat(name, "waiting") for name in "abcd")
    app = make_app(workspace=Workspace(seats=seats, alerts=alerts))

    async def script(pilot):
        visited = []
        for _ in range(4):
            await press(pilot, "^", "full_stop")
            visited.append(app.focused.pane)
        assert visited == list("cabc")

    drive(app, script)


def test_the_mouse_picks_and_drags_tabs_and_moves_a_split():
    seats = tuple(seat(name) for name in ("one", "two", "three"))
    layout = Layout(tabs=(Split("one", "two", True), "three"), pane="three", sidebar=False)
    app = make_app(workspace=Workspace(seats=seats), layout=layout)

    async def script(pilot):
        await pilot.click(offset=place_of(app, "two"))
        await settle(pilot, lambda: app.focused.pane == "two")
        await pilot.click(offset=(5, 10))
        await settle(pilot, lambda: app.layout.pane == "one")

        await pilot.mouse_down(offset=(50, 10))
        await pilot.hover(offset=(25, 10))
        await pilot.mouse_up(offset=(25, 10))
        await settle(pilot, lambda: app.focused.size.width == 25)

        await pilot.mouse_down(offset=place_of(app, "three"))
        await pilot.mouse_up(offset=place_of(app, "one"))
        await settle(pilot, lambda: app.layout.order == ["three", "one", "two"])

    drive(app, script, (101, 24))


def test_a_view_beside_the_panes_takes_turns_with_them_and_gives_way_on_a_narrow_screen():
    app = busy_app()

    async def script(pilot):
        await press(pilot, "^", "v", "4")
        assert app.stage.showing == ("sessions", "progress")
        assert app.keys.go_to_pane
        await press(pilot, "^", "tab")
        assert not app.keys.go_to_pane
        assert app.panes_on_screen == ["csv-export"]
        await pilot.resize_terminal(80, 24)
        await settle(pilot, lambda: app.panes_on_screen == [])

    drive(app, script)


def test_names_and_notices_are_shown_literally():
    names = ("[/]", "[Draft notes", "end\\")
    app = make_app(workspace=Workspace(seats=tuple(map(seat, names))))

    async def script(pilot):
        app.notify("[b]toast[/")
        await see(pilot, "[b]toast[/", *(f"○ {name} │" for name in names))
        await press(pilot, "^", "x")
        await see(pilot, "Close end\\?")

    drive(app, script)


def test_a_proposed_command_waits_through_enter_and_can_be_declined():
    key = find_project().key
    fields = {"summary": "wipdeck stop", "created_at": 0, "arguments": ("stop",)}
    proposal = PROPOSALS.put(key, "1", Proposal(id="1", project=key, asked_by="a", **fields))
    app = make_app(workspace=Workspace(seats=(seat("a"),), proposals=(proposal,)))

    async def script(pilot):
        await press(pilot, "^", "a", "enter")
        assert PROPOSALS.all() == [proposal]
        await press(pilot, "^", "a", "d")
        assert PROPOSALS.all() == []

    drive(app, script)


def test_an_unconfirmed_message_offers_its_cause_and_is_confirmed_by_a_key():
    agent = seat("a")
    fields = {"status": "unconfirmed", "needs_user": True, "typed_at": 1.0}
    message = replace(record(agent.member, "hello"), note="was not found in the store", **fields)
    MESSAGES.put(message.project, message.id, message)
    app = make_app(workspace=Workspace(seats=(agent,), messages=(message,)))

    async def script(pilot):
        await see(pilot, "1 needs you", "A message was not found in the store")
        await press(pilot, "^", "full_stop")
        await see(pilot, "it may arrive twice")
        await press(pilot, "c")

    drive(app, script)
    assert MESSAGES.get(message.project, message.id).status == "delivered"


def test_a_code_block_of_the_last_turn_is_copied_exactly(monkeypatch):
    said = [
        ("assistant", "```\nold\n```"),
        ("user", "again"),
        ("assistant", "1. First:\n   ```py\n   if x:\n   \tgo()  \n   ```"),
        ("tool", "ran it"),
        ("assistant", "~~~sh\nmake\n~~~"),
    ]
    stored = Transcript(session("s"), tuple(Entry(kind=kind, text=text) for kind, text in said))
    monkeypatch.setattr("flows.replies.transcript_of", lambda _: stored)
    app = make_app(workspace=Workspace(seats=(seat("a"),)))

    async def script(pilot):
        await press(pilot, "^", "Y", "enter")
        assert app.clipboard == "if x:\n\tgo()  "
        await press(pilot, "^", "y")
        assert app.clipboard == "~~~sh\nmake\n~~~"

    drive(app, script)


def test_a_form_keeps_its_text_through_a_failure_and_one_escape():
    def refuse(values):
        raise WipdeckError(f"no {values['text']} today")

    app = make_app()

    async def script(pilot):
        app.desk.ask(Form("Ask", [Area("text", "Text")], submit=refuse))
        await see(pilot, "Ask")
        await press(pilot, *"tea", "enter")
        await see(pilot, "no tea today")
        await press(pilot, "escape")
        await see(pilot, "Text  tea", "Esc again")
        await press(pilot, "escape")
        assert app.screen is app.desk

    drive(app, script)


def test_an_edit_never_overwrites_a_handoff_that_has_changed_or_gone():
    project = find_project()
    create_handoff(project, "job", "First.", {"orchestrator": "p1"})
    (read,) = pending_handoffs(project)
    revise_handoff(project, read, "Second.")
    assert pending_handoffs(project) == [replace(read, body="Second.")]
    with pytest.raises(Refused, match="has changed"):
        revise_handoff(project, read, "Third.")
    read.path.unlink()
    with pytest.raises(Refused, match="returned"):
        revise_handoff(project, read, "Third.")


def faulty_view(where):
    def fail(here):
        if here == where:
            raise ValueError(f"broken {where}")

    class Rows(Board, can_focus=True):
        DEFAULT_CSS = "Rows { height: auto; }"

        def get_content_height(self, *sizes):
            return fail("measuring") or 1

        def rows(self, width):
            return fail("drawing") or []

        def on_key(self):
            fail("child")

    class Faulty(View):
        BINDINGS = (Binding("x", "poke", "poke"),)

        def compose(self) -> ComposeResult:
            fail("compose")
            yield Rows()

        def on_mount(self):
            self.job(lambda: fail("job"), lambda _: fail("result"))
            self.set_timer(0.01, lambda: fail("timer"))

        async def begin(self):
            fail("begin")

        def shown(self):
            fail("shown")

        def action_poke(self):
            fail("action")

    fail("import")
    return Faulty


@pytest.mark.parametrize(
    "where",
    [
        "import",
        "compose",
        "measuring",
        "drawing",
        "begin",
        "shown",
        "job",
        "result",
        "timer",
        "action",
        "child",
    ],
)
def test_a_fault_in_a_view_is_shown_and_logged_and_the_workspace_goes_on(
    sandbox, monkeypatch, where
):
    load = ViewEntry.load
    monkeypatch.setattr(
        ViewEntry,
        "load",
        lambda entry: faulty_view(where) if entry.name == "tasks" else load(entry),
    )
    app = make_app(workspace=Workspace(seats=(seat("agent"),)))

    async def script(pilot):
        await press(pilot, "^", "2", "x")
        await see(pilot, f"ValueError: broken {where}")
        await press(pilot, "^", "1")
        await see(pilot, "○ agent │")
        assert app.keys.go_to_pane
        app.faults.clear()

    drive(app, script)
    assert f"broken {where}" in (sandbox.home / ".local/state/wipdeck/workspace.log").read_text()


def test_views_mounted_ahead_read_nothing_until_they_are_opened(sandbox):
    sandbox.commit({"notes": "one\n"})
    sandbox.write("notes", "early\n")
    app = make_app(workspace=Workspace(seats=(seat("agent"),)))

    async def script(pilot):
        before = screen_text(app)
        await app.stage.mount_ahead(MOUNTED_AHEAD)
        await settle(pilot)
        assert (screen_text(app), app.keys.go_to_pane) == (before, True)
        assert app.stage.views["diff"].review is None
        sandbox.write("notes", "late\n")
        write_task(sandbox, "made-since", "executing", title="Made since")
        await press(pilot, "^", "2")
        await see(pilot, "Made since")
        await press(pilot, "^", "3")
        await see(pilot, "+ late")

    drive(app, script)


def test_a_view_opened_while_it_is_mounted_ahead_gets_the_keys(sandbox):
    sandbox.commit({"notes": "one\n"})
    app = make_app()

    async def script(pilot):
        await asyncio.gather(app.stage.mount_ahead(MOUNTED_AHEAD), app.action_view("diff"))
        await see(pilot, "No changes.")
        assert app.focused is app.stage.views["diff"].page

    drive(app, script)


def test_over_ssh_the_top_bar_names_the_machine(monkeypatch):
    monkeypatch.setenv("SSH_CONNECTION", "::1 1 ::1 22")
    monkeypatch.setattr("os.uname", lambda: SimpleNamespace(nodename="box.example"))
    drive(make_app(), lambda pilot: see(pilot, "shop  on box "))
