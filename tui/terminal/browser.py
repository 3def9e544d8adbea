"""A visit to a pane's history: fetching it, and applying keys and the mouse to it in order."""

import asyncio
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from textual import events

from harness.host.protocol import ReadHistory
from state.errors import WipdeckError
from state.types.inputs import Mouse
from tui.clipboard import copy
from tui.terminal.copy_mode import FAR_REACHING, CopyMode
from tui.terminal.scrollback import Scrollback

if TYPE_CHECKING:
    from tui.terminal.view import PaneView

# How much of the history has arrived.
NOTHING, SCREEN, A_PAGE, ALL = range(4)


class Browser:
    def __init__(self, view: "PaneView", mode: CopyMode) -> None:
        self.mode = mode
        # A visit begun with the mouse ends at the first key, as in a bare terminal.
        self.takes_keys = False
        self._view = view
        self._loaded = NOTHING
        self._steps: deque[tuple[int, Callable[[], object], events.Key | None]] = deque()
        self._loader = asyncio.create_task(self._load())

    def close(self) -> None:
        self._loader.cancel()

    def take(self, event: events.Key | events.Paste) -> None:
        if isinstance(event, events.Paste):
            self._when(SCREEN, partial(self.mode.paste, event.text))
            return
        key = event.character if event.character and event.is_printable else event.key
        self._when(ALL if key in FAR_REACHING else A_PAGE, partial(self.mode.press, key), event)

    def roll(self, rows: int) -> None:
        def step() -> None:
            self.mode.scroll(rows)
            self._finish_at_bottom()

        self._when(A_PAGE, step)

    def click(self, mouse: Mouse, clicks: int) -> None:
        def step() -> None:
            mode = self.mode
            mode.at = mode.place_at(mouse.x, mouse.y)
            mode.select(mode.at if clicks == 3 else None, whole_lines=clicks == 3)
            if clicks == 2:
                mode.select_word()

        self._when(A_PAGE, step)

    def drag(self, start: Mouse, mouse: Mouse) -> None:
        def step() -> None:
            mode = self.mode
            if not mode.selection:
                mode.select(mode.place_at(start.x, start.y))
            mode.go(*mode.place_at(mouse.x, mouse.y))  # beyond an edge, this scrolls

        self._when(SCREEN, step)

    def let_go(self) -> None:
        def step() -> None:
            if self.mode.selection:
                self.mode.copy()
            self._finish_at_bottom()

        self._when(SCREEN, step)

    def _finish_at_bottom(self) -> None:
        self.mode.finished = self.mode.at_bottom and not (self.takes_keys or self.mode.selection)

    async def _load(self) -> None:
        link, pane = self._view.owner.link, self._view.pane
        with suppress(WipdeckError):  # the pane has gone; what is on screen can still be copied
            screen = await link.call(ReadHistory(pane))
            if len(screen.rows) == len(self.mode.scrollback.rows):
                self.mode.scrollback = Scrollback(screen)
                self._reached(SCREEN)
                while (page := await link.call(ReadHistory(pane, older=True))).rows:
                    self.mode.scrollback.add_older(page)
                    self._reached(A_PAGE)
        self._reached(ALL)

    def _reached(self, loaded: int) -> None:
        self._loaded = loaded
        self._advance()

    def _when(self, loaded: int, step: Callable[[], object], key: events.Key | None = None) -> None:
        self._steps.append((loaded, step, key))
        self._advance()

    def _advance(self) -> None:
        mode, view = self.mode, self._view
        while self._steps and self._steps[0][0] <= self._loaded and not mode.finished:
            self._steps.popleft()[1]()
            if text := mode.copied:
                mode.copied = ""
                copy(view.owner, text)
        if not mode.finished:
            view.redraw()
            return
        view.stop_browsing()
        for _, _, key in self._steps:  # typed ahead, and meant for the program
            if key:
                view.take(key)
