"""How slow work, deep inside an action, shows its progress and learns that it should stop."""

import threading
from collections.abc import Callable
from contextvars import ContextVar
from typing import TypeVar

Value = TypeVar("Value")


class Effort:
    """Work that reports a line has also agreed to watch `stop`."""

    def __init__(self, report: Callable[[str], object] = lambda _: None) -> None:
        self.report = report
        self.stop = threading.Event()

    def run(self, work: Callable[[], Value]) -> Value:
        token = _CURRENT.set(self)
        try:
            return work()
        finally:
            _CURRENT.reset(token)


_CURRENT: ContextVar[Effort] = ContextVar("effort")


def current_effort() -> Effort:
    return _CURRENT.get(None) or Effort()
