"""Holds a pane's prompt hook until the keeper has taken the turn's snapshot.

The hook, `AWAIT_SNAPSHOT`, is a few shell builtins, since Python would cost every prompt 50 ms. It
reads a named pipe to its end, which comes when the host closes that pipe, or dies.
"""

import contextlib
import os
from collections.abc import Callable
from pathlib import Path

from harness.host.address import GATE_SUFFIX
from harness.host.timer import Timer

PATIENCE_SECONDS = 10.0


class PromptGate:
    def __init__(self, status_pipe: Path, changed: Callable[[], None]) -> None:
        self.is_holding = False
        self._path = Path(f"{status_pipe}{GATE_SUFFIX}")
        self._changed = changed
        self._patience = Timer(self.release)
        self._fd = self._new_pipe()

    def hold(self) -> None:
        if self._fd is None:
            self._fd = self._new_pipe()  # too late for this prompt
        else:
            self.is_holding = True
            self._patience.within(PATIENCE_SECONDS)
            self._changed()

    def release(self) -> bool:
        """Let all who wait go, and say whether there were any."""
        if not self.is_holding:
            return False
        self._let_go(self._new_pipe())
        self._changed()
        return True

    def close(self) -> None:
        self._path.unlink(missing_ok=True)
        self._let_go(None)

    def _let_go(self, next_fd: int | None) -> None:
        self._patience.cancel()
        if self._fd is not None:
            os.close(self._fd)
        self._fd, self.is_holding = next_fd, False

    def _new_pipe(self) -> int | None:
        """None on a full disk. It is moved into place, so that a hook always finds a pipe there."""
        fresh = f"{self._path}.new"
        with contextlib.suppress(OSError):
            os.mkfifo(fresh, 0o600)
            os.replace(fresh, self._path)
            return os.open(self._path, os.O_RDWR)
        return None
