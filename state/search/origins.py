"""What the index reads from: a harness's store, or a folder of plans or tasks."""

import os
from abc import ABC, abstractmethod
from pathlib import Path
from typing import NamedTuple

import msgspec

from state.errors import WipdeckError
from state.files import read_text
from state.search.text import Chunk, file_chunk, session_chunks
from state.stores.jsonl import file_stamp, files_under
from state.stores.store import Store
from state.types.search import Source
from state.types.sessions import Session
from state.types.text import printable

TASK_RECORD = "task.json"


class Document(NamedTuple):
    """A session or a file. The default stands for one with nothing in it yet."""

    title: str = ""
    updated_at: float = 0.0
    problem: str = ""
    session: Session | None = None
    body: list[Chunk] | None = None  # None if only the summary was read

    @property
    def size(self) -> int:
        return sum(len(chunk.text) for chunk in self.body or ())


def described(session: Session, body: list[Chunk] | None = None) -> Document:
    return Document(session.title, session.updated_at, session.problem, session, body)


class Origin(ABC):
    name: str
    source: Source

    @abstractmethod
    def stamps(self, problems: list[str]) -> dict[str, str]:
        """Every document's key, with a text that changes whenever the document does."""

    @abstractmethod
    def read(self, key: str) -> Document: ...

    def version(self) -> str | None:
        """A text that changes whenever `stamps` would, if there is a cheaper way to tell."""
        return None


class Sessions(Origin):
    source = "sessions"

    def __init__(self, store: Store) -> None:
        self.store = store
        self.name = printable(os.path.realpath(store.location))

    def stamps(self, problems: list[str]) -> dict[str, str]:
        return _nameable(self.store.stamps(problems), problems)

    def read(self, key: str) -> Document:
        found = self.store.transcript(key)
        if not found:
            return Document(body=[])
        return described(found.session, list(session_chunks(found.entries)))

    def version(self) -> str | None:
        return self.store.version()


class Files(Origin):
    """Markdown and text files, and the titles of tasks. Links that lead outside are left out."""

    def __init__(self, source: Source, folder: Path | str) -> None:
        self.source, self._folder = source, str(folder)
        self.name = printable(self._folder)

    def stamps(self, problems: list[str]) -> dict[str, str]:
        paths = [
            path
            for path in files_under(self._folder, "", problems)
            if path.lower().endswith((".md", ".markdown", ".txt", f"/{TASK_RECORD}"))
            and "/." not in path[len(self._folder) :]
        ]
        return _nameable({path: file_stamp(path) for path in paths}, problems)

    def read(self, key: str) -> Document:
        if not os.path.realpath(key).startswith(os.path.realpath(self._folder) + "/"):
            return Document(body=[])
        name = key[len(self._folder) + 1 :]
        try:
            changed, text = os.stat(key).st_mtime, read_text(Path(key))
        except OSError as error:
            raise WipdeckError(f"cannot read {key}: {error.strerror}") from None
        text = _title(text) if key.endswith(".json") else text
        return Document(name, changed, body=[file_chunk(text)])


def _title(record: str) -> str:
    """A task's record is mostly keys that every task has."""
    try:
        return str(msgspec.json.decode(record)["title"])
    except (ValueError, KeyError, TypeError, RecursionError):
        return record


def _nameable(stamps: dict[str, str], problems: list[str]) -> dict[str, str]:
    for key in [key for key in stamps if not key.isascii() and printable(key) != key]:
        problems.append(f"{printable(key)}: its name is not UTF-8 text; rename it")
        del stamps[key]
    return stamps
