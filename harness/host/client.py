"""The blocking client of the host, for commands, the keeper and worker threads."""

import os
import socket
import time
from collections import deque
from typing import Self

from msgspec import Raw, msgpack

from harness.host.address import LOG, dial, host_folder
from harness.host.framing import Unpacker
from harness.host.protocol import VERSION, Call, Event, Follow, Hello, Reply, Request, Result
from harness.host.wire import hello, host_decoder, pack, result_of
from harness.process import python_module
from state.errors import WipdeckError
from state.paths import state_dir
from state.types.panes import Pane

PATIENCE = 30.0  # seconds for the host to start, or to answer


class HostDown(WipdeckError):
    """No host runs, or it has just gone."""

    def __init__(self, message: str = "no pane is running; start one with `wipdeck`") -> None:
        super().__init__(message)


class WrongVersion(WipdeckError):
    """The host speaks another protocol. Its panes are untouched."""


class Host:
    """One connection. Not for several threads at once."""

    def __init__(self, connection: socket.socket) -> None:
        self.socket = connection
        self._unpacker = Unpacker()
        self._decoder = host_decoder()
        self._unread: deque[bytearray] = deque()
        self._events: deque[Event] = deque()
        self._calls = 0
        self._send(hello())
        greeting = msgpack.decode(self._answer(), type=Hello)
        _check_version(greeting)
        self.pid = greeting.pid

    @classmethod
    def connect(cls, companion: list[str] | None = None) -> Self:
        """Reach the host. With `companion`, start one that runs it if there is none."""
        deadline = time.monotonic() + PATIENCE
        while True:
            connection = socket.socket(socket.AF_UNIX)
            try:
                _dial(connection)
                return cls(connection)
            except HostDown:
                connection.close()
                if companion is None:
                    raise
            except BaseException:
                connection.close()
                raise
            if time.monotonic() > deadline or not _start(companion):
                raise WipdeckError(f"the pane host did not start; see {host_folder()}/{LOG}")

    def call(self, request: Request[Result]) -> Result:
        self._calls += 1
        self._send(pack_call(self._calls, request))
        while True:
            message = self._decoder.decode(self._answer())
            if not isinstance(message, Reply):
                self._events.append(message)
            elif message.number == self._calls:
                return result_of(request, message)

    def post(self, request: Request[None]) -> None:
        """Send without waiting for an answer, or hearing of a failure."""
        self._send(pack_call(0, request))

    def follow(self) -> list[Pane]:
        """The panes as they are now; `next_event` gives each change from here on."""
        return self.call(Follow())

    def next_event(self, timeout: float | None = None) -> Event | None:
        """The next event, or None after `timeout` seconds. Raises HostDown if the host ends."""
        while not self._events:
            if (body := self._receive(timeout)) is None:
                return None
            if isinstance(message := self._decoder.decode(body), Event):
                return message
        return self._events.popleft()

    def close(self) -> None:
        self.socket.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _send(self, data: bytes) -> None:
        self.socket.settimeout(PATIENCE)
        try:
            self.socket.sendall(data)
        except ConnectionError:
            raise HostDown from None

    def _answer(self) -> bytearray:
        if (body := self._receive(PATIENCE)) is None:
            raise WipdeckError(f"the pane host does not answer; see {host_folder()}/{LOG}")
        return body

    def _receive(self, timeout: float | None) -> bytearray | None:
        while not self._unread:
            self.socket.settimeout(timeout if timeout is None else max(timeout, 0))
            try:
                data = self.socket.recv(1 << 17)
            except (TimeoutError, BlockingIOError):
                return None
            except ConnectionError:
                data = b""
            if not data:
                raise HostDown
            self._unread += self._unpacker.feed(data)
        return self._unread.popleft()


def pack_call(number: int, request: Request[Result]) -> bytes:
    try:
        return pack(Call(number, Raw(msgpack.encode(request))))
    except UnicodeEncodeError:
        raise WipdeckError("a path, argument or environment variable is not UTF-8") from None


def _dial(connection: socket.socket) -> None:
    try:
        dial(connection)
    except (FileNotFoundError, ConnectionError):
        raise HostDown from None


def _start(companion: list[str]) -> bool:
    """Returns once a socket listens, or another host is seen to hold the lock."""
    import subprocess

    state_dir()  # made private
    os.makedirs(host_folder(), 0o700, exist_ok=True)
    with open(f"{host_folder()}/{LOG}", "ab") as log:
        return not subprocess.call(
            python_module("harness.host", *companion),
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )


def _check_version(host: Hello) -> None:
    if host.version > VERSION:
        raise WrongVersion(
            "this wipdeck is older than the running pane host; upgrade it or start the newer one."
            " Your panes keep running"
        )
    if host.version < VERSION:
        raise WrongVersion(
            "the running pane host is older than this wipdeck. Your panes keep running; when they"
            f" may end, run `kill {host.pid}` and then `wipdeck pane restore`"
        )
