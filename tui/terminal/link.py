"""The app's connection to the pane host. Nothing here waits for it."""

import asyncio
import os
from collections.abc import Callable
from itertools import count
from typing import Any, Protocol, cast

from msgspec import Struct

from harness.host import protocol as ask
from harness.host.client import HostDown, pack_call
from harness.host.framing import Unpacker
from harness.host.protocol import Event, Reply, Request, Result
from harness.host.timer import Timer
from harness.host.wire import host_decoder, result_of
from state.types.frames import Colours, Frame
from state.types.inputs import Input, shows_presence
from state.types.panes import Pane


class HostLost(Struct, frozen=True):
    """The host has gone, and every pane with it."""


class Watcher(Protocol):
    @property
    def room(self) -> tuple[int, int]: ...

    def draw(self, frame: Frame) -> None: ...


class Link(asyncio.Protocol):
    def __init__(self, on_signal: Callable[[ask.Rang | ask.Copied], object]) -> None:
        self.panes: dict[str, Pane] = {}
        self.has_user = True  # set again by each input that shows one
        self._on_signal = on_signal
        self._on_event: Callable[[Event | HostLost], object] = lambda _: None
        self._transport: asyncio.Transport | None = None
        self._unpacker, self._decoder = Unpacker(), host_decoder()
        self._numbers = count(1)
        self._waiting: dict[int, Callable[[Reply], object]] = {}
        self._watchers: dict[str, Watcher] = {}
        self._colours: Colours | None = None
        self._typed_ahead: list[ask.Type] | None = []  # until the first connection
        self._touch = Timer(lambda: self.post(ask.Touch()))

    async def open(self, on_event: Callable[[Event | HostLost], object]) -> None:
        """Connect, starting the host if there is none, and follow its panes."""
        from flows.hosting import connect

        self._on_event, self._unpacker = on_event, Unpacker()
        host = await asyncio.to_thread(connect)
        await asyncio.get_running_loop().create_unix_connection(lambda: self, sock=host.socket)
        await self.call(ask.Follow(), self._followed)

    def close(self) -> None:
        self._on_event = lambda _: None
        if self._transport:
            self._transport.close()

    def post(self, request: Request[None]) -> None:
        """Send without waiting for an answer, or hearing of a failure."""
        if self._transport and not self._transport.is_closing():
            self._transport.write(pack_call(0, request))
        elif self._typed_ahead is not None and isinstance(request, ask.Type):
            self._typed_ahead.append(request)

    async def call(
        self, request: Request[Result], at_once: Callable[[Result], object] | None = None
    ) -> Result:
        """`at_once` gets the result before any event that follows it is handled."""
        if not self._transport:
            raise HostDown
        number, answer = next(self._numbers), asyncio.get_running_loop().create_future()

        def replied(reply: Reply) -> None:
            if at_once and not reply.error:
                at_once(result_of(request, reply))
            if not answer.done():
                answer.set_result(reply)

        self._waiting[number] = replied
        self._transport.write(pack_call(number, request))
        return result_of(request, await answer)

    def introduce(self, colours: Colours | None) -> None:
        self._colours = colours
        self.post(ask.Introduce(colours, os.environ.get("SSH_AUTH_SOCK")))

    def note(self, given: Input) -> None:
        """Tell the host that the user is here, if this input shows it."""
        if shows_presence(given):
            self.has_user = True
            self._touch.within(0.01)  # after the key's echo, and once for a burst

    def watch(self, pane: str, watcher: Watcher) -> None:
        """The watcher gets the pane's frames, whenever the pane is running."""
        self._watchers[pane] = watcher
        if pane in self.panes:
            self.post(ask.Watch(pane, *watcher.room))

    def unwatch(self, pane: str, watcher: Watcher) -> None:
        if self._watchers.get(pane) is watcher:
            del self._watchers[pane]
            self.post(ask.Unwatch(pane))

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self.introduce(self._colours)
        typed_ahead, self._typed_ahead = self._typed_ahead or [], None
        for request in typed_ahead:
            self.post(request)

    def connection_lost(self, exc: Exception | None) -> None:
        self._transport, self.panes = None, {}
        while self._waiting:
            number, replied = self._waiting.popitem()
            replied(Reply(number, error="the pane host has ended"))
        self._on_event(HostLost())

    def data_received(self, data: bytes) -> None:
        for body in self._unpacker.feed(data):
            try:
                self._receive(self._decoder.decode(body))
            except Exception as error:  # asyncio would drop the connection
                context = {"message": "a pane event failed", "exception": error}
                asyncio.get_running_loop().call_exception_handler(context)

    def _receive(self, message: Any) -> None:
        match message:
            case ask.Drawn(pane, frame):
                if watcher := self._watchers.get(pane):
                    watcher.draw(frame)
                    self.post(ask.NextFrame(pane))
            case Reply(number):
                self._waiting.pop(number)(message)
            case ask.Rang() | ask.Copied():
                self._on_signal(message)
            case ask.PaneChanged(pane):
                self._remember(pane)
                self._on_event(message)
            case ask.PaneClosed(id):
                self.panes.pop(id, None)
                self._on_event(message)
            case ask.RecordsChanged():
                self._on_event(message)

    def _followed(self, panes: list[Pane]) -> None:
        for pane in panes:
            self._remember(pane)

    def _remember(self, pane: Pane) -> None:
        is_new = pane.id not in self.panes
        self.panes[pane.id] = pane
        if is_new and (watcher := self._watchers.get(pane.id)):
            self.watch(pane.id, watcher)
