"""A named pipe through which a pane's plugins and hooks report, one line at a time."""

import asyncio
import contextlib
import os
from collections.abc import Callable
from pathlib import Path

MAX_LINE_BYTES = 8192


class StatusPipe:
    def __init__(self, folder: Path, on_line: Callable[[str], None]) -> None:
        self.path = folder / f"{os.urandom(6).hex()}.status"
        self._on_line = on_line
        self._partial = b""
        os.mkfifo(self.path, 0o600)
        # Open for writing too, so that the last writer's leaving is no end of file.
        self._fd = os.open(self.path, os.O_RDWR | os.O_NONBLOCK)
        asyncio.get_running_loop().add_reader(self._fd, self.read)

    def read(self) -> None:
        with contextlib.suppress(BlockingIOError):
            *lines, partial = (self._partial + os.read(self._fd, 1 << 16)).split(b"\n")
            self._partial = partial[:MAX_LINE_BYTES]
            for line in lines:
                self._on_line(line[:MAX_LINE_BYTES].decode(errors="replace"))

    def close(self) -> None:
        self.path.unlink(missing_ok=True)
        asyncio.get_running_loop().remove_reader(self._fd)
        os.close(self._fd)
