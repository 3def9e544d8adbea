"""Our own object store and throwaway indexes, which leave the repository as it is."""

import os
import tempfile
import time
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from state.git.checkout import Checkout, fields, joined, quoted
from state.types.diff import Version


class ScratchIndex:
    def __init__(self, checkout: Checkout, file: str) -> None:
        self._checkout = checkout
        self._env = {"GIT_INDEX_FILE": file}

    def read(self, *words: str) -> bytes:
        return self._checkout.read(*words, env=self._env)

    def clear(self) -> None:
        Path(self._env["GIT_INDEX_FILE"]).unlink(missing_ok=True)

    def put(self, versions: Mapping[str, Version | None]) -> None:
        if versions:
            words = ("update-index", "-z", "--index-info")
            self._checkout.read(*words, stdin=index_info(self._checkout, versions), env=self._env)

    def add_files(self, paths: list[str], *, see_repository: bool) -> None:
        """Store these files as `git add` would."""
        if paths:
            env = self._env | _writing(self._checkout, see_repository)
            words = ("update-index", "--add", "--remove", "--replace", "-z", "--stdin")
            self._checkout.read(*words, stdin=joined(paths), env=env)

    def versions(self) -> dict[str, Version]:
        return listed_versions(self.read("ls-files", "--stage", "-z"))

    def write_tree(self) -> str:
        env = self._env | _writing(self._checkout)
        return self._checkout.read("write-tree", "--missing-ok", env=env).decode().strip()


@contextmanager
def scratch_index(checkout: Checkout) -> Iterator[ScratchIndex]:
    with tempfile.TemporaryDirectory(prefix="wipdeck-") as folder:
        yield ScratchIndex(checkout, f"{folder}/index")


def index_info(checkout: Checkout, versions: Mapping[str, Version | None]) -> bytes:
    """Input for `git update-index -z --index-info`, with removals first."""
    gone = [path for path, each in versions.items() if each is None]
    nothing = "0" * len(empty_tree(checkout)) if gone else ""
    kept = [f"{each.mode} {each.id}\t{path}" for path, each in versions.items() if each]
    return joined([f"0 {nothing}\t{path}" for path in gone] + sorted(kept, key=_path_of))


def _path_of(record: str) -> str:
    return record.partition("\t")[2]


def listed_versions(listing: bytes) -> dict[str, Version]:
    """The output of `git ls-files --stage -z`."""
    records = (record.split("\t", 1) for record in fields(listing))
    return {path: Version(*about.split()[:2]) for about, path in records}


@cache
def empty_tree(checkout: Checkout) -> str:
    return checkout.text("hash-object", "-t", "tree", "--stdin")


def read_blob(checkout: Checkout, version: Version | None) -> bytes:
    return checkout.read("cat-file", "blob", version.id) if version else b""


def store_blob(checkout: Checkout, content: bytes) -> str:
    words = ("hash-object", "-w", "--no-filters", "--stdin")
    return checkout.read(*words, stdin=content, env=_writing(checkout)).decode().strip()


def is_stored(checkout: Checkout, object_id: str) -> bool:
    return os.path.exists(_loose(checkout, object_id))


def stored_start(checkout: Checkout, object_id: str) -> bytes:
    """The first bytes of an object, without starting git. Empty unless it is in our store."""
    with suppress(FileNotFoundError), open(_loose(checkout, object_id), "rb") as file:
        return zlib.decompressobj().decompress(file.read(512), 512).partition(b"\0")[2]
    return b""


def _loose(checkout: Checkout, object_id: str) -> str:
    return f"{checkout.store}/{object_id[:2]}/{object_id[2:]}"


def sweep(
    checkout: Checkout, wanted: Iterable[str], spare_seconds: float, packs_since: float
) -> int:
    """Delete what is neither wanted, part of a wanted tree, nor new. Gives the bytes left.

    What a fetch has packed goes whole, unless it came after `packs_since`.
    """
    words = ("rev-list", "--objects", "--no-walk", "--no-object-names", "--missing=allow-any")
    stdin = "".join(f"{each}\n" for each in set(wanted)).encode()
    reachable = set(checkout.read(*words, "--ignore-missing", "--stdin", stdin=stdin).split())
    left, limit = 0, time.time() - spare_seconds
    for file in _files(checkout.store):
        with suppress(FileNotFoundError):
            status = file.stat()
            if (
                status.st_mtime < (min(limit, packs_since) if file.parent.name == "pack" else limit)
                and f"{file.parent.name}{file.name}".encode() not in reachable
            ):
                file.unlink()
            else:
                left += status.st_blocks * 512
    return left


def _files(folder: Path) -> Iterator[Path]:
    return (Path(parent, name) for parent, _, names in os.walk(folder) for name in names)


def _writing(checkout: Checkout, see_repository: bool = False) -> dict[str, str]:
    """Git touches an object that it can see instead of writing it: hide the repository's."""
    others = quoted(checkout.common_dir / "objects") if see_repository else ""
    return {"GIT_OBJECT_DIRECTORY": str(checkout.store), "GIT_ALTERNATE_OBJECT_DIRECTORIES": others}
