"""Stores that keep each session in a file of JSON lines, read on from where we left off."""

import os
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO, ClassVar, Generic, TypeVar

import msgspec

from state.errors import WipdeckError
from state.stores.decoding import MISSHAPEN
from state.stores.store import Store
from state.types.sessions import Entry, Session, SessionState, Transcript

MAX_RECORD_BYTES = 32 * 1024 * 1024
KEPT_LOGS = 32
KEPT_BYTES = 256 * 1024 * 1024
KEPT_SUMMARIES = 20_000
_TAIL_BYTES = 64


class Log(ABC):
    """What one file has said so far."""

    kinds: ClassVar[frozenset[str]]  # the record types that show the file to be of this layout

    def __init__(self, path: str) -> None:
        self.path = path
        self.directory = ""
        self.entries: list[Entry] = []
        self.state: SessionState = "unknown"
        self.created_at = self.updated_at = 0.0
        self.recognised = False
        self.offset = 0
        self._inode = 0
        self._tail = b""
        self._lines = 0
        self._skipped = self._cut = ""

    @abstractmethod
    def feed(self, line: bytes) -> None:
        """Take one record. Raises one of `MISSHAPEN` if it cannot be understood."""

    @property
    def problem(self) -> str:
        cause = self._skipped or self._cut
        return cause and f"{self.path}: {cause}"

    def seen(self, at: float) -> None:
        self.created_at = self.created_at or at
        if at > self.updated_at:
            self.updated_at = at

    def continues_in(self, file: BinaryIO) -> bool:
        """Whether the file still holds what was read, rather than having been replaced."""
        tail = os.pread(file.fileno(), len(self._tail), self.offset - len(self._tail))
        return os.fstat(file.fileno()).st_ino == self._inode and tail == self._tail

    def read(self, file: BinaryIO, enough: Callable[[], object] | None = None) -> None:
        file.seek(self.offset)
        self.take_lines(file, enough)
        size = min(self.offset, _TAIL_BYTES)
        self._tail = os.pread(file.fileno(), size, self.offset - size)
        self._inode = os.fstat(file.fileno()).st_ino

    def take_lines(self, file: BinaryIO, enough: Callable[[], object] | None) -> None:
        self._cut = ""
        while line := file.readline(MAX_RECORD_BYTES):
            if line[-1] == 0x0A:
                self._take(line)
                self._lines += 1
                self.offset += len(line)
            elif not self._take_unended(line, file):
                self._cut = "the last line is cut short"
                break
            if enough and enough():
                break
        if not self.recognised and self._lines:
            raise WipdeckError(f"{self.path}: not a session layout that wipdeck knows")

    def _take(self, line: bytes) -> None:
        try:
            self.feed(line)
        except MISSHAPEN:
            if line.strip() and _kind(line) in {None, *self.kinds}:
                self._skip("is damaged")

    def _take_unended(self, line: bytes, file: BinaryIO) -> bool:
        """Deal with a line that is too long or lacks its newline. False if more must come."""
        if len(line) == MAX_RECORD_BYTES:
            while line and not line.endswith(b"\n"):
                line = file.readline(1 << 20)
            self._skip(f"is over the limit of {MAX_RECORD_BYTES >> 20} MB")
            self._lines += 1
        elif _kind(line) is None:
            return False
        else:
            self._take(line)
        self.offset = file.tell()
        return True

    def _skip(self, reason: str) -> None:
        self._skipped = self._skipped or f"line {self._lines + 1} {reason} and was skipped"


AnyLog = TypeVar("AnyLog", bound=Log)


class JsonlStore(Store, Generic[AnyLog]):
    log_type: type[AnyLog]

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._paths: dict[str, str] = {}
        self._logs: dict[str, AnyLog] = {}  # by path, least recently used first
        self._summaries: dict[str, tuple[str, Session]] = {}
        self._heads: dict[str, AnyLog] = {}

    @abstractmethod
    def _scan(self, problems: list[str]) -> dict[str, str]:
        """Every session's file, by id."""

    @abstractmethod
    def _relatives(self, path: str) -> dict[str, str]:
        """Files by id, among which are all the subagents below the session at `path`."""

    @abstractmethod
    def _session(self, session_id: str, log: AnyLog) -> Session: ...

    def _entries(self, log: AnyLog) -> tuple[Entry, ...]:
        return tuple(log.entries)

    def _stamp(self, session_id: str, path: str) -> str:
        return file_stamp(path)

    def _find(self, session_id: str) -> str | None:
        self._paths = self._scan([])
        return self._paths.get(session_id)

    def stamps(self, problems: list[str]) -> dict[str, str]:
        with self._lock:
            self._paths = self._scan(problems)
            return {each: self._stamp(each, path) for each, path in self._paths.items()}

    def transcript(self, session_id: str) -> Transcript | None:
        with self._lock:
            log = self._log(session_id)
            return Transcript(self._session(session_id, log), self._entries(log)) if log else None

    def summary(self, session_id: str) -> Session | None:
        with self._lock:
            if not (path := self._path(session_id)):
                return None
            stamp = self._stamp(session_id, path)
            if self._summaries.get(session_id, ("",))[0] != stamp:
                if not (log := self._log(session_id)):
                    return None
                if len(self._summaries) >= KEPT_SUMMARIES:
                    self._summaries.clear()
                self._summaries[session_id] = (stamp, self._session(session_id, log))
            return self._summaries[session_id][1]

    def directory(self, session_id: str) -> str:
        with self._lock:
            path = self._path(session_id)
            return self._head(path).directory if path else ""

    def children(self, session_id: str) -> list[str]:
        return [each.id for each in self.family(session_id) if each.parent_id == session_id]

    def family(self, session_id: str) -> list[Session]:
        with self._lock:
            if not (root := self.summary(session_id)):
                return []
            relatives = self._relatives(self._paths[session_id])
            self._paths |= relatives
            below: dict[str | None, list[Session]] = {}
            for each in relatives.keys() - {session_id}:
                # A broken file is reported by `sessions list`, and must not hide its siblings.
                with suppress(WipdeckError):
                    if session := self.summary(each):
                        below.setdefault(session.parent_id, []).append(session)
            family = [root]
            for parent in family:
                family += sorted(below.pop(parent.id, ()), key=lambda s: (s.created_at, s.id))
            return family

    def _path(self, session_id: str) -> str | None:
        path = self._paths.get(session_id)
        if not (path and os.path.exists(path)) and (path := self._find(session_id)):
            self._paths[session_id] = path
        return path

    def _log(self, session_id: str) -> AnyLog | None:
        """The session's file, read to its end. None until it holds a conversation."""
        if not (path := self._path(session_id)):
            return None
        log = self._logs.pop(path, None)
        with opened(path) as file:
            if log is None or not log.continues_in(file):
                log = self.log_type(path)
            log.read(file)
        while self._logs and (
            len(self._logs) >= KEPT_LOGS
            or sum(each.offset for each in self._logs.values()) > KEPT_BYTES
        ):
            del self._logs[next(iter(self._logs))]
        self._logs[path] = log
        return log if log.directory or log.entries else None

    def _source(self, session_id: str | None) -> AnyLog | None:
        """The session that another was forked from, if it can still be read."""
        with suppress(WipdeckError):
            return self._log(session_id) if session_id else None
        return None

    def _head(self, path: str) -> AnyLog:
        """The file, read as far as the record that names its folder."""
        if path in self._heads:
            return self._heads[path]
        log = self.log_type(path)
        with opened(path) as file:
            log.read(file, lambda: log.directory)
        if log.directory:
            if len(self._heads) >= KEPT_SUMMARIES:
                self._heads.clear()
            log.entries.clear()
            self._heads[path] = log
        return log


@contextmanager
def opened(path: str) -> Iterator[BinaryIO]:
    try:
        with open(path, "rb", buffering=1 << 17) as file:
            yield file
    except OSError as error:
        raise WipdeckError(f"cannot read {path}: {error.strerror or error}") from None


def file_stamp(path: str | os.PathLike[str]) -> str:
    try:
        status = os.stat(path)
    except OSError:
        return "missing"
    return f"{status.st_ino}:{status.st_size}:{status.st_mtime_ns}"


def listing(folder: str, problems: list[str]) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            return list(entries)
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        problems.append(f"cannot read {folder}: {error.strerror}")
        return []


def files_under(folder: str, suffix: str | tuple[str, ...], problems: list[str]) -> list[str]:
    """Regular files at any depth. Links to folders are followed only at the top."""
    found, pending = [], [folder]
    while pending:
        for entry in listing(current := pending.pop(), problems):
            if entry.name.endswith(suffix) and entry.is_file():
                found.append(entry.path)
            elif entry.is_dir(follow_symlinks=current == folder):
                pending.append(entry.path)
    return found


def _kind(line: bytes) -> str | None:
    """The `type` of a line, or None unless it is a whole JSON object."""
    try:
        return str(msgspec.json.decode(line).get("type"))
    except MISSHAPEN:
        return None
