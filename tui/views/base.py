"""The base of the views, and of the pages that cover them."""

import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

from textual import events
from textual.binding import Binding, BindingType
from textual.screen import Screen
from textual.widget import Widget

from state.types.workspace import Workspace
from tui.bars import HintLine
from tui.jobs import keep_watching
from tui.part import Part

NARROW_COLUMNS = 90


@dataclass
class Following:
    folders: Callable[[], Iterable[Path]]
    changed: Callable[[set[Path]], object]
    stop: threading.Event = field(default_factory=threading.Event)
    has_read: bool = False


class View(Part, Widget):
    """Made by the time it is first shown, and kept. Has the class `-narrow` under `NARROW_COLUMNS`.

    Bindings with an id appear in the key help and the palette and can be remapped; those with
    `show` are on the hint line too. Call `refresh_bindings` when `check_action` would change.
    """

    DEFAULT_CSS = "View { width: 1fr; height: 1fr; }"

    def __init__(self) -> None:
        super().__init__()
        self._followed: list[Following] = []
        self.has_begun = self._awake = False
        self._last_focused: Widget | None = None

    async def begin(self) -> None:
        """Called once, before its first frame. It may have been mounted long before."""

    def shown(self) -> None:
        """Called each time the view comes on screen, after its first frame."""

    def hidden(self) -> None:
        """Called each time the view leaves the screen."""

    def reveal(self, item: str) -> None:
        """Go to the item that `Shell.open_view` was given. Data may not have loaded yet."""

    def workspace_changed(self, workspace: Workspace) -> None:
        """Called while the view is on screen, when panes, messages or proposals change."""

    def state_changed(self) -> None:
        """Called, on screen or not, when the shell's workspace, status or layout changes."""

    def take_keys(self) -> None:
        """Focus what last had the keys, else the first widget that can have them."""
        chain = [each for each in self.screen.focus_chain if self in each.ancestors_with_self]
        target = self._last_focused if self._last_focused in chain else next(iter(chain), None)
        self.screen.set_focus(target, scroll_visible=False)

    def follow(
        self, folders: Callable[[], Iterable[Path]], changed: Callable[[set[Path]], object]
    ) -> None:
        """While on screen, call `changed` here with each burst of changes inside `folders()`.

        It gets an empty set each time the view is shown: read everything then, in a `job`.
        `folders` runs on a thread. Call this once, from `on_mount` or `begin`.
        """
        self._followed.append(Following(folders, changed))
        if self._awake:
            self._start(self._followed[-1])

    @property
    def is_settled(self) -> bool:
        """Whether a view on screen has been told to read all that it follows."""
        return not self.display or (self._awake and all(f.has_read for f in self._followed))

    def wake(self) -> None:
        if self.display and not self._awake:
            self._awake = True
            for each in self._followed:
                self._start(each)
            self.shown()

    def rest(self) -> None:
        if self._awake:
            self._awake = False
            for each in self._followed:
                each.stop.set()
            self.hidden()

    def _start(self, following: Following) -> None:
        following.stop, following.has_read = threading.Event(), False

        def deliver(paths: set[Path]) -> object:
            following.has_read = True
            return following.changed(paths)

        keep_watching(self.shell, following.folders, deliver, following.stop)

    def on_descendant_focus(self, event: events.DescendantFocus) -> None:
        self._last_focused = event.widget

    def on_resize(self, event: events.Resize) -> None:
        self.set_class(event.size.width < NARROW_COLUMNS, "-narrow")

    def on_unmount(self) -> None:
        for each in self._followed:
            each.stop.set()


class Page(Part, Screen[Any]):
    """A whole screen above the views, with the hint line. Show it with `ask`."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape,q", "dismiss", "back", id="page.back"),
        Binding("question_mark", "app.help", "keys", id="view.help"),
    ]

    def on_mount(self) -> None:
        self.mount(HintLine())

    def on_screen_resume(self) -> None:
        self.shell.redraw()

    on_screen_suspend = on_screen_resume
