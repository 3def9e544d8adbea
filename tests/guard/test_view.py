"""The Guard view. Every command here goes to the guard, and is never run."""

import time

import pytest

from flows.guard import checker
from harness.guard.launch import log_file
from harness.guard.log import record
from state.project import find_project
from tests.support.guard import decide
from tests.support.snapshots import (  # noqa: F401
    NOW,
    both_sizes,
    clock,
    drive,
    make_app,
    matches_snapshot,
    press,
    screen_text,
    see,
)

COMMANDS = [
    ("orchestrator", "git log --oneline | head -5"),
    ("csv-export", "npm test"),
    ("csv-export", "cat .env"),
    ("fix-login", "git reset --hard HEAD~1"),
    ("csv-export", "npm test 2>&1 | tail -20"),
    ("fix-login", "git commit -m 'Keep [bold]the session[/] \x1b[2Jafter a redirect'"),
    ("csv-export", "rg -n 'def export' src"),
    ("fix-login", "API_TOKEN=abc ./scripts/smoke"),
    ("csv-export", "npm test"),
]


def run_by(agent, command):
    project = find_project()
    record(str(log_file(project)), agent, command, checker(project)(command))


@pytest.fixture
def decisions(clock, monkeypatch):  # noqa: F811
    for number, each in enumerate(COMMANDS, -len(COMMANDS)):
        with monkeypatch.context() as patch:
            patch.setattr(time, "time", lambda number=number: NOW + number * 240)
            run_by(*each)


@both_sizes
def test_looks(decisions, snap_compare, size):
    assert matches_snapshot(snap_compare, make_app("guard"), size)


def test_one_key_turns_a_repeated_ask_into_a_rule(decisions):
    async def script(pilot):
        await see(pilot, "Asked 3 times")
        await press(pilot, "a")
        await see(pilot, "A rule now decides npm test")
        await press(pilot, "f")
        assert "tail -20" not in screen_text(pilot.app)
        await see(pilot, "cat .env")

    assert decide("npm test") == "ask"
    drive(make_app("guard"), script)
    assert decide("npm test") == "allow"


def test_new_decisions_arrive_without_moving_the_cursor():
    async def script(pilot):
        await see(pilot, "No agent has run a command yet")
        run_by("a", "make lint")
        await see(pilot, "make lint")
        run_by("a", "make deploy")
        await see(pilot, "make deploy")
        await press(pilot, "d")

    drive(make_app("guard"), script)
    assert (decide("make lint"), decide("make deploy")) == ("deny", "ask")


def test_a_rule_can_be_widened_before_it_is_saved(decisions):
    async def script(pilot):
        await press(pilot, "w", "end", "space", "*", "enter")
        await see(pilot, "has a rule")

    drive(make_app("guard"), script)
    assert decide("npm test -- cart") == "allow"


def test_a_broken_config_is_named_beside_the_decisions(decisions, sandbox):
    sandbox.configure("[guard]\nalow = []")
    drive(make_app("guard"), lambda pilot: see(pilot, "Every command is held", "npm test"))
