"""A Textual app that can hold panes, and that sends its terminal only what has changed."""

from collections.abc import Iterator
from typing import Any

from rich.color import ColorSystem
from rich.console import RenderableType
from textual._compositor import ChopsUpdate, LayoutUpdate
from textual.app import App
from textual.message import Message
from textual.screen import Screen
from textual.strip import Strip

from harness.host.protocol import Copied, Rang
from state.types.frames import Colours, Cursor, Rgb
from tui.terminal.canvas import Canvas
from tui.terminal.cells import line_of_segments
from tui.terminal.driver import TerminalDriver
from tui.terminal.link import Link


class BackgroundKnown(Message):
    def __init__(self, rgb: Rgb) -> None:
        super().__init__()
        self.rgb = rgb


class TerminalApp(App[Any]):
    def __init__(self, **options: Any) -> None:
        super().__init__(driver_class=TerminalDriver, **options)
        self.link = Link(self._pass_on)
        self.canvas = Canvas()
        self._told_background: Rgb | None = None

    @property
    def has_terminal(self) -> bool:
        return isinstance(self._driver, TerminalDriver)

    @property
    def cursor(self) -> Cursor:
        """Where the terminal's own cursor belongs. Input methods open there, shown or not."""
        focused = self.focused if self.screen_stack else None
        cursor = getattr(focused, "terminal_cursor", None) or Cursor(*self.cursor_position)
        width, height = self.canvas.size
        if 0 <= cursor.x < width and 0 <= cursor.y < height:
            return cursor
        return Cursor()

    def present(self) -> None:
        if isinstance(self._driver, TerminalDriver):
            self._driver.present()

    def write_terminal(self, sequence: str) -> None:
        """For whole sequences that draw nothing: a bell, a title, a notification."""
        if self._driver:
            self._driver.write(sequence)

    def colours_known(self, colours: Colours) -> None:
        self.link.introduce(colours)
        if colours.background != self._told_background:
            self._told_background = colours.background
            self.post_message(BackgroundKnown(colours.background))

    def on_unmount(self) -> None:
        self.link.close()

    def _watch_app_focus(self, focus: bool) -> None:
        """Textual would take the focus from its widget, and restyle the whole screen."""
        if self.screen_stack and (tell := getattr(self.focused, "send_focus", None)):
            tell(focus)

    def _pass_on(self, signal: Rang | Copied) -> None:
        from tui.clipboard import copy

        if isinstance(signal, Copied):
            copy(self, signal.text, quietly=True)
        elif (pane := self.link.panes.get(signal.pane)) and not pane.harness:
            self.bell()  # an agent's call for the user is an alert, which has its own settings

    def _display(self, screen: Screen[Any], renderable: RenderableType | None) -> None:
        if self.has_terminal and self._running and not self._batch_count:
            colours = self.console._color_system or ColorSystem.TRUECOLOR
            for x, y, strip, width in _strips_of(renderable):
                self.canvas.put(x, y, line_of_segments(strip, colours), width)
            self.present()
        self.post_display_hook()


def _strips_of(update: object) -> Iterator[tuple[int, int, Strip, int]]:
    """Each with its place, and how much of it counts."""
    if isinstance(update, LayoutUpdate):
        for y, strips in enumerate(update.strips, update.region.y):
            x = update.region.x
            for strip in filter(None, strips):
                yield x, y, strip, strip.cell_length
                x += strip.cell_length
    elif isinstance(update, ChopsUpdate):
        for y, start, stop in update.spans:
            for end, (x, chop) in zip(update.chop_ends[y], update.chops[y].items(), strict=False):
                if chop is not None and x < stop and end > start:
                    yield x, y, chop, min(end, stop) - x
