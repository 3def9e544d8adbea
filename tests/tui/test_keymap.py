"""The keys, the user's changes to them, and the page that lists them."""

import re
import tomllib
from importlib import import_module
from pathlib import Path

import msgspec
import pytest

from harness.host.key_names import key_names
from state.types.workspace import Workspace
from tests.support.snapshots import drive, make_app, press, screen_text, see, settle
from tests.tui.scenery import busy_workspace, seat
from tui.app import Shell
from tui.desk import Desk
from tui.keymap import COMMANDS, Keymap
from tui.settings import Settings
from tui.themes import SLOTS, load_theme, theme_names
from tui.views.sessions.sidebar import Sidebar
from widgets.lines import Lines
from widgets.palette import STATE_MARKS
from widgets.session_tree import SessionTree

PAGE = (Path(__file__).parents[2] / "docs/keys.md").read_text()
ALL = [binding for group in COMMANDS.values() for binding in group]


def test_the_page_lists_exactly_the_commands_with_their_keys_and_names():
    rows = re.findall(r"^\|(.*?) \| ([^|]+) \| `(workspace\.\w+)` \|", PAGE, re.MULTILINE)
    listed = {
        id: (tuple(re.findall("`(.+?)`", keys.replace("\\|", "|"))), name)
        for keys, name, id in rows
    }
    offers = Keymap(Settings()).commands()
    assert listed == {o.binding.id: (o.labels, o.binding.description) for o in offers}


def test_the_page_names_only_real_ids_and_every_mark_and_theme():
    real = {each.id for owner in (Desk, Lines, SessionTree, Sidebar) for each in owner.BINDINGS}
    assert set(re.findall(r"`((?:tree|lines|view)\.\w+)`", PAGE)) <= real
    words = [*(mark for mark, _ in STATE_MARKS.values()), *theme_names(Settings()), *SLOTS]
    assert [word for word in words if f"`{word}`" not in PAGE] == []


@pytest.mark.parametrize("example", re.findall(r"```toml\n(.*?)```", PAGE, re.DOTALL))
def test_the_page_s_examples_are_good_config(example):
    settings = msgspec.convert(tomllib.loads(example), Settings)
    load_theme(settings.theme, settings)
    assert Keymap(settings).mistakes() == []


def test_every_command_has_an_action_and_no_two_share_a_key_or_an_id():
    for binding in ALL:
        module, _, name = binding.action.partition("(")[0].partition(".")
        if module == "app":
            assert hasattr(Shell, f"action_{name}")
        else:
            assert callable(getattr(import_module(f"tui.actions.{module}"), name))
    keys = [key for binding in ALL for key in key_names(binding.key)]
    assert len(keys) == len(set(keys))
    assert len({binding.id for binding in ALL}) == len(ALL)


@pytest.mark.parametrize(
    ("written", "names"),
    [
        ("Ctrl+\\", ["ctrl+backslash"]),
        ("CTRL+B, F12", ["ctrl+b", "f12"]),
        (",", ["comma"]),
        ("+", ["plus"]),
        ("X,Esc", ["X", "escape"]),
        ("", []),
    ],
)
def test_keys_are_read_as_people_write_them(written, names):
    assert key_names(written) == names


def test_mistakes_are_named_and_a_bad_prefix_locks_nobody_in():
    keymap = Keymap(Settings(keys={"prefix": "control-b", "workspace": {"complet": "C"}}))
    assert keymap.prefixes == ["ctrl+backslash", "f12"]
    assert keymap.mistakes() == [
        "keys.workspace.complet is no action; see docs/keys.md",
        "keys.prefix: `control-b` is no key",
    ]


def test_changed_keys_work_and_show_in_the_hints_the_help_and_the_palette():
    keys = {"prefix": "ctrl+b", "workspace.zoom": "n", "tree.fold": "F3"}
    app = make_app(settings=Settings(keys=keys), **busy_workspace())

    async def script(pilot):
        assert "^b then   . next needing you   c complete" in screen_text(app)
        await press(pilot, "ctrl+b", "n")
        assert app.layout.zoomed
        await press(pilot, "ctrl+b", "colon", *"zoo")
        assert re.search(r"zoom +\^b n", screen_text(app))
        await press(pilot, "enter", "ctrl+b", "w", "g", "f3")
        assert "orchestrator ▸ !" in screen_text(app)
        await press(pilot, "question_mark")
        await see(pilot, "f3", "After ^b")

    drive(app, script)


def test_the_hints_leave_out_keys_that_have_nothing_to_do():
    app = make_app(workspace=Workspace(seats=(seat("shell", kind="pane", harness=None),)))

    async def script(pilot):
        await see(pilot, "then   o orchestrator   n new subtask   : palette   ? keys")

    drive(app, script, (80, 24))


def test_the_palette_leads_to_what_another_view_does():
    app = make_app(**busy_workspace())

    async def script(pilot):
        await press(pilot, "f12", "colon", *"commit")
        assert re.search(r"Diff +\^\\ 3", screen_text(app))

    drive(app, script)


@pytest.mark.parametrize("scene", [dict, busy_workspace], ids=["empty", "busy"])
def test_no_command_faults_whatever_is_open(scene):
    """These panes have no host, store or harness, so each command must refuse in plain words."""
    app = make_app(**scene())
    starting = ("panes.shell", "panes.split_right", "panes.split_down", "panes.attach")
    actions = [b.action for b in ALL if b.action not in starting and not b.action.startswith("app")]

    async def script(pilot):
        for action in actions:
            app.call_later(app.perform, action)
            await settle(pilot)
            if app.screen is not app.desk:
                await press(pilot, "escape")
            assert (app.screen, app.faults) == (app.desk, []), action
            app.clear_notifications()

    drive(app, script, (80, 24))


def test_a_mistaken_id_of_a_view_is_named_and_a_real_one_is_not():
    keys = {"diff.wrapp": "Z", "diff.wrap": "Z", "checks.stop": "k", "tree.fold": "z"}
    assert Keymap(Settings(keys=keys)).unknown_view_ids() == [
        "keys.diff.wrapp is no action; see docs/keys.md"
    ]


def test_a_tall_tree_has_a_second_row_for_each_session_which_the_cursor_skips():
    app = make_app(**busy_workspace())

    async def script(pilot):
        await see(pilot, "opus-4-5", "gpt-5.2-codex  context 45%")
        await press(pilot, "ctrl+backslash", "w", "g", "j")
        assert app.layout.pane == "csv-export"

    drive(app, script, (200, 50))
