"""Reading text as people save it, and writing it without ever leaving half a file."""

import fcntl
import os
import stat
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from state.errors import WipdeckError
from state.paths import state_dir

MAX_TEXT_BYTES = 16 * 1024 * 1024
# A file's timestamps say nothing about a change made within their own resolution.
SETTLED_SECONDS = 2


def read_text(path: Path) -> str:
    """The file as UTF-8, less any BOM, with every line ending as `\\n`."""
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise WipdeckError(f"{path} is not a regular file")
    if status.st_size > MAX_TEXT_BYTES:
        raise WipdeckError(f"{path} is over the limit of {MAX_TEXT_BYTES >> 20} MB")
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise WipdeckError(f"{path} is not UTF-8 text; save it as UTF-8") from None


def text_if_any(path: Path) -> str:
    """For a file that is only a hint: one that is missing or unreadable says nothing."""
    with suppress(OSError, WipdeckError):
        return read_text(path)
    return ""


def write_atomic(path: Path, content: str | bytes) -> None:
    """Replace the file in one step, keeping its mode."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".wipdeck-{os.urandom(6).hex()}.tmp")
    try:
        with scratch.open("xb") as file:
            if path.exists():  # first, or a private file's text could be read meanwhile
                scratch.chmod(stat.S_IMODE(path.stat().st_mode))
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        scratch.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None  # not the scratch file's
    finally:
        with suppress(OSError):
            scratch.unlink()


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Keep other wipdeck processes from changing `path` meanwhile. Not re-entrant.

    The lock file lives in the state folder, so that nothing is written into the project.
    """
    with (state_dir("locks") / path_key(path.resolve())).open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


@contextmanager
def looking_at(lock: Path) -> Iterator[bool]:
    """Whether a process holds this lock file. One that takes it under `locked` waits meanwhile."""
    with locked(lock), lock.open("a") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            is_held = False
        except BlockingIOError:
            is_held = True
        yield is_held


def path_key(path: Path) -> str:
    """A short, stable name for a path."""
    raw = os.fsencode(path)
    return f"{zlib.crc32(raw):08x}{zlib.crc32(raw[::-1]):08x}"
