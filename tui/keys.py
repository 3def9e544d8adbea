"""Where each key goes: to the prefix's commands, to the pane, or to the focused widget."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING

from textual import events
from textual.message_pump import MessagePump
from textual.timer import Timer

if TYPE_CHECKING:
    from tui.app import Shell

PAUSE_SECONDS = 0.6
# How long keys wait for a widget's handler, and for an action, before they go on regardless.
HANDLER_SECONDS, ACTION_SECONDS = 1.0, 5.0

Typed = events.Key | events.Paste


class KeyRouter:
    """Keys take effect strictly in order, so that what is typed ahead lands in the right place.

    Textual alone passes on the next key before the last one's binding has opened its dialog.
    """

    def __init__(self, shell: "Shell", deliver: Callable[[Typed], Awaitable[None]]) -> None:
        self.armed = False
        self._shell = shell
        self._deliver = deliver
        self._queue: deque[Typed] = deque()
        self._worker: asyncio.Task[None] | None = None
        self._pause: Timer | None = None
        self._held: asyncio.Future[None] | None = None

    @property
    def go_to_pane(self) -> bool:
        return self._pane() is not None

    @property
    def busy(self) -> bool:
        return self._worker is not None

    def receive(self, event: Typed) -> None:
        if not (self._worker or self.armed or self._is_prefix(event)) and (take := self._pane()):
            take(event)
            return
        self._queue.append(event)
        self._worker = self._worker or asyncio.create_task(self._work())

    def hold(self) -> Callable[[], object]:
        """Keep later keys back, for a moment at most, until the returned function is called."""
        self._held = held = asyncio.get_running_loop().create_future()
        return lambda: None if held.done() else held.set_result(None)

    def arm(self) -> None:
        self.armed = True
        self._pause = self._shell.set_timer(PAUSE_SECONDS, self._shell.show_choices)
        self._shell.redraw()

    def disarm(self) -> None:
        if self._pause:
            self._pause.stop()
        self.armed, self._pause = False, None
        self._shell.hide_choices()
        self._shell.redraw()

    def _pane(self) -> Callable[[Typed], None] | None:
        return getattr(self._shell.focused, "take", None)

    def _is_prefix(self, event: Typed) -> bool:
        return isinstance(event, events.Key) and event.key in self._shell.keymap.prefixes

    async def _work(self) -> None:
        while self._queue:
            try:
                await self._route(self._queue.popleft())
            except Exception as error:
                self._shell.report(error)
        self._worker = None

    async def _route(self, event: Typed) -> None:
        shell, was_armed = self._shell, self.armed
        if was_armed:
            self.disarm()
        if self._is_prefix(event) and not was_armed:
            self.arm()
        elif was_armed and isinstance(event, events.Key) and not self._is_prefix(event):
            if binding := shell.keymap.prefixed.get(_plain_name(event)):
                shell.clear_toasts()  # they would cover what it opens
                await shell.perform(binding.action)
                await self._settle([])
        elif take := self._pane():
            take(event)
        else:
            path = (shell.focused or shell.screen).ancestors_with_self
            await self._deliver(event)
            await self._settle(list(path))

    async def _settle(self, path: list[MessagePump]) -> None:
        """Wait until a key has bubbled along `path`, and whatever it opened can take the next."""
        shell = self._shell
        for node in path:
            await _caught_up(node, ACTION_SECONDS if node is shell else HANDLER_SECONDS)
        if held := self._held:
            self._held = None
            await asyncio.wait([held], timeout=ACTION_SECONDS)
        for _ in range(2):  # a dialog's answer may open another
            await _caught_up(shell.screen, ACTION_SECONDS)
            await _caught_up(shell, ACTION_SECONDS)


def _plain_name(event: events.Key) -> str:
    """`T` for Shift+T, however the terminal reported it."""
    if event.key.startswith("shift+") and len(event.key) == len("shift+t"):
        return event.key[-1].upper()
    return event.key


async def _caught_up(node: MessagePump, patience: float) -> None:
    reached = asyncio.get_running_loop().create_future()
    if node.call_later(lambda: reached.set_result(None)):
        await asyncio.wait([reached], timeout=patience)
