"""The app: the state of the workspace, and what any view can ask of it."""

import asyncio
import signal
from collections.abc import Callable, Sequence
from contextlib import suppress
from importlib import import_module
from inspect import isawaitable
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from msgspec.structs import replace
from rich.color_triplet import ColorTriplet
from textual import events
from textual._context import active_message_pump
from textual.app import SuspendNotSupported
from textual.dom import DOMNode
from textual.notifications import SeverityLevel
from textual.screen import Screen
from textual.widget import Widget

from state.errors import Refused, WipdeckError
from state.types.project import Project
from state.types.text import printable
from state.types.workspace import Seat, SubtaskRequest, Workspace
from tui import problems
from tui.alerts import Call, Herald, calls
from tui.desk import Desk
from tui.jobs import Jobs
from tui.keymap import Keymap
from tui.keys import KeyRouter
from tui.layout import Layout
from tui.leaks import sweep_toast_holders
from tui.live import Live
from tui.part import Value
from tui.settings import Settings
from tui.stage import Stage
from tui.status import Status
from tui.themed import ThemedApp
from tui.themes import Theme
from tui.views import SESSIONS
from tui.views.sessions import SessionsView
from widgets.board import Board

if TYPE_CHECKING:
    from state.types.sessions import Session

Guide = Callable[[Workspace, str], str]  # of the panes and the current view

KEY_CHECK_AFTER_SECONDS = 1.0
KEPT_FAULTS = 5  # each holds its frames, with all that they were working on
MAX_TOAST_CHARACTERS = 600
TOAST_SECONDS = {"information": 4, "warning": 8, "error": 10}


class Departure(NamedTuple):
    """Where the workspace opens next."""

    directory: Path
    pane: str | None = None
    visited: frozenset[tuple[str, float]] = frozenset()


class Shell(ThemedApp, inherit_bindings=False):
    """With `connect`, it follows the host; without, it shows only what it is given."""

    CSS_PATH = "app.tcss"
    ENABLE_COMMAND_PALETTE = False
    ALLOW_SELECT = False

    def __init__(
        self,
        project: Project,
        *,
        settings: Settings | None = None,
        theme: Theme | None = None,
        layout: Layout | None = None,
        workspace: Workspace | None = None,
        status: Status | None = None,
        connect: bool = False,
        complaints: Sequence[str] = (),
        audit: Callable[[], list[str]] | None = None,
        guide: Guide | None = None,
        background: ColorTriplet | None = None,
    ) -> None:
        super().__init__(theme or {}, background)
        self.project, self.settings = project, settings or Settings()
        self.workspace, self.status = workspace or Workspace(), status or Status()
        self.layout = (layout or Layout()).holding([s.member.id for s in self.workspace.seats])
        self.last_pane: str | None = None
        self.visited: set[tuple[str, float]] = set()  # the calls that `.` has gone to
        self.departure: Departure | None = None
        self.live = Live(self)
        self.herald = Herald(self.settings.alerts, self.write_terminal, calls(self._everything))
        self.faults: list[BaseException] = []
        self.jobs = Jobs(self.soon)
        self.keymap = Keymap(self.settings)
        self.keys = KeyRouter(self, super().on_event)
        self.stage = Stage()
        self.desk = Desk()
        self._guide, self._connect, self._complaints = guide, connect, complaints
        self._audit = audit  # finds mistakes in config, too slowly for start-up
        self._event_loop: asyncio.AbstractEventLoop | None = None
        self._choices: Widget | None = None

    def get_default_screen(self) -> Screen[None]:
        return self.desk

    def on_load(self) -> None:
        # From Python 3.12, Textual starts tasks eagerly: one could end before its handle is kept.
        asyncio.get_running_loop().set_task_factory(None)
        self._event_loop = asyncio.get_running_loop()
        changed = self.keymap.changed.items()
        self.set_keymap({id: ",".join(keys) or "unbound" for id, keys in changed})

    async def open_workspace(self) -> None:
        self.lend_colours()
        await self.stage.arrange_views()
        for complaint in (*self._complaints, *self.keymap.mistakes()):
            self.notify(complaint, severity="warning")
        if any("." in id and not id.startswith("workspace.") for id in self.keymap.changed):
            self._check_later(self.keymap.unknown_view_ids, "keys")
        if self._audit:
            self._check_later(self._audit, "config")
        if self._connect:
            await self.live.start()

    def _check_later(self, find: Callable[[], list[str]], group: str) -> None:
        def complain(mistakes: list[str]) -> None:
            for mistake in (each for each in mistakes if each not in self._complaints):
                self.notify(mistake, severity="warning")

        self.set_timer(KEY_CHECK_AFTER_SECONDS, lambda: self.desk.job(find, complain, group=group))

    def on_unmount(self) -> None:
        self.live.stop()

    def exit(self, result: Any = None, return_code: int = 0, message: Any = None) -> None:
        self.herald.retire()
        self.give_colours_back()
        super().exit(result, return_code, message)

    # What views ask for

    def open_view(self, name: str, item: str | None = None) -> None:
        """Show a view, at an item if one is given: its `reveal` says what an item is."""
        self.call_later(self.action_view, name, item)

    def go_to_pane(self, pane: str) -> None:
        self.open_view(SESSIONS, pane)

    async def show_pane(self, pane: str) -> None:
        await self.action_view(SESSIONS, pane)

    async def enter(self, seat: Seat) -> None:
        """Go to a pane that has just been opened."""
        if self._connect:
            await self.live.find_host()
        self.live.adopt(seat)
        await self.show_pane(seat.member.id)

    def choose_pane(
        self, title: str, then: Callable[[Seat], object], *, prefer: str | None = None
    ) -> None:
        """Ask for one of the running agents, starting at `prefer`, else at the current pane."""
        self.act("panes.choose_agent", title, then, prefer)

    def new_subtask(self, name: str = "", prompt: str = "", task: str | None = None) -> None:
        """Open the form for a new subtask, filled in this far."""
        draft = SubtaskRequest(name=name, prompt=prompt, task=task)
        self.call_later(self.act, "agents.new_subtask", draft)

    def pick_up(self, session: "Session") -> None:
        """Offer to carry a stored session on in a pane."""
        self.call_later(self.act, "history.offer_session", session)

    def depart(self, directory: Path, pane: str | None = None) -> None:
        """Open the workspace afresh, on this folder's project."""
        self.departure = Departure(directory, pane, frozenset(self.visited))
        self.exit()

    def copy_to_clipboard(self, text: str) -> None:
        from tui.clipboard import copy

        self._clipboard = text
        copy(self, text)

    @property
    def seat(self) -> Seat | None:
        """The current pane, which stays so while another view is on screen."""
        return self.seat_of(self.layout.pane)

    def seat_of(self, pane: str | None) -> Seat | None:
        return next((seat for seat in self.workspace.seats if seat.member.id == pane), None)

    def step_aside(self, program: Callable[[], Value]) -> Value:
        """Give the terminal to `program` until it returns. Ctrl+C is then for it alone."""
        try:
            with self.suspend():
                on_interrupt = signal.signal(signal.SIGINT, lambda *_: None)
                try:
                    return program()
                except BaseException as error:  # `suspend` would not take the terminal back
                    failure = error
                finally:
                    signal.signal(signal.SIGINT, on_interrupt)
        except SuspendNotSupported:
            return program()
        raise failure

    def soon(self, callback: Callable[..., object], *arguments: object) -> None:
        """Have the interface make a call. For any thread."""
        with suppress(RuntimeError):  # the app has ended
            if self._event_loop:
                self._event_loop.call_soon_threadsafe(self.call_later, callback, *arguments)

    # Commands

    async def perform(self, action: str, node: DOMNode | None = None) -> None:
        """Run a binding's action: a node's own, the app's, or a function of `tui.actions`."""
        if self.keys.armed:
            self.keys.disarm()
        if node or action.startswith("app."):
            await self.run_action(action, node)
        elif self.screen.is_modal:
            self.notify("Close this dialog first.")
        elif isawaitable(outcome := self.act(action)):
            await outcome

    def act(self, action: str, *arguments: object) -> object:
        """Call `MODULE.FUNCTION` of `tui.actions`. The caller awaits what a coroutine returns."""
        module, _, function = action.partition(".")
        return getattr(import_module(f"tui.actions.{module}"), function)(self.desk, *arguments)

    async def action_perform(self, action: str) -> None:
        await self.perform(action)

    async def action_view(self, name: str, item: str | None = None) -> None:
        if self.screen.is_modal and item is None:
            return
        while self.screen is not self.desk and not self.screen.is_modal:
            await self.pop_screen()
        if name == SESSIONS and item:
            self.select(item)  # first, so that the pane left behind is not drawn or seen
        self.change_layout(view=name)
        await self.stage.arrange_views(retry=True)
        if item is not None:
            self.stage.views[name].reveal(item)

    async def action_back(self) -> None:
        await self.action_view(SESSIONS)
        self.stage.views[SESSIONS].take_keys()

    def action_palette(self) -> None:
        self.act("workspace.palette")

    def action_help(self) -> None:
        self.act("workspace.help")

    def action_leave(self) -> None:
        self.exit()

    def show_choices(self) -> None:
        from tui.help import PrefixChoices

        if self.keys.armed and not self._choices and not self.screen.is_modal:
            self._choices = PrefixChoices()
            self.screen.mount(self._choices)

    def hide_choices(self) -> None:
        if self._choices:
            self._choices.remove()
            self._choices = None

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, (events.Key, events.Paste)) and not event.is_forwarded:
            if not self.app_focus:
                self.app_focus = True
            self.keys.receive(event)
        else:
            await super().on_event(event)

    def watch_app_focus(self) -> None:
        self.state_changed()

    def on_pane_view_mode_changed(self) -> None:
        self.redraw()

    # State

    @property
    def sessions(self) -> SessionsView:
        if isinstance(view := self.stage.views.get(SESSIONS), SessionsView):
            return view
        raise Refused(f"The Sessions view is down. {self.keymap.chord(SESSIONS)} tries it again.")

    @property
    def panes_on_screen(self) -> list[str]:
        view = self.stage.views.get(SESSIONS)
        uncovered = all(each is self.desk or each.is_modal for each in self.screen_stack)
        return view.panes_in_view if isinstance(view, SessionsView) and uncovered else []

    @property
    def calls(self) -> list[Call]:
        return calls(self._everything, self._panes_in_view)

    @property
    def _everything(self) -> Workspace:
        here, there = self.workspace, self.status.elsewhere
        messages, proposals = here.messages + there.messages, here.proposals + there.proposals
        return replace(here, messages=messages, proposals=proposals)

    @property
    def _panes_in_view(self) -> list[str]:
        """None while the user is in another window."""
        return self.panes_on_screen if self.app_focus else []

    @property
    def guidance(self) -> str:
        return self._guide(self.workspace, self.layout.view) if self._guide else ""

    def select(self, pane: str) -> None:
        """Make a pane the current one, without moving the keys or changing the view."""
        if pane != self.layout.pane and pane in self.layout.order:
            self.last_pane = self.layout.pane
            self.change_layout(pane=pane, zoomed=False)

    def change_layout(self, layout: Layout | None = None, **changes: Any) -> None:
        if self._keep_layout(replace(layout or self.layout, **changes)):
            self.state_changed()

    def _keep_layout(self, layout: Layout) -> bool:
        changed, self.layout = layout != self.layout, layout
        if changed:
            self.live.save_layout()
        return changed

    def change_workspace(self, workspace: Workspace) -> None:
        if workspace != self.workspace:
            self.workspace = workspace
            self._keep_layout(self.layout.holding([seat.member.id for seat in workspace.seats]))
            self.state_changed()
            self.stage.tell(lambda view: view.workspace_changed(workspace), on_screen=True)

    def change_status(self, **changes: Any) -> None:
        if (status := replace(self.status, **changes)) != self.status:
            self.status = status
            self.state_changed()

    def state_changed(self) -> None:
        if not self.stage.is_attached:
            return
        self.stage.tell(lambda view: view.state_changed())
        self.redraw()
        in_view = self._panes_in_view
        self.herald.announce(self.project.name, self._everything, in_view)
        self.live.note_seen(in_view)

    def redraw(self) -> None:
        for screen in self.screen_stack:
            for child in screen.children:
                if isinstance(child, Board):
                    child.redraw()

    # Notices and errors

    def notify(
        self,
        message: str,
        *,
        title: str = "",
        severity: SeverityLevel = "information",
        timeout: float | None = None,
        markup: bool = False,
    ) -> None:
        """A toast. Its text is never markup, and one that is still showing is not repeated."""
        cut = "…" * (len(message) > MAX_TOAST_CHARACTERS)
        message = printable(message[:MAX_TOAST_CHARACTERS]) + cut
        if all(shown.message != message for shown in self._notifications):
            timeout = timeout or TOAST_SECONDS[severity]
            title = printable(title)
            self.call_later(sweep_toast_holders, self)
            super().notify(message, title=title, severity=severity, timeout=timeout, markup=False)

    def clear_toasts(self) -> None:
        if self._notifications:
            self.clear_notifications()

    def explain(self, error: BaseException) -> str:
        if not problems.is_expected(error):
            self.faults[KEPT_FAULTS - 1 :] = [error]
        return problems.explain(error)

    def report(self, error: BaseException) -> None:
        gentle = isinstance(error, WipdeckError) and error.exit_code != WipdeckError.exit_code
        self.notify(self.explain(error), severity="warning" if gentle else "error")

    def contain(self, error: Exception, stopped: Widget | None = None) -> None:
        """Show an error. A view or dialog that it has left unable to run is taken away."""
        culprit = problems.failed_to_draw(error) or stopped
        if culprit and (name := self.stage.name_of(culprit)):
            self.call_later(self.stage.give_up, name, self.explain(error))
            return
        self.report(error)
        if culprit and self.screen is not self.desk and self.screen in culprit.ancestors_with_self:
            self.pop_screen()

    async def _dispatch_message(self, message: Any) -> None:
        try:
            await super()._dispatch_message(message)
        except Exception as error:
            self.contain(error)

    def _handle_exception(self, error: Exception) -> None:
        if not self.desk.is_running or not self.stage.is_mounted:
            super()._handle_exception(error)
            return
        pump = active_message_pump.get(None)
        self.contain(error, pump if isinstance(pump, Widget) else None)
