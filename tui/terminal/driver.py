"""Textual's connection to the terminal, with no thread and no polling.

Textual's own driver merges keys that programs tell apart, holds Esc for 100 ms, and stalls the
whole app when the terminal stops reading.
"""

import os
import select
import signal
import termios
import time
from contextlib import suppress
from typing import TYPE_CHECKING, Any, cast

from textual import events
from textual.driver import Driver
from textual.geometry import Size

from harness.host import outer
from harness.host.input_parser import InputParser
from harness.host.pacer import Pacer
from harness.host.raw_mode import Modes, enter_raw_mode, terminal_size
from harness.host.timer import Timer
from state.types.frames import Colours
from state.types.inputs import Input, Mouse, Report
from tui.terminal.events import events_of
from tui.terminal.painter import Painter

if TYPE_CHECKING:
    from tui.terminal.app import TerminalApp

_ENTER = (
    f"\x1b[?1049h{outer.PLAIN}{outer.KEYS_ON}{outer.REPORTS_ON}\x1b[?1000h\x1b[?1002h\x1b[?1003h"
)
_LEAVE = f"{outer.KEYS_OFF}{outer.REPORTS_OFF}{outer.PLAIN}\x1b[?1049l"
_CLEAR = "\x1b[?7l\x1b[?25l\x1b[0 q\x1b[2J"
_ASK_SIDE_MARGINS = "\x1b[?69$p"
_HAS_SIDE_MARGINS = (b"\x1b[?69;1$y", b"\x1b[?69;2$y")
_ENDING_SIGNALS = (signal.SIGHUP, signal.SIGTERM)
LEAVING_SECONDS = 1.0
MAX_UNSENT_BYTES = 32 << 20  # of copies and bells, on a dead link; frames never queue


class TerminalDriver(Driver):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._owner = cast("TerminalApp", self._app)
        self._modes: Modes | None = None  # the terminal's own, while it is ours
        self._output = -1
        self._hung_up = False
        self._unsent = bytearray()
        self._parser, self._pacer = InputParser(), Pacer()
        self._painter = Painter(0, 0)
        self._has_side_margins = False
        self._colours = Colours()
        self._pointer = (0, 0)
        self._expiry = Timer(lambda: self._take(self._parser.expire()))
        self._retry = Timer(self.present)
        self._colours_heard = Timer(lambda: self._owner.colours_known(self._colours))

    @property
    def can_suspend(self) -> bool:
        return True

    def start_application_mode(self) -> None:
        self._modes = enter_raw_mode()
        try:  # a file of our own, since the shell must not inherit a non-blocking one
            self._output = os.open(os.ttyname(1), os.O_WRONLY | os.O_NOCTTY | os.O_NONBLOCK)
        except OSError:
            self._output = os.dup(1)
        self._parser, self._pacer = InputParser(), Pacer()
        self._loop.add_reader(0, self._read)
        self._loop.add_signal_handler(signal.SIGWINCH, self._resized)
        self._loop.add_signal_handler(signal.SIGCONT, self._continued)
        for number in _ENDING_SIGNALS:
            self._loop.add_signal_handler(number, self._app.exit)
        self.write(_ENTER + outer.ASK_COLOURS + _ASK_SIDE_MARGINS)
        self._resized()

    def disable_input(self) -> None:
        self._loop.remove_reader(0)
        self._expiry.cancel()

    def stop_application_mode(self) -> None:
        if self._modes is None:
            return
        self.disable_input()
        self._retry.cancel()
        for number in (signal.SIGWINCH, signal.SIGCONT, *_ENDING_SIGNALS):
            self._loop.remove_signal_handler(number)
        self._loop.remove_writer(self._output)
        self._unsent += _LEAVE.encode()
        with suppress(OSError, termios.error):
            self._drain()
            termios.tcsetattr(0, termios.TCSANOW, self._modes)
        os.close(self._output)
        self._modes, self._output = None, -1
        self._unsent.clear()

    # Output

    def write(self, data: str) -> None:
        if self._modes is None or not data or len(self._unsent) > MAX_UNSENT_BYTES:
            return
        waiting = bool(self._unsent)
        self._unsent += self._pacer.stamp(data.encode(errors="replace"))
        if not waiting and not self._send():
            self._loop.add_writer(self._output, self._send_more)

    def present(self) -> None:
        """Bring the terminal up to date once the link has room. What it missed is never sent."""
        if self._modes is None or self._unsent:
            return
        if delay := self._pacer.delay:
            self._retry.within(delay)
            return
        self._retry.cancel()
        self._painter.has_side_margins = self._has_side_margins
        self.write(self._painter.paint(*self._owner.canvas.take_changes(), self._owner.cursor))

    def _send(self) -> bool:
        try:
            del self._unsent[: os.write(self._output, self._unsent)]
        except BlockingIOError:
            pass
        except OSError:
            self._unsent.clear()
            self._hang_up()
        return not self._unsent

    def _send_more(self) -> None:
        if self._send():
            self._loop.remove_writer(self._output)
            self.present()

    def _drain(self) -> None:
        """Finish writing, and take in the answers that would otherwise be typed into the shell."""
        deadline = time.monotonic() + LEAVING_SECONDS
        while (self._unsent or self._pacer.awaits_answers) and time.monotonic() < deadline:
            readable, writable, _ = select.select([0], [self._output] * bool(self._unsent), [], 0.1)
            if writable:
                with suppress(BlockingIOError):
                    del self._unsent[: os.write(self._output, self._unsent)]
            if readable:
                if not (data := os.read(0, 1 << 16)):
                    return
                for each in self._parser.feed(data):
                    if isinstance(each, Report):
                        self._pacer.hear(each.data)

    def _resized(self) -> None:
        width, height = terminal_size()
        self._painter = Painter(width, height)
        self._owner.canvas.resize(width, height)
        self.write(_CLEAR)
        self._app.post_message(events.Resize(Size(width, height), Size(width, height)))
        self._retry.within(0.05)  # Textual draws nothing if the size is the same

    def _continued(self) -> None:
        """While we were stopped, a shell may have had the terminal."""
        enter_raw_mode()
        self.write(outer.KEYS_OFF + _ENTER)
        self._resized()

    # Input

    def _read(self) -> None:
        try:
            data = os.read(0, 1 << 16)
        except BlockingIOError:
            return
        except OSError:
            data = b""
        if not data:
            self._hang_up()
            return
        self._expiry.cancel()
        self._take(self._parser.feed(data))
        if patience := self._parser.patience:
            self._expiry.within(patience)

    def _hang_up(self) -> None:
        if not self._hung_up:  # the app writes as it exits
            self._hung_up = True
            self.disable_input()
            self._loop.call_soon(self._app.exit)

    def send_message(self, message: Any) -> None:
        self._app.post_message(message)

    def _take(self, given: list[Input | Report]) -> None:
        for each in given:
            if isinstance(each, Report):
                self._hear(each.data)
                continue
            for event in events_of(each, self._pointer):
                self.process_message(event)
            if isinstance(each, Mouse):
                self._pointer = (each.x, each.y)
            self._owner.link.note(each)

    def _hear(self, report: bytes) -> None:
        if self._pacer.hear(report):
            self.present()
        elif colours := outer.with_reported_colour(self._colours, report):
            self._colours = colours
            self._colours_heard.within(0)
        elif outer.is_theme_switch(report):
            self.write(outer.ASK_COLOURS)
        elif report in _HAS_SIDE_MARGINS:
            self._has_side_margins = True
