"""The widget that shows one pane and hands it the user's input."""

import time
from collections.abc import Iterable
from typing import cast

from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.geometry import Region
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from harness.host.protocol import Type
from state.types.frames import Cursor, Frame, Page, Row
from state.types.inputs import SHIFT, Focus, Input, Mouse, Paste
from tui.terminal.app import TerminalApp
from tui.terminal.browser import Browser
from tui.terminal.cells import Line, line_of_row, strip_of
from tui.terminal.copy_mode import CopyMode
from tui.terminal.events import input_of, mouse_of
from tui.terminal.scrollback import Scrollback

WHEEL_ROWS = {64: -3, 65: 3}
DOUBLE_CLICK_SECONDS = 0.4
MAX_PASTE_BYTES = 250 << 20  # what fits in one message to the host
_NOTHING = Frame(cols=0, rows=0, changed={}, cursor=Cursor())


class PaneView(Widget, can_focus=True):
    DEFAULT_CSS = "PaneView { width: 1fr; height: 1fr; }"
    ALLOW_SELECT = False

    class ModeChanged(Message):
        """Copy mode has begun or ended."""

    def __init__(self, pane: str, *, id: str | None = None, classes: str | None = None) -> None:
        super().__init__(id=id, classes=classes)
        self.pane = pane
        self.place = Region()
        self._hole = ""
        self._frame = _NOTHING
        self._rows: dict[int, Row] = {}
        self._watching: tuple[str, tuple[int, int]] | None = None
        self._browser: Browser | None = None
        self._pressed: Mouse | None = None
        self._clicks: tuple[Mouse | None, float, int] = (None, 0.0, 0)

    @property
    def owner(self) -> TerminalApp:
        return cast(TerminalApp, self.app)

    @property
    def room(self) -> tuple[int, int]:
        return self.size.width, self.size.height

    @property
    def copying(self) -> bool:
        return bool(self._browser and self._browser.takes_keys)

    def show(self, pane: str) -> None:
        """Turn to another pane. The last one stays on screen until its first frame comes."""
        if pane == self.pane:
            return
        self.send_focus(False)
        self.pane = pane
        if self.is_mounted and pane not in self.owner.link.panes:
            self._frame, self._rows = _NOTHING, {}
            self.redraw()
        if self._watching:
            self._watch()
        self.send_focus(True)

    def copy_mode(self) -> None:
        self._browse().takes_keys = True
        self.post_message(self.ModeChanged())
        self.redraw()

    # Frames

    def on_mount(self) -> None:
        self._hole = self.owner.canvas.add(self)

    def on_unmount(self) -> None:
        self._unwatch()
        self.owner.canvas.remove(self._hole)

    def on_hide(self) -> None:
        self._unwatch()

    def on_show(self) -> None:
        self._watch()

    def on_resize(self) -> None:
        self._watch()

    def _watch(self) -> None:
        if all(self.room) and self._watching != (self.pane, self.room):
            self._unwatch()
            self._watching = (self.pane, self.room)
            self.owner.link.watch(self.pane, self)

    def _unwatch(self) -> None:
        self.stop_browsing()
        if self._watching:
            self.owner.link.unwatch(self._watching[0], self)
            self._watching = None

    def draw(self, frame: Frame) -> None:
        gone = range(frame.rows, self._frame.rows)
        self._frame = frame
        self._rows |= dict.fromkeys(gone, ()) | frame.changed
        if not self._browser:
            self.redraw([*frame.changed, *gone])

    def redraw(self, rows: Iterable[int] | None = None) -> None:
        if not self.owner.has_terminal:
            self.refresh()
            return
        left, top, width, height = self.place
        rows = range(height) if rows is None else rows
        self.owner.canvas.damage([top + y for y in rows if y < height], (left, left + width))
        self.owner.present()

    def line_at(self, y: int) -> Line:
        if self._browser:
            return self._browser.mode.line_at(y)
        return line_of_row(self._rows.get(y, ()), self.place.width)

    def render_lines(self, crop: Region) -> list[Strip]:
        self.place = self.region
        self._watch()  # sooner than the Show event
        if not self.owner.has_terminal:
            return [strip_of(self.line_at(y)).crop(*crop.column_span) for y in crop.line_range]
        return [Strip([Segment(self._hole * crop.width, Style.null())], crop.width)] * crop.height

    @property
    def terminal_cursor(self) -> Cursor | None:
        cursor, browser = self._frame.cursor, self._browser
        if browser:
            cursor = browser.mode.cursor if browser.takes_keys else Cursor()
        left, top, width, height = self.place
        if not self._watching or cursor.x >= width or cursor.y >= height:
            return None
        return Cursor(left + cursor.x, top + cursor.y, cursor.visible, cursor.shape)

    # Keys

    def take(self, event: events.Key | events.Paste) -> None:
        if self._browser and self._browser.takes_keys:
            self._browser.take(event)
        elif isinstance(given := input_of(event), Paste) and len(given.data) > MAX_PASTE_BYTES:
            self.notify(f"A paste can be at most {MAX_PASTE_BYTES >> 20} MB.", severity="error")
        else:
            self._send(given)
            self.stop_browsing()

    def on_key(self, event: events.Key | events.Paste) -> None:
        event.stop().prevent_default()
        self.take(event)

    on_paste = on_key

    def watch_has_focus(self, _has_focus: bool) -> None:
        """Textual would restyle and repaint the widget, which has no look of its own."""
        self._send(Focus(_has_focus))
        self.owner.present()

    def send_focus(self, gained: bool) -> None:
        if self.has_focus:
            self._send(Focus(gained))

    def _send(self, given: Input) -> None:
        self.owner.link.post(Type(self.pane, given))

    # The mouse

    def _point(self, event: events.MouseEvent) -> None:
        event.stop()
        mouse = mouse_of(event)
        if isinstance(event, events.MouseDown):
            self.capture_mouse()
        elif mouse.released:
            self.release_mouse()
        is_ours = self._browser or self._pressed or mouse.mods & SHIFT
        is_wheel = mouse.button in WHEEL_ROWS
        if not is_ours and (self._frame.wants_mouse or (is_wheel and self._frame.alternate_screen)):
            self._send(mouse)
        elif is_wheel:
            if self._browser or WHEEL_ROWS[mouse.button] < 0:
                self._browse().roll(WHEEL_ROWS[mouse.button])
        elif mouse.button == 0:
            self._select(mouse)

    on_mouse_down = on_mouse_up = on_mouse_move = _point
    on_mouse_scroll_up = on_mouse_scroll_down = _point
    on_mouse_scroll_left = on_mouse_scroll_right = _point

    def _select(self, mouse: Mouse) -> None:
        if mouse.released:
            self._pressed = None
            if self._browser:
                self._browser.let_go()
        elif mouse.moved:
            if self._pressed:
                self._browse().drag(self._pressed, mouse)
        else:
            last, then, clicks = self._clicks
            again = mouse == last and time.monotonic() - then < DOUBLE_CLICK_SECONDS
            clicks = clicks % 3 + 1 if again else 1
            self._pressed, self._clicks = mouse, (mouse, time.monotonic(), clicks)
            if self._browser or clicks > 1:
                self._browse().click(mouse, clicks)

    # History

    def _browse(self) -> Browser:
        if not self._browser:
            rows = [self._rows.get(y, ()) for y in range(self._frame.rows or 1)]
            screen = Scrollback(Page(rows, [False] * len(rows)))
            self._browser = Browser(self, CopyMode(screen, self.room, self._frame.cursor))
        return self._browser

    def stop_browsing(self) -> None:
        if browser := self._browser:
            self._browser = None
            browser.close()
            if browser.takes_keys:
                self.post_message(self.ModeChanged())
            self.redraw()
