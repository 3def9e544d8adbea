"""Putting a stored version of a file back into a working tree."""

import os
import stat
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from state.files import write_atomic
from state.git.checkout import Checkout
from state.git.objects import read_blob, store_blob
from state.types.diff import FILE_MODE, LINK_MODE, PROGRAM_MODE, Version


class Copy(Struct, frozen=True):
    """A file byte for byte, before any filter or line-ending rule."""

    version: Version
    permissions: int


def copy_of(checkout: Checkout, path: str) -> Copy | None:
    file = checkout.path / path
    if file.is_symlink():
        return Copy(Version(LINK_MODE, store_blob(checkout, os.readlink(bytes(file)))), 0)
    if not file.is_file():
        return None
    stored = Version(FILE_MODE, store_blob(checkout, file.read_bytes()))
    return Copy(stored, stat.S_IMODE(file.stat().st_mode))


def restore_copy(checkout: Checkout, path: str, copy: Copy | None) -> None:
    version = copy.version if copy else None
    _put(checkout, path, version, read_blob(checkout, version))
    if copy and copy.version.mode != LINK_MODE:
        (checkout.path / path).chmod(copy.permissions)


def write_version(checkout: Checkout, path: str, now: Version | None, new: Version | None) -> None:
    """Replace the file, which holds `now`, keeping the line endings that it has on disk."""
    _put(checkout, path, new, _on_disk(checkout, path, now, new) if new else b"")
    if new and new.mode != LINK_MODE and new.mode != (now.mode if now else FILE_MODE):
        file = checkout.path / path
        plain = stat.S_IMODE(file.stat().st_mode) & ~0o111
        file.chmod(plain | (plain & 0o444) >> 2 if new.mode == PROGRAM_MODE else plain)


def is_blocked(checkout: Checkout, path: str, leaving: set[str]) -> bool:
    """Whether something that stays, and that git does not count as this file, is in its way."""
    for parent in reversed(Path(path).parents[:-1]):
        if (checkout.path / parent).is_symlink() or (checkout.path / parent).is_file():
            return str(parent) not in leaving
    file = checkout.path / path
    if file.is_dir() and not file.is_symlink():
        inside = (each for each in file.rglob("*") if each.is_symlink() or not each.is_dir())
        return any(str(each.relative_to(checkout.path)) not in leaving for each in inside)
    return os.path.lexists(file)


def _on_disk(checkout: Checkout, path: str, now: Version | None, new: Version) -> bytes:
    if new.mode == LINK_MODE:
        return read_blob(checkout, new)
    if now and now.mode != LINK_MODE:
        raw, cleaned = (checkout.path / path).read_bytes(), read_blob(checkout, now)
        if raw == cleaned:
            return read_blob(checkout, new)
        if raw == cleaned.replace(b"\n", b"\r\n"):
            return read_blob(checkout, new).replace(b"\n", b"\r\n")
    return checkout.read("cat-file", "--filters", f"--path={path}", new.id)


def _put(checkout: Checkout, path: str, version: Version | None, content: bytes) -> None:
    file = checkout.path / path
    if file.is_symlink() or version is None or version.mode == LINK_MODE:
        file.unlink(missing_ok=True)
    if version is None:
        with suppress(OSError):  # the first folder that is not empty
            for folder in Path(path).parents[:-1]:
                (checkout.path / folder).rmdir()
    elif version.mode == LINK_MODE:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.symlink_to(os.fsdecode(content))
    else:
        write_atomic(file, content)
