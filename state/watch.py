"""Following folders for changes, those that do not exist yet included."""

import threading
from collections.abc import Callable, Iterable
from itertools import chain
from pathlib import Path

from watchfiles._rust_notify import RustNotify

QUIET_MS = 50
LONGEST_BURST_MS = 300


def follow(
    folders: Callable[[], Iterable[Path]],
    changed: Callable[[set[Path]], None],
    stop: threading.Event,
) -> None:
    """Call `changed` with each burst of changes directly inside `folders()`, until `stop` is set.

    Blocks, so run it in a thread. `folders` is asked again whenever a folder comes or goes. Each
    time watching starts, `changed` gets an empty set: read everything then, and no change can fall
    between the read and the watch. `watchfiles.watch` has no such moment, hence its lower layer.
    """
    while not stop.is_set():
        watched = _existing(folders)
        try:
            notify = RustNotify([str(path) for path in watched], False, False, 0, False, True)
        except FileNotFoundError:
            continue  # removed between listing and watching
        with notify:
            changed(set())
            while isinstance(burst := notify.watch(LONGEST_BURST_MS, QUIET_MS, 0, stop), set):
                paths = {Path(path) for _, path in burst}
                changed(paths)
                if _outdated(watched, paths, folders):
                    break


def _existing(folders: Callable[[], Iterable[Path]]) -> set[Path]:
    """Each folder, or its nearest ancestor while it is missing."""
    return {next(p for p in chain([each], each.parents) if p.is_dir()) for each in folders()}


def _outdated(watched: set[Path], paths: set[Path], folders: Callable[[], Iterable[Path]]) -> bool:
    if paths & watched:
        return True  # a folder that was replaced has lost its watch
    return any(path.is_dir() for path in paths) and _existing(folders) != watched
