"""The host's end of `attach`: one pane's output, passed on as fast as the terminal takes it."""

import asyncio
import base64
import os
import time
from collections import deque
from pathlib import Path

from harness.host import outer
from harness.host.deck import Client, Deck
from harness.host.framing import END, KEYS, OUTPUT, PREFIXES, RESTORE, SIZE, Unpacker, framed
from harness.host.input_parser import InputParser
from harness.host.key_names import DEFAULT_PREFIX, key_label, key_name, key_names
from harness.host.output_filter import OutputFilter
from harness.host.pacer import Pacer
from harness.host.pane import LivePane
from harness.host.protocol import Copied, Event, PaneChanged, PaneClosed
from harness.host.repaint import mirror, repaint
from harness.host.timer import Timer
from state.errors import WipdeckError
from state.project import find_project
from state.types.frames import Colours
from state.types.inputs import Focus, Input, Key, Mouse, Report, Text, shows_presence

HISTORY_ROWS = 200  # put into the terminal's scrollback at the start
# Output that is further behind than both limits, or than the last alone, gives way to a repaint.
STALE_SECONDS, STALE_BYTES, MAX_BACKLOG_BYTES = 0.25, 8 << 10, 1 << 20
# So does output that has run this far ahead of this rate: passing it on would slow the program.
FLOOD_SECONDS, FLOOD_BYTES_PER_SECOND = 1.0, 1 << 20
REPAINT_SECONDS = 0.05
LEAVING_SECONDS = 1.0
LEAVE_KEYS = (Text("q"), Text("d"))

_TO_ALTERNATE = f"\x1b[?1049h{outer.KEYS_ON}"  # each screen has its own keyboard modes
_FROM_ALTERNATE = "\x1b[<u\x1b[?1049l"


class Attachment(asyncio.Protocol):
    def __init__(self, deck: Deck, transport: asyncio.Transport, request: bytes) -> None:
        name, folder, cols, rows, agent = os.fsdecode(request).split("\0")
        self._pane, self._size = _find(deck, name, folder), (int(cols), int(rows))
        self._deck, self._transport = deck, transport
        self._client = Client(self._told)
        self._client.follows, self._client.ssh_agent = True, agent or None
        self._unpacker, self._parser = Unpacker(), InputParser()
        self._filter, self._pacer = OutputFilter(), Pacer()
        self._prefixes = key_names(DEFAULT_PREFIX)
        self._backlog: deque[tuple[float, bytes]] = deque()
        self._backlog_bytes = 0
        self._repainted_at = 0.0
        self._readable_at = 0.0  # when the output so far would have passed at the flood rate
        self._stale = self._armed = self._blocked = self._on_alternate = False
        self._ending: str | None = None
        self._retry = Timer(self._flush)
        self._expiry = Timer(lambda: self._take(self._parser.expire()))
        self._colours_heard = Timer(lambda: deck.adopt(self._client))
        self._last_call = Timer(self._end)
        deck.join(self._client)
        deck.offer_size(self._client, self._pane, *self._size)
        self._pane.viewers.append(self)
        keep_screen = "\r" + "\n" * self._size[1]
        self._write(f"{outer.PLAIN}{keep_screen}{outer.KEYS_ON}{outer.REPORTS_ON}".encode())
        self._repaint(HISTORY_ROWS)
        self._write(f"\x1b[22;0t{outer.ASK_COLOURS}".encode())
        self._told(PaneChanged(self._pane.info))

    def connection_lost(self, exc: Exception | None) -> None:
        for timer in (self._retry, self._expiry, self._colours_heard, self._last_call):
            timer.cancel()
        self._pane.viewers.remove(self)
        self._deck.leave(self._client)

    def pause_writing(self) -> None:
        self._blocked = True

    def resume_writing(self) -> None:
        self._blocked = False
        self._flush()

    # Output

    def printed(self, data: bytes) -> None:
        passable = not (self._floods(data) or self._stale) and self._size == self._pane.size
        passed = self._filter.feed(data) if passable else None
        if passed is None or self._is_behind():
            self.disturbed()
        elif passed:
            is_clear = not (self._backlog or self._blocked or self._pacer.delay)
            (self._write if is_clear else self._queue)(passed)

    def disturbed(self) -> None:
        self._backlog.clear()
        self._backlog_bytes = 0
        if not self._stale:
            self._stale = True
            self._retry.within(0)

    def _floods(self, data: bytes) -> bool:
        now = time.monotonic()
        due = max(now, self._readable_at) + len(data) / FLOOD_BYTES_PER_SECOND
        self._readable_at = min(due, now + FLOOD_SECONDS + REPAINT_SECONDS)
        return due > now + FLOOD_SECONDS

    def _is_behind(self) -> bool:
        if self._backlog_bytes <= STALE_BYTES:
            return False
        age = time.monotonic() - self._backlog[0][0]
        return age > STALE_SECONDS or self._backlog_bytes > MAX_BACKLOG_BYTES

    def _queue(self, data: bytes) -> None:
        self._backlog.append((time.monotonic(), data))
        self._backlog_bytes += len(data)
        self._flush()

    def _flush(self) -> None:
        while (self._stale or self._backlog) and not (self._blocked or self._armed):
            too_soon = self._repainted_at + REPAINT_SECONDS - time.monotonic()
            if (delay := max(self._pacer.delay, too_soon * self._stale)) > 0:
                self._retry.within(delay)
                return
            if self._stale:
                self._repaint()
            else:
                data = self._backlog.popleft()[1]
                self._backlog_bytes -= len(data)
                self._write(data)
        idle = not (self._stale or self._backlog or self._pacer.awaits_answers)
        if self._ending is not None and idle:
            self._end()

    def _repaint(self, history_rows: int = 0) -> None:
        pane, was_alternate = self._pane, self._on_alternate
        self._on_alternate = pane.emulator.on_alternate_screen
        switch = _TO_ALTERNATE if self._on_alternate else _FROM_ALTERNATE
        fits = self._size == pane.size
        picture = repaint(pane, history_rows) if fits else mirror(pane, self._size)
        restore = _FROM_ALTERNATE * self._on_alternate + outer.KEYS_OFF + outer.REPORTS_OFF
        restore += f"{outer.PLAIN}\x1b[23;0t" + "\x1b[999B\r\n" * (not self._on_alternate)
        self._send(RESTORE + restore.encode())
        self._write(switch.encode() * (was_alternate != self._on_alternate) + picture)
        self._filter = OutputFilter()
        self._filter.feed(pane.emulator.unfinished())
        self._stale, self._repainted_at = False, time.monotonic()

    def _write(self, data: bytes) -> None:
        self._send(OUTPUT + self._pacer.stamp(data))

    def _send(self, body: bytes) -> None:
        if not self._transport.is_closing():
            self._transport.write(framed(body))

    def _told(self, event: Event) -> None:
        info = self._pane.info
        if isinstance(event, Copied) and not self._blocked:
            self._write(b"\x1b]52;c;%s\x07" % base64.b64encode(event.text.encode()))
        elif event == PaneClosed(info.id):
            self._leave(f"{info.name} was closed")
        elif event == PaneChanged(info) and info.state == "exited":
            self._leave(f"{info.name} has exited with code {info.exit_code}")

    def _leave(self, why: str) -> None:
        """Ends once the terminal has answered, or its answers would be typed into the shell."""
        if self._ending is None:
            self._ending, self._armed = why, False
            self._last_call.within(LEAVING_SECONDS)
            self._retry.within(0)

    def _end(self) -> None:
        self._send(END + (self._ending or "").encode())
        self._transport.close()

    # Input

    def data_received(self, data: bytes) -> None:
        for body in self._unpacker.feed(data):
            kind, rest = body[:1], bytes(body[1:])
            if kind == KEYS:
                self._expiry.cancel()
                self._take(self._parser.feed(rest))
                if patience := self._parser.patience:
                    self._expiry.within(patience)
            elif kind == SIZE:
                cols, rows = map(int, rest.split(b"\0"))
                self._size = (cols, rows)
                self._deck.offer_size(self._client, self._pane, cols, rows)
                self.disturbed()
            elif kind == PREFIXES and rest:
                self._prefixes = rest.decode().split("\0")

    def _take(self, given: list[Input | Report]) -> None:
        for each in given:
            if isinstance(each, Report):
                self._hear(each.data)
            elif self._ending is None:
                self._press(each)

    def _press(self, given: Input) -> None:
        if shows_presence(given):
            self._deck.touch(self._client)
        is_prefix = isinstance(given, Key) and key_name(given) in self._prefixes
        if self._armed and not isinstance(given, Mouse | Focus):
            self._armed = False
            self._retry.within(0)
            if given in LEAVE_KEYS:
                self._leave("")
            elif is_prefix:
                self._pane.type(given)
        elif is_prefix:
            self._arm()
        else:
            self._pane.type(given)

    def _arm(self) -> None:
        self._armed = True
        self.disturbed()  # the hint covers the last row until the next key
        prefix = key_label(self._prefixes[0])
        hint = f" q leave {self._pane.info.name} running   {prefix} send {prefix} "
        self._write(f"{outer.PLAIN}\x1b[?7l\x1b[999H\x1b[K\x1b[7m{hint}\x1b[m".encode())

    def _hear(self, report: bytes) -> None:
        client = self._client
        if self._pacer.hear(report):
            self._flush()
        elif colours := outer.with_reported_colour(client.colours or Colours(), report):
            client.colours = colours
            self._colours_heard.within(0)
        elif outer.is_theme_switch(report):
            self._write(outer.ASK_COLOURS.encode())


def _find(deck: Deck, name: str, folder: str) -> LivePane:
    if name in deck.panes:
        return deck.panes[name]
    wanted = (find_project(Path(folder)).key, name)
    for pane in deck.panes.values():
        if (pane.project, pane.info.name) == wanted:
            return pane
    raise WipdeckError(f"no pane is named {name!r}")
