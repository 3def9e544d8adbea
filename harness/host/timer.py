import asyncio
from collections.abc import Callable


class Timer:
    """Calls back once, at the earliest time that was asked for since it last did."""

    def __init__(self, callback: Callable[[], object]) -> None:
        self._callback = callback
        self._handle: asyncio.TimerHandle | None = None

    def within(self, seconds: float) -> None:
        loop = asyncio.get_running_loop()
        when = loop.time() + seconds
        if self._handle is None or when < self._handle.when():
            self.cancel()
            self._handle = loop.call_at(when, self._fire)

    def cancel(self) -> None:
        if self._handle:
            self._handle.cancel()
            self._handle = None

    def _fire(self) -> None:
        self._handle = None
        self._callback()
