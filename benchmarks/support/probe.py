"""A terminal program in a PTY, timed by its raw output: no emulator's cost is counted."""

import fcntl
import os
import random
import re
import select
import struct
import subprocess
import termios
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import median
from typing import Self

from tests.support.sandbox import Sandbox

# What a plain terminal answers, so that no program sits out a timeout.
ANSWERS = {
    b"\x1b[c": b"\x1b[?62;22c",
    b"\x1b[>c": b"\x1b[>1;10;0c",
    b"\x1b[5n": b"\x1b[0n",
    b"\x1b[6n": b"\x1b[1;1R",
    b"\x1b[?2026$p": b"\x1b[?2026;2$y",
}
QUERY = re.compile(b"|".join(map(re.escape, ANSWERS)))
OVERLAP = 256  # bytes kept between reads, for a text that arrives in two parts
# Each key is a narrow letter that was never on screen, so a repaint cannot pass for its echo.
_unused_letters = iter([c for c in map(chr, range(0x100, 0x2000)) if c.isalpha() and c.islower()])


class Probe:
    def __init__(
        self,
        sandbox: Sandbox,
        command: Sequence[object],
        *,
        size: tuple[int, int] = (200, 50),
        bytes_per_second: int | None = None,
        env: dict[str, str] | None = None,
    ) -> None:
        self.bytes_read = 0
        self.bytes_per_second = bytes_per_second
        self._recent = b""
        self.fd, inner = os.openpty()
        fcntl.ioctl(self.fd, termios.TIOCSWINSZ, struct.pack("4H", size[1], size[0], 0, 0))
        self.started = time.perf_counter()
        self.process = subprocess.Popen(
            [str(word) for word in command],
            env=sandbox.env | (env or {}),
            cwd=sandbox.project,
            stdin=inner,
            stdout=inner,
            stderr=inner,
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        )
        os.close(inner)

    def send(self, keys: str | bytes) -> None:
        data = keys.encode() if isinstance(keys, str) else keys
        while data:
            data = data[os.write(self.fd, data) :]

    def read(self, seconds: float, until: str | None = None) -> float | None:
        """Take output for that long, or return the moment at which `until` is drawn."""
        deadline = time.perf_counter() + seconds
        while select.select([self.fd], [], [], max(0, deadline - time.perf_counter()))[0]:
            data = os.read(self.fd, 1024 if self.bytes_per_second else 1 << 16)
            if self.bytes_per_second:
                time.sleep(len(data) / self.bytes_per_second)
            arrived = time.perf_counter()
            old, window = len(self._recent), self._recent + data
            self.bytes_read += len(data)
            self._recent = window[-OVERLAP:]
            self.send(b"".join(ANSWERS[m[0]] for m in QUERY.finditer(window) if m.end() > old))
            if until and until.encode() in window[max(0, old - len(until.encode()) + 1) :]:
                return arrived
            if arrived > deadline:
                break
        return None

    def ms_until(self, text: str, *, since: float | None = None, timeout: float = 60) -> float:
        """From `since`, by default the launch, until `text` is drawn."""
        if (drawn := self.read(timeout, text)) is None:
            raise TimeoutError(f"{text!r} was not drawn; the output ends with {self._recent!r}")
        return (drawn - (since or self.started)) * 1000

    def ms_after(self, keys: str | bytes, text: str, timeout: float = 60) -> float:
        sent = time.perf_counter()
        self.send(keys)
        return self.ms_until(text, since=sent, timeout=timeout)

    def settle(self, quiet: float = 0.3) -> None:
        """Take output until there has been none for a while."""
        before = -1
        while before != self.bytes_read:
            before = self.bytes_read
            self.read(quiet)

    def echo_ms(self, keys: int = 40) -> float:
        """The median time from a key to its echo. Uneven gaps keep clear of any frame timer."""
        times = []
        for _ in range(keys):
            letter = fresh_letter()
            times.append(self.ms_after(letter, letter))
            self.read(random.uniform(0.03, 0.07))
        return median(times)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        os.close(self.fd)
        self.process.wait()


def fresh_letter() -> str:
    return next(_unused_letters)


def cpu_seconds(pids: Iterable[int]) -> float:
    """Time on a core so far, to the nanosecond, of every thread. Linux only."""
    files = (file for pid in pids for file in Path(f"/proc/{pid}/task").glob("*/schedstat"))
    return sum(int(file.read_text().split()[0]) for file in files) / 1e9


def resident_mb(pids: Iterable[int]) -> float:
    pages = sum(int(Path(f"/proc/{pid}/statm").read_text().split()[1]) for pid in pids)
    return pages * os.sysconf("SC_PAGE_SIZE") / 1e6
