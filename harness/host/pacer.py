"""Keeping output from piling up on the way to a terminal.

Buffers in the kernel and in SSH take seconds of output without a sign, and an echo would queue
behind all of it. So we ask the terminal for its cursor's place now and then: the answer shows that
everything before the question has arrived.
"""

import re
import time
from collections import deque
from collections.abc import Callable

QUESTION = b"\x1b[6n"
ANSWER = re.compile(rb"\x1b\[\d+;\d+R")
ASK_EVERY_BYTES = 768
LEAST_WINDOW, MOST_WINDOW = 1024, 1 << 20
QUEUE_SECONDS = 0.025  # a round trip this much longer than the best one has stood in a queue
FIRST_ANSWER_SECONDS, LOST_ANSWER_SECONDS = 2.0, 10.0


class Pacer:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._asked: deque[tuple[float, int]] = deque()  # when, and after how many bytes
        self._unasked = ASK_EVERY_BYTES  # so that the first write measures the link
        self._in_flight = 0
        self._window = 16 * LEAST_WINDOW  # room for the first screen, before any answer
        self._best_trip: float | None = None
        self._mute = False

    @property
    def awaits_answers(self) -> bool:
        return bool(self._asked)

    @property
    def delay(self) -> float:
        """0 if more may be sent; else the longest to wait for an answer before looking again."""
        if not self._asked:
            return 0.0
        age = self._clock() - self._asked[0][0]
        patience = FIRST_ANSWER_SECONDS if self._best_trip is None else LOST_ANSWER_SECONDS
        if age >= patience:
            self._asked.clear()
            self._in_flight, self._mute = 0, self._best_trip is None
            return 0.0
        queued = self._best_trip is not None and age > self._best_trip + QUEUE_SECONDS
        return patience - age if queued or self._in_flight >= self._window else 0.0

    def stamp(self, data: bytes) -> bytes:
        """`data`, which must end between sequences, with a question after it if one is due."""
        self._unasked += len(data)
        if self._mute or self._unasked < ASK_EVERY_BYTES:
            return data
        self._asked.append((self._clock(), self._unasked))
        self._in_flight += self._unasked
        self._unasked = 0
        return data + QUESTION

    def hear(self, report: bytes) -> bool:
        """Whether the report was an answer."""
        if not ANSWER.fullmatch(report):
            return False
        self._mute = False
        if self._asked:
            asked_at, count = self._asked.popleft()
            trip = self._clock() - asked_at
            self._best_trip = best = min(trip, self._best_trip or trip)
            if trip > best + QUEUE_SECONDS:
                self._window = max(LEAST_WINDOW, self._window // 2)
            elif self._in_flight * 2 >= self._window:
                self._window = min(MOST_WINDOW, self._window + count)
            self._in_flight -= count
        return True
