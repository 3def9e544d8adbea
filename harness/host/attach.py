"""The client's end of `attach`: a relay between this terminal and the host, which does the rest."""

import os
import select
import signal
import socket
import termios
import threading
from collections.abc import Iterable, Iterator
from contextlib import suppress

from harness.host.address import dial
from harness.host.framing import (
    ATTACH,
    END,
    KEYS,
    OUTPUT,
    PREFIXES,
    RESTORE,
    SIZE,
    Unpacker,
    framed,
)
from harness.host.raw_mode import enter_raw_mode, terminal_size
from harness.process import PANE_VARIABLE
from state.errors import WipdeckError

PREFIX_DELAY_SECONDS = 0.1  # less than a person's reaction time
_SIGNALS = (signal.SIGWINCH, signal.SIGHUP, signal.SIGTERM)


def attach(pane: str, prefixes: Iterable[str]) -> str:
    """Show the pane until the user leaves it. Returns why it ended, if not by their wish.

    `pane` is an id, or a name in the project around the working directory. An iterator of
    `prefixes` may be slow, since it is read just after the pane is on screen.
    """
    if not (os.isatty(0) and os.isatty(1)):
        raise WipdeckError("attach needs a terminal; `wipdeck pane read` prints a pane's text")
    if os.environ.get(PANE_VARIABLE):
        raise WipdeckError("this is already a wipdeck pane; attach from a terminal outside it")
    with socket.socket(socket.AF_UNIX) as host:
        fields = (pane, os.getcwd(), *terminal_size(), os.environ.get("SSH_AUTH_SOCK", ""))
        try:
            dial(host)
            host.sendall(framed(ATTACH + _joined(fields)))
            accepted = host.recv(1, socket.MSG_PEEK)
        except OSError:
            accepted = b""
        if not accepted:
            raise WipdeckError(f"{pane} is not running; `wipdeck pane list` shows what is")
        return _Relay(host).run(prefixes)


class _Relay:
    def __init__(self, host: socket.socket) -> None:
        self._host = host
        self._sending = threading.Lock()
        self._unpacker = Unpacker()
        self._restore = b""

    def run(self, prefixes: Iterable[str]) -> str:
        signals, wake = socket.socketpair()
        wake.setblocking(False)
        earlier_wake = signal.set_wakeup_fd(wake.fileno())
        earlier = [signal.signal(number, lambda *_: None) for number in _SIGNALS]
        modes = enter_raw_mode()
        try:
            return self._relay(signals, prefixes)
        except OSError:
            return "the terminal or the pane host has gone"
        finally:
            with suppress(OSError, termios.error):
                _write(self._restore)
                termios.tcsetattr(0, termios.TCSANOW, modes)
            for number, handler in zip(_SIGNALS, earlier, strict=True):
                signal.signal(number, handler)
            signal.set_wakeup_fd(earlier_wake)
            signals.close()
            wake.close()

    def _relay(self, signals: socket.socket, prefixes: Iterable[str]) -> str:
        ending = self._show()
        if isinstance(prefixes, Iterator):
            threading.Timer(PREFIX_DELAY_SECONDS, self._send_prefixes, [prefixes]).start()
        else:
            self._send_prefixes(prefixes)
        while ending is None:
            ready = select.select([0, self._host.fileno(), signals.fileno()], [], [])[0]
            if 0 in ready:
                if not (keys := os.read(0, 1 << 16)):
                    return ""
                self._send(KEYS + keys)
            if signals.fileno() in ready:
                if {signal.SIGHUP, signal.SIGTERM} & set(signals.recv(64)):
                    return ""
                self._send(SIZE + _joined(terminal_size()))
            if self._host.fileno() in ready:
                ending = self._show()
        return ending

    def _show(self) -> str | None:
        if not (data := self._host.recv(1 << 17)):
            return "the pane host has ended"
        for body in self._unpacker.feed(data):
            kind, rest = body[:1], bytes(body[1:])
            if kind == OUTPUT:
                _write(rest)
            elif kind == RESTORE:
                self._restore = rest
            elif kind == END:
                return rest.decode()
        return None

    def _send_prefixes(self, prefixes: Iterable[str]) -> None:
        with suppress(OSError, WipdeckError):  # with a broken config, the default prefix stands
            self._send(PREFIXES + _joined(prefixes))

    def _send(self, body: bytes) -> None:
        with self._sending:
            self._host.sendall(framed(body))


def _joined(fields: Iterable[object]) -> bytes:
    return os.fsencode("\0".join(map(str, fields)))


def _write(data: bytes) -> None:
    while data:
        data = data[os.write(1, data) :]
