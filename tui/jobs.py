"""Blocking work on threads, with its results handed back to the interface in order."""

import threading
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from textual.dom import DOMNode

if TYPE_CHECKING:
    from tui.app import Shell

LEAVING_PATIENCE_SECONDS = 5


class Job(NamedTuple):
    owner: DOMNode
    work: Callable[[], Any]
    then: Callable[[Any], object] | None
    failed: Callable[[Exception], object]
    group: str | None


class Jobs:
    """Jobs of one group run one at a time, and of those that wait only the newest is kept."""

    def __init__(self, post: Callable[..., None]) -> None:
        self._post = post
        self._running: dict[threading.Thread, Job] = {}
        self._waiting: dict[tuple[DOMNode, str | None], Job] = {}

    @property
    def busy(self) -> bool:
        return bool(self._running)

    def start(self, job: Job) -> None:
        key = (job.owner, job.group)
        if job.group and any((each.owner, each.group) == key for each in self._running.values()):
            self._waiting[key] = job
            return
        thread = threading.Thread(target=self._run, args=(job,), daemon=True)
        self._running[thread] = job
        thread.start()

    def finish_actions(self) -> None:
        """Let what the user asked for end before the process does. Reads are abandoned."""
        for thread, job in list(self._running.items()):
            if not job.group:
                thread.join(LEAVING_PATIENCE_SECONDS)

    def _run(self, job: Job) -> None:
        try:
            outcome = (job.then, job.work())
        except Exception as error:
            outcome = (job.failed, error)
        self._post(self._end, threading.current_thread(), *outcome)

    def _end(
        self, thread: threading.Thread, callback: Callable[[Any], object] | None, value: object
    ) -> object:
        job = self._running.pop(thread)
        if following := self._waiting.pop((job.owner, job.group), None):
            self.start(following)
        wanted = job.owner.is_attached or isinstance(value, Exception)
        return callback(value) if callback and wanted else None


def keep_watching(
    shell: "Shell",
    folders: Callable[[], Iterable[Path]],
    changed: Callable[[set[Path]], object],
    stop: threading.Event,
) -> None:
    """Follow the folders on a thread, calling `changed` on the interface's, until `stop` is set."""

    def deliver(paths: set[Path]) -> object:
        return None if stop.is_set() else changed(paths)

    def watch() -> None:
        from state.watch import follow

        try:
            follow(folders, lambda paths: shell.soon(deliver, paths), stop)
        except Exception as error:
            shell.soon(deliver, set())
            shell.soon(shell.report, error)

    threading.Thread(target=watch, name="follow").start()
