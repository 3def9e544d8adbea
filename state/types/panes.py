"""Live panes, as the host reports them."""

from typing import Literal

from msgspec import Struct

PaneState = Literal["starting", "working", "waiting", "idle", "failed", "exited", "unknown"]


class Subagent(Struct, frozen=True):
    """A child that the harness started by itself and reports on."""

    id: str
    state: PaneState
    title: str = ""


class Pane(Struct, frozen=True, kw_only=True):
    id: str
    project: str
    name: str
    harness: str | None = None
    pid: int = 0
    cols: int = 80
    rows: int = 24
    title: str = ""
    directory: str = ""  # where its program is now; followed only for one that is no harness
    # Rolled up: a subagent's work or question counts as the pane's.
    state: PaneState = "starting"
    state_since: float = 0.0
    # For `waiting`: permission, question or dialog, and who asks.
    detail: str = ""
    subagents: tuple[Subagent, ...] = ()
    # As the program itself reported it; the records hold the settled one.
    session_id: str | None = None
    turns_started: int = 0
    turns_finished: int = 0
    # Whether the user typed anything since the last prompt or slash command, dialog answers aside.
    draft: bool = False
    prompts: int = 0  # how many the host has pasted
    prompt_waits: bool = False  # in its hook, for the turn's snapshot
    exit_code: int | None = None
    exited_unused: bool = False  # before the user had typed anything into it


class Screen(Struct, frozen=True, kw_only=True):
    """A pane's text at one moment."""

    pane: Pane
    lines: tuple[str, ...]
    # The same rows with faint cells blanked, since placeholders in input boxes are drawn faint.
    solid_lines: tuple[str, ...] = ()
    cursor: tuple[int, int] = (0, 0)  # column, row
    cursor_visible: bool = True
    # Counts the user's keys and pastes, so that typing can be made conditional on there being none.
    inputs: int = 0
    # Grows whenever the program draws.
    revision: int = 0


class StateRules(Struct, frozen=True):
    """How to read a program's state where OSC 7501 and its status pipe say nothing."""

    # Whether the program reports at all. If not, its pane is `unknown` from the start.
    reports: bool = False
    # (regex, state), tried in order on each new terminal title.
    titles: tuple[tuple[str, PaneState], ...] = ()
    # Regexes for dialogs drawn before the first report; a match makes the pane `waiting`.
    startup_dialogs: tuple[str, ...] = ()
    # Its status pipe knows better than its OSC 7501, which counts only if the pipe stays silent.
    has_plugin: bool = False
