"""Driving the app in-process, with a fixed clock and no host: for snapshots and quick tests."""

import asyncio
import time

import pytest
from rich.color_triplet import ColorTriplet

from state.project import find_project
from tests.support.terminal import DARK
from tui.app import Shell
from tui.layout import Layout
from tui.settings import Settings
from tui.themes import load_theme

NOW = 1_773_576_000.0  # 2026-03-15 12:00 UTC
WIDE, NARROW = (140, 36), (60, 24)
both_sizes = pytest.mark.parametrize("size", [WIDE, NARROW], ids=["wide", "narrow"])


@pytest.fixture
def clock(monkeypatch):
    """`time.time()` stands at NOW, in UTC."""
    monkeypatch.setenv("TZ", "UTC")
    time.tzset()
    monkeypatch.setattr(time, "time", lambda: NOW)
    return NOW


def make_app(view="sessions", **options):
    """The app on the project around the working directory. Options are those of `Shell`."""
    options.setdefault("layout", Layout(view=view))
    options.setdefault("theme", load_theme("dark", Settings()))
    return Shell(find_project(), background=ColorTriplet(*DARK[1]), **options)


async def settle(pilot, condition=None, timeout=30):
    """Wait until keys and jobs have had their effect, and `condition()` holds if one is given."""
    app, deadline, quiet = pilot.app, time.monotonic() + timeout, 0
    while quiet < 2:
        await pilot.pause(0.005)
        views_read = all(view.is_settled for view in app.stage.views.values())
        idle = not (app.jobs.busy or app.keys.busy) and (views_read or app.screen is not app.desk)
        quiet = quiet + 1 if idle and (condition is None or condition()) else 0
        assert time.monotonic() < deadline, f"not settled:\n{screen_text(app)}"


async def press(pilot, *keys):
    """Press keys, each after the last has had its effect. `^` stands for the prefix."""
    for key in keys:
        await pilot.press("ctrl+backslash" if key == "^" else key)
        await settle(pilot)


async def see(pilot, *texts):
    await settle(pilot, lambda: all(text in screen_text(pilot.app) for text in texts))


def screen_text(app):
    return "\n".join(strip.text.rstrip() for strip in app.screen._compositor.render_strips())


def drive(app, script, size=WIDE):
    """Run `await script(pilot)` in the app. Any fault that the app contained fails the test."""

    async def main():
        async with app.run_test(size=size, notifications=True) as pilot:
            await settle(pilot)
            await script(pilot)

    asyncio.run(main())
    _raise_faults(app)


def matches_snapshot(snap_compare, app, size=WIDE, keys=(), script=None):
    """Compare the screen, after `keys` and then `script`, with the test's stored SVG."""

    async def prepare(pilot):
        await settle(pilot)
        await press(pilot, *keys)
        if script:
            await script(pilot)
        await settle(pilot)

    same = snap_compare(app, terminal_size=size, run_before=prepare)
    _raise_faults(app)
    return same


def _raise_faults(app):
    if app.faults:
        raise app.faults[0]
