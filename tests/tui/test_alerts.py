"""When the terminal is asked to call the user, and with what."""

import pytest

from state.types.workspace import Workspace
from tests.tui.scenery import alert
from tui.alerts import Herald, calls, notification
from tui.settings import Alerts


def announced(steps, known=(), **settings):
    """What is written at each step, which is its alerts and the panes in view."""
    written = []
    herald = Herald(Alerts(**settings), written.append, calls(Workspace(alerts=known)))
    for alerts, in_view in steps:
        written.append("|")
        herald.announce("shop", Workspace(alerts=alerts), in_view)
    return "".join(written).split("|")[1:]


def test_each_event_rings_once_and_never_for_the_pane_in_view_or_what_was_there_at_opening():
    old, first, second = alert("old"), alert("a", since=1), alert("a", "finished", since=2)
    steps = [
        ((old,), []),
        ((old, first), ["a"]),
        ((old, first), []),
        ((old, second), []),
        ((old, second), []),
    ]
    assert announced(steps, (old,), title=False, desktop=False) == ["", "", "", "\a", ""]


def test_the_title_counts_the_calls_and_is_written_only_when_it_changes():
    steps = [((), []), ((), []), ((alert("a"),), [])]
    assert announced(steps, bell=False, desktop=False) == [
        "\x1b[22;2t\x1b]2;shop - wipdeck\x1b\\",
        "",
        "\x1b]2;(1) shop - wipdeck\x1b\\",
    ]


@pytest.mark.parametrize(
    ("code", "env", "sequence"),
    [
        ("auto", {"TERM": "xterm-kitty"}, "\x1b]9;wipdeck: a,␇␛]0\x1b\\"),
        ("auto", {"TERM": "foot"}, "\x1b]777;notify;wipdeck;a,␇␛]0\x1b\\"),
        (
            "9",
            {"VTE_VERSION": "1", "TMUX": "x"},
            "\x1bPtmux;\x1b\x1b]9;wipdeck: a,␇␛]0\x1b\x1b\\\x1b\\",
        ),
    ],
)
def test_a_notification_suits_the_terminal_and_its_text_stays_text(code, env, sequence):
    assert notification("a;\a\x1b]0", code, env) == sequence
