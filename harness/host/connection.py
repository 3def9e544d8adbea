"""The host's end of one client's connection. It never waits for the client."""

import asyncio
import logging
from collections.abc import Coroutine
from functools import singledispatchmethod
from typing import Any, cast

from msgspec import DecodeError, Raw, msgpack

from harness.host import protocol as ask
from harness.host.attachment import Attachment
from harness.host.deck import Client, Deck
from harness.host.framing import ATTACH, Unpacker
from harness.host.grid import Bookmark
from harness.host.protocol import Call, Event, Hello, PaneChanged, PaneClosed, Reply, Request
from harness.host.watch import FrameFeed
from harness.host.wire import any_of, hello, pack
from state.errors import WipdeckError
from state.types.frames import Page
from state.types.inputs import shows_presence
from state.types.panes import Pane, Screen

HISTORY_PAGE_ROWS = 200
MAX_UNSENT_BYTES = 128 << 20

_CALL = msgpack.Decoder(Call)
_REQUEST = any_of(*Request.__subclasses__())
_running: set[asyncio.Task[Any]] = set()


class Connection(asyncio.Protocol):
    def __init__(self, deck: Deck) -> None:
        self._deck = deck
        self._client = Client(self._tell)
        self._unpacker = Unpacker()
        self._greeted = False
        self._feeds: dict[str, FrameFeed] = {}
        self._bookmarks: dict[str, Bookmark] = {}
        self._last_words: set[str] = set()  # the projects to announce when it has gone
        # While the client reads nothing, only the newest event of each kind is kept for it.
        self._withheld: dict[object, Event] | None = None

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self._deck.join(self._client)

    def connection_lost(self, exc: Exception | None) -> None:
        for pane in [*self._feeds, *self._bookmarks]:
            self._forget(pane)
        self._deck.leave(self._client)
        for project in self._last_words:
            self._deck.tell(ask.RecordsChanged(project))

    def pause_writing(self) -> None:
        self._withheld = {}

    def resume_writing(self) -> None:
        withheld, self._withheld = self._withheld or {}, None
        for event in withheld.values():
            self._tell(event)

    def data_received(self, data: bytes) -> None:
        try:
            for body in self._unpacker.feed(data):
                if self._greeted:
                    self._serve(_CALL.decode(body))
                elif body.startswith(ATTACH):
                    self._hand_over(bytes(body[len(ATTACH) :]))
                    return
                elif not self._greet(msgpack.decode(body, type=Hello)):
                    return
        except (ValueError, RecursionError, OSError, WipdeckError):
            self._transport.abort()

    def _hand_over(self, request: bytes) -> None:
        self._transport.set_protocol(Attachment(self._deck, self._transport, request))
        self._deck.leave(self._client)

    def _greet(self, greeting: Hello) -> bool:
        self._client.session = greeting.session
        self._transport.write(hello())
        self._greeted = greeting.version == ask.VERSION
        if not self._greeted:
            self._transport.close()
        return self._greeted

    def _tell(self, event: Event) -> None:
        if isinstance(event, PaneClosed):
            self._forget(event.pane)
        if self._withheld is None or isinstance(event, ask.Drawn):
            self._send(event)
            return
        about: object = ask.Copied if isinstance(event, ask.Copied) else event
        if isinstance(event, PaneChanged):
            about = event.pane.id
        self._withheld.pop(about, None)
        self._withheld[about] = event

    def _send(self, message: Event | Reply) -> None:
        if self._transport.get_write_buffer_size() > MAX_UNSENT_BYTES:
            self._transport.abort()
        if not self._transport.is_closing():
            self._transport.write(pack(message))

    def _serve(self, call: Call) -> None:
        try:
            result = self._answer(_REQUEST.decode(call.request))
        except Exception as error:
            self._fail(call.number, error)
            return
        if asyncio.iscoroutine(result):
            _running.add(task := asyncio.create_task(self._finish(call.number, result)))
            task.add_done_callback(_running.discard)
        else:
            self._succeed(call.number, result)

    async def _finish(self, number: int, work: Coroutine[Any, Any, object]) -> None:
        try:
            self._succeed(number, await work)
        except Exception as error:
            self._fail(number, error)

    def _succeed(self, number: int, result: object) -> None:
        if number:
            self._send(Reply(number, Raw(msgpack.encode(result))))

    def _fail(self, number: int, error: Exception) -> None:
        message = str(error)
        if isinstance(error, DecodeError | UnicodeDecodeError):
            message = f"the pane host cannot read this request: {error}"
        elif not isinstance(error, WipdeckError):
            logging.error("a request failed", exc_info=error)
            message = f"the pane host could not do that: {error}"
        if number:
            self._send(Reply(number, error=message))

    def _forget(self, pane: str) -> None:
        if feed := self._feeds.pop(pane, None):
            feed.close()
        if bookmark := self._bookmarks.pop(pane, None):
            bookmark.take()

    @singledispatchmethod
    def _answer(self, request: object) -> object:
        raise WipdeckError("the pane host does not know this request")

    @_answer.register
    def _spawn(self, request: ask.Spawn) -> Pane:
        return self._deck.spawn(request).info

    @_answer.register
    def _list(self, request: ask.ListPanes | ask.Follow) -> list[Pane]:
        self._client.follows |= isinstance(request, ask.Follow)
        return [pane.info for pane in self._deck.panes.values()]

    @_answer.register
    def _read_screen(self, request: ask.ReadScreen) -> Screen:
        return self._deck.pane(request.pane).screen(request.scrollback)

    @_answer.register
    def _write_raw(self, request: ask.WriteRaw) -> None:
        self._deck.pane(request.pane).write_raw(request.data)

    @_answer.register
    async def _type_prompt(self, request: ask.TypePrompt) -> bool:
        return await self._deck.pane(request.pane).type_prompt(request.text, request.if_inputs)

    @_answer.register
    def _release_prompt(self, request: ask.ReleasePrompt) -> bool:
        return self._deck.pane(request.pane).gate.release()

    @_answer.register
    def _rename(self, request: ask.Rename) -> Pane:
        pane = self._deck.pane(request.pane)
        if request.name != pane.info.name:
            self._deck.check_name(pane.project, request.name)
            pane.rename(request.name)
        return pane.info

    @_answer.register
    async def _close(self, request: ask.Close) -> None:
        await self._deck.close(request.pane)

    @_answer.register
    def _announce(self, request: ask.Announce) -> None:
        if request.on_leaving:
            self._last_words.add(request.project)
        else:
            self._deck.tell(ask.RecordsChanged(request.project))

    @_answer.register
    def _notify_on_draw(self, request: ask.NotifyOnDraw) -> None:
        self._deck.pane(request.pane).announce_draw_after(request.revision)

    @_answer.register
    def _introduce(self, request: ask.Introduce) -> None:
        client = self._client
        client.colours = request.colours or client.colours
        client.ssh_agent = request.ssh_agent or client.ssh_agent
        self._deck.touch(client)
        self._deck.adopt(client)

    @_answer.register
    def _watch(self, request: ask.Watch) -> None:
        pane = self._deck.pane(request.pane)
        self._forget(pane.id)
        self._deck.offer_size(self._client, pane, request.cols, request.rows)
        self._feeds[pane.id] = FrameFeed(pane, self._tell)

    @_answer.register
    def _unwatch(self, request: ask.Unwatch) -> None:
        self._forget(request.pane)

    @_answer.register
    def _next_frame(self, request: ask.NextFrame) -> None:
        if feed := self._feeds.get(request.pane):
            feed.taken()

    @_answer.register
    def _type(self, request: ask.Type) -> None:
        event = request.event
        if shows_presence(event):
            self._deck.touch(self._client)
        self._deck.pane(request.pane).type(event)

    @_answer.register
    def _touch(self, request: ask.Touch) -> None:
        self._deck.touch(self._client)

    @_answer.register
    def _read_history(self, request: ask.ReadHistory) -> Page:
        pane = self._deck.pane(request.pane)
        bookmark = self._bookmarks.pop(pane.id, None)
        end = bookmark.take() if bookmark else 0
        start = max(0, end - HISTORY_PAGE_ROWS)
        if not request.older:
            start = pane.emulator.history_rows
            end = start + pane.size[1]
        if start:
            self._bookmarks[pane.id] = Bookmark(pane.emulator, start)
        return pane.grid().page(start, end)
