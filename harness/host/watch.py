"""One client's view of one pane: the rows that changed, with never more than a frame in flight."""

import time
from collections.abc import Callable

from harness.host.pane import LivePane
from harness.host.protocol import Drawn
from harness.host.timer import Timer
from state.types.frames import Frame, Row

FRAME_SECONDS = 1 / 40
# For a moment after a key, any output may be its echo.
ECHO_SECONDS, ECHO_FRAME_SECONDS = 0.04, 0.001


class FrameFeed:
    def __init__(self, pane: LivePane, send: Callable[[Drawn], None]) -> None:
        self.pane = pane
        self._send = send
        self._rows: list[Row] = []
        self._outline: object = None  # all of the last frame but its rows
        self._sent_at = 0.0
        self._in_flight = False
        self._stale = True
        self._timer = Timer(self._offer)
        pane.viewers.append(self)
        self._offer()

    def printed(self, data: bytes) -> None:
        self.disturbed()

    def disturbed(self) -> None:
        self._stale = True
        self._offer()

    def taken(self) -> None:
        self._in_flight = False
        self._offer()

    def close(self) -> None:
        self._timer.cancel()
        self.pane.viewers.remove(self)

    def _offer(self) -> None:
        if self._in_flight or not self._stale:
            return
        now, typed_at = time.monotonic(), self.pane.typed_at
        if self._sent_at > typed_at:
            gap = ECHO_FRAME_SECONDS if now - typed_at < ECHO_SECONDS else FRAME_SECONDS
            if now < self._sent_at + gap:
                self._timer.within(self._sent_at + gap - now)
                return
        self._stale = False
        if frame := self._frame():
            self._in_flight, self._sent_at = True, now
            self._send(Drawn(self.pane.id, frame))

    def _frame(self) -> Frame | None:
        grid, emulator = self.pane.grid(), self.pane.emulator
        before, self._rows = self._rows, grid.rows
        changed = {
            y: row for y, row in enumerate(grid.rows) if y >= len(before) or row != before[y]
        }
        mouse, alternate = emulator.wants_mouse, emulator.on_alternate_screen
        outline = (self.pane.size, grid.cursor, mouse, alternate)
        if not changed and outline == self._outline:
            return None
        self._outline = outline
        return Frame(
            cols=self.pane.size[0],
            rows=len(grid.rows),
            changed=changed,
            cursor=grid.cursor,
            wants_mouse=mouse,
            alternate_screen=alternate,
        )
