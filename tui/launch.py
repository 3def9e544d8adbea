"""Starting the app, and starting it again on each project that the user switches to."""

import gc
import os
import sys
import termios
import tty
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import TYPE_CHECKING

from msgspec.structs import replace

from flows.attention import ALERTS
from flows.workspace import snapshot
from state.config import config_files, load
from state.errors import WipdeckError
from state.project import find_project
from state.trust import needs_trust
from state.types.project import Project
from state.types.workspace import Workspace
from tui.layout import LAYOUTS, Layout
from tui.settings import Settings
from tui.views import SESSIONS, VIEWS

if TYPE_CHECKING:
    from tui.app import Departure

Audit = Callable[[Project], list[str]]

# A thread that reads a store or a diff gives way to a key after this long.
THREAD_TURN_SECONDS = 0.0005


@contextmanager
def _prefix_kept_from_quitting() -> Iterator[None]:
    """Until the app has the terminal, Ctrl+\\ typed ahead would be its quit character."""
    before, modes = termios.tcgetattr(0), termios.tcgetattr(0)
    modes[tty.CC][termios.VQUIT] = os.fpathconf(0, "PC_VDISABLE")
    termios.tcsetattr(0, termios.TCSANOW, modes)
    try:
        yield
    finally:
        with suppress(termios.error):  # the terminal may be gone
            termios.tcsetattr(0, termios.TCSANOW, before)


@_prefix_kept_from_quitting()
def run(
    project: Project,
    guide: Callable[[Workspace, str], str] | None = None,
    audit: Audit | None = None,
) -> None:
    os.environ["TEXTUAL_FPS"] = "240"  # at 60, the frame timer is felt in every key
    gc.disable()  # until `Live` has settled: start-up makes little garbage
    sys.setswitchinterval(THREAD_TURN_SECONDS)
    from tui.app import Departure
    from tui.leaks import unpin_drawings
    from tui.memory import shrink_caches

    unpin_drawings()
    shrink_caches()
    going: Departure | None = Departure(project.checkout)
    while going and (going := _run_once(project, going, guide, audit)):
        gc.unfreeze()  # or the workspace that has just ended would stay for good
        gc.collect()
        project = find_project(going.directory)
        os.chdir(project.checkout)


def _run_once(
    project: Project,
    going: "Departure",
    guide: Callable[[Workspace, str], str] | None,
    audit: Audit | None,
) -> "Departure | None":
    from tui.app import Shell
    from tui.live import waiting_elsewhere
    from tui.status import Status
    from tui.themes import load_theme

    settings, theme, complaints = Settings(), {}, []
    try:
        settings = load(project, Settings)
        theme = load_theme(settings.theme, settings)
    except WipdeckError as error:
        complaints.append(str(error))
    shell = Shell(
        project,
        settings=settings,
        theme=theme,
        layout=_last_layout(project, going.pane),
        status=Status(untrusted=needs_trust(project), elsewhere=waiting_elsewhere(project)),
        workspace=snapshot(project),
        connect=True,
        complaints=complaints,
        audit=partial(audit, project) if audit and config_files(project) else None,
        guide=guide,
    )
    shell.visited.update(going.visited)
    try:
        shell.run()
    finally:
        shell.live.stop()
    LAYOUTS.put(project.key, "", shell.layout)
    shell.jobs.finish_actions()
    if shell.return_code:
        sys.exit(shell.return_code)
    return shell.departure


def _last_layout(project: Project, pane: str | None) -> Layout:
    layout = LAYOUTS.get(project.key, "") or Layout()
    if (alert := pane and ALERTS.get(project.key, pane)) and alert.is_run:
        layout = replace(layout, view="runs")
    elif pane or layout.view not in VIEWS:
        layout = replace(layout, view=SESSIONS, pane=pane or layout.pane)
    return layout if layout.beside in VIEWS else replace(layout, beside=None)
