"""Results that are slow to work out, kept from one command to the next."""

from collections.abc import Callable
from contextlib import suppress
from typing import Generic, Self, TypeVar

from msgspec import MsgspecError, msgpack

from state.files import write_atomic
from state.paths import cache_dir

Value = TypeVar("Value")


class Cached(Generic[Value]):
    """Only what a `with` block asks for is kept. A cache that cannot be used is done without."""

    def __init__(self, name: str, shape: type[Value]) -> None:
        self._name = name
        self._old: dict[bytes, Value] = {}
        self._new: dict[bytes, Value] = {}
        with suppress(OSError, MsgspecError):
            raw = (cache_dir("results") / name).read_bytes()
            self._old = msgpack.decode(raw, type=dict[bytes, shape])  # type: ignore[valid-type]

    def get(self, stamp: object, work: Callable[[], Value]) -> Value:
        """`stamp` must change whenever the result would."""
        key = msgpack.encode(stamp)
        self._new[key] = self._old[key] if key in self._old else work()
        return self._new[key]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        if not failure and self._new.keys() != self._old.keys():
            with suppress(OSError):
                write_atomic(cache_dir("results") / self._name, msgpack.encode(self._new))
