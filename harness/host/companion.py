"""The one program that the host keeps running beside itself."""

import contextlib
import logging
import os
import signal
import subprocess
import time
from asyncio import sleep

from harness.host.timer import Timer

FIRST_DELAY, LONGEST_DELAY = 0.1, 30.0


class Companion:
    def __init__(self, command: list[str]) -> None:
        self._command = command
        self._process: subprocess.Popen[bytes] | None = None
        self._restart = Timer(self._start)
        self._delay = FIRST_DELAY
        self._started = 0.0
        if command:
            self._start()

    @property
    def session(self) -> int | None:
        return self._process.pid if self._process else None

    def check(self) -> None:
        if self._process and self._process.poll() is not None:
            logging.warning("the companion ended with %s", self._process.returncode)
            self._process = None
            self._back_off()

    async def stop(self) -> None:
        self._restart.cancel()
        process, self._process = self._process, None
        if process is None:
            return
        for number in (signal.SIGTERM, signal.SIGKILL):
            with contextlib.suppress(OSError):
                os.killpg(process.pid, number)
            for _ in range(200):
                if process.poll() is not None:
                    return
                await sleep(0.01)

    def _start(self) -> None:
        self._started = time.monotonic()
        try:
            self._process = subprocess.Popen(self._command, cwd="/", start_new_session=True)
        except OSError as error:
            logging.warning("the companion did not start: %s", error)
            self._back_off()

    def _back_off(self) -> None:
        if time.monotonic() - self._started > LONGEST_DELAY:
            self._delay = FIRST_DELAY
        self._restart.within(self._delay)
        self._delay = min(self._delay * 2, LONGEST_DELAY)
