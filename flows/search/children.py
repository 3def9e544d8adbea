"""Indexing and regular expressions in a child process, where they hold up no event loop."""

import subprocess
import threading
from contextlib import suppress
from pathlib import Path

import msgspec

from harness.process import python_module
from state.errors import WipdeckError
from state.search.database import index_path
from state.types.project import Project
from state.types.search import Found, Progress, Query

_lock = threading.Lock()
_indexing: dict[str, bool] = {}  # by project: whether it is wanted once more afterwards
_searches: set[subprocess.Popen[bytes]] = set()


def progress_path() -> Path:
    return index_path().with_name("progress.json")


def read_progress() -> Progress:
    with suppress(OSError, msgspec.MsgspecError):
        return msgspec.json.decode(progress_path().read_bytes(), type=Progress)
    return Progress()


def start_indexer(project: Project) -> None:
    with _lock:
        running = _indexing[project.key] = project.key in _indexing
    if not running:
        threading.Thread(target=_keep_indexing, args=(project,), daemon=True).start()


def _keep_indexing(project: Project) -> None:
    while True:
        with suppress(OSError):  # the next call tries again
            _start("index", project).communicate()
        with _lock:
            if not _indexing.pop(project.key):
                return
            _indexing[project.key] = False


def is_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()


def find_in_child(project: Project, query: Query, *, update: bool) -> Found:
    child = _start("find" if update else "find_indexed", project)
    _searches.add(child)
    try:
        output, error = child.communicate(msgspec.json.encode(query))
    finally:
        _searches.discard(child)
    if child.returncode > 0:
        raise WipdeckError(error.decode(errors="replace").strip().rpartition("\n")[2])
    return msgspec.json.decode(output, type=Found) if child.returncode == 0 else Found()


def cancel_searches() -> None:
    """Those that this process has under way end with no hits."""
    for child in list(_searches):
        child.kill()


def _start(job: str, project: Project) -> subprocess.Popen[bytes]:
    command = python_module("flows.search", job, project.key)
    pipe = subprocess.PIPE
    return subprocess.Popen(
        command, stdin=pipe, stdout=pipe, stderr=pipe, cwd="/", start_new_session=True
    )
