"""A program on its own PTY, read and written without ever blocking."""

import asyncio
import fcntl
import os
import subprocess
import termios
from collections.abc import Callable

from harness.host.timer import Timer
from state.errors import WipdeckError

_IUTF8 = 0x4000  # the same on Linux and macOS; termios names it from Python 3.13
_READ_BYTES = 1 << 16
# A PTY gives at most 4 kB a read, and 1 kB on macOS. After that much, more is likely to wait.
_FULL_READ_BYTES, _READS_A_TURN = 1000, 12


class Program:
    def __init__(
        self,
        command: list[str],
        directory: str,
        env: dict[str, str],
        size: tuple[int, int],
        on_output: Callable[[bytes], None],
    ) -> None:
        self._on_output = on_output
        self._loop = asyncio.get_running_loop()
        self._unsent = bytearray()
        self._fd, inner = os.openpty()
        try:
            self.resize(*size)
            modes = termios.tcgetattr(inner)
            modes[0] |= _IUTF8
            termios.tcsetattr(inner, termios.TCSANOW, modes)
            self.process = _start(command, directory, env, inner)
        except BaseException:
            os.close(self._fd)
            raise
        finally:
            os.close(inner)
        os.set_blocking(self._fd, False)
        self._resume = Timer(lambda: self._loop.add_reader(self._fd, self._read))
        self._loop.add_reader(self._fd, self._read)

    @property
    def backlog(self) -> int:
        """Bytes that the program has yet to take."""
        return len(self._unsent)

    @property
    def directory(self) -> str | None:
        """Known on Linux, for as long as it runs."""
        try:
            found = os.readlink(f"/proc/{self.process.pid}/cwd")
        except OSError:
            return None
        return found if found.isprintable() else None  # the protocol carries only UTF-8

    def write(self, data: bytes) -> None:
        if self._fd < 0 or not data:
            return
        waiting = bool(self._unsent)
        self._unsent += data
        if not waiting and not self._send():
            self._loop.add_writer(self._fd, self._send_more)

    def rest(self, seconds: float) -> None:
        """Read none of its output for a moment."""
        self._loop.remove_reader(self._fd)
        self._resume.within(seconds)

    def resize(self, cols: int, rows: int) -> None:
        if self._fd >= 0:
            termios.tcsetwinsize(self._fd, (rows, cols))

    def hang_up(self) -> None:
        """Take in the last of the output, and close the PTY."""
        if self._fd < 0:
            return
        for _ in range(64):  # a helper that it left behind may write for ever
            if not self._read():
                break
        self._resume.cancel()
        self._loop.remove_reader(self._fd)
        self._loop.remove_writer(self._fd)
        os.close(self._fd)
        self._fd = -1
        self._unsent.clear()

    def _read(self) -> bool:
        """A bounded amount a turn of the loop, so that a flood cannot delay other panes."""
        parts = [self._read_once()]
        while len(parts[-1]) >= _FULL_READ_BYTES and len(parts) < _READS_A_TURN:
            parts.append(self._read_once())
        if parts[0]:
            self._on_output(b"".join(parts))
        return bool(parts[0])

    def _read_once(self) -> bytes:
        try:
            data = os.read(self._fd, _READ_BYTES)
        except BlockingIOError:
            return b""
        except OSError:
            data = b""
        if not data:
            self._loop.remove_reader(self._fd)
        return data

    def _send(self) -> bool:
        try:
            del self._unsent[: os.write(self._fd, self._unsent[:_READ_BYTES])]
        except BlockingIOError:
            pass
        except OSError:
            self._unsent.clear()
        return not self._unsent

    def _send_more(self) -> None:
        if self._send():
            self._loop.remove_writer(self._fd)


def _start(
    command: list[str], directory: str, env: dict[str, str], terminal: int
) -> subprocess.Popen[bytes]:
    if not command:
        raise WipdeckError("a pane needs a command to run")
    if not os.path.isdir(directory):
        raise WipdeckError(f"cannot start {command[0]}: there is no folder {directory}")
    try:
        return subprocess.Popen(
            command,
            cwd=directory,
            env=env,
            stdin=terminal,
            stdout=terminal,
            stderr=terminal,
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        )
    except FileNotFoundError:
        raise WipdeckError(f"cannot start {command[0]}: not found; check PATH") from None
    except (OSError, ValueError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise WipdeckError(f"cannot start {command[0]}: {cause}") from None
