"""A place that wipdeck can own: a whole file, a marked part of one, or one entry in it."""

import hashlib
import json
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Literal

from msgspec import Struct

from flows.deploy.source import File, as_saved_on_unix
from state.config_entries import entries_at, with_entry
from state.errors import WipdeckError
from state.files import read_text, write_atomic

BEGIN = "<!-- wipdeck: begin. Change this part in rules.md, then run `wipdeck config deploy`. -->"
END = "<!-- wipdeck: end -->"
_BLOCK = re.compile(f"{re.escape(BEGIN)}.*{re.escape(END)}", re.DOTALL)
_BOM = "\ufeff".encode()


class Slot(Struct, frozen=True):
    kind: Literal["file", "block", "entry"]
    path: str
    key: tuple[str, ...] = ()

    @property
    def file(self) -> Path:
        """Links are written through, so that a dotfile stays a link."""
        return Path(os.path.realpath(self.path))

    @property
    def label(self) -> str:
        path, home = Path(self.path), Path.home()
        shown = "~" / path.relative_to(home) if path.is_relative_to(home) else path
        return f"{shown}: {'.'.join(self.key)}" if self.key else str(shown)


def digest(value: File | None) -> str:
    if value is None:
        return ""
    return hashlib.sha256(as_saved_on_unix(value.content) + bytes([value.executable])).hexdigest()


def block_of(rules: str) -> File:
    return File(f"{BEGIN}\n{rules}\n{END}".encode())


def entry_of(value: object) -> File:
    text = json.dumps(value, indent=2, ensure_ascii=False, sort_keys=True, default=str)
    return File(text.encode())


def whole_text(slot: Slot) -> File:
    return File(read_text(slot.file).strip().encode() if slot.file.exists() else b"")


def read_slot(slot: Slot, owned: str) -> File | None:
    """`owned` is the digest on record. By it, an imported rules file counts as one whole block."""
    if not slot.file.exists():
        return None
    if slot.kind == "file":
        if not slot.file.is_file():
            raise WipdeckError(f"{slot.path} is not a regular file")
        return File(slot.file.read_bytes(), os.access(slot.file, os.X_OK))
    text = read_text(slot.file)
    if slot.kind == "entry":
        entry = entries_at(Path(slot.path), text, slot.key[:-1]).get(slot.key[-1])
        return None if entry is None else entry_of(entry)
    if digest(whole := whole_text(slot)) == owned:
        return whole
    if block := _BLOCK.search(text):
        return File(block[0].encode())
    if BEGIN in text or END in text:
        raise WipdeckError(f"{slot.path} has only one of wipdeck's two marks; restore or delete it")
    return None


def text_with(slot: Slot, old: File | None, new: File | None) -> str:
    """The file that holds a block or an entry, once that is replaced."""
    text = read_text(slot.file) if slot.file.exists() else ""
    if slot.kind == "entry":
        return with_entry(Path(slot.path), text, slot.key, new and json.loads(new.content))
    return _with_block(text, *(each.content.decode() if each else "" for each in (old, new)))


def write_slot(slot: Slot, old: File | None, new: File | None) -> None:
    """The rest of the file stays as it is, with its line endings. If nothing is left, it goes."""
    if slot.kind == "file":
        return _write_file(slot, new)
    file, text = slot.file, text_with(slot, old, new)
    if "".join(text.split()) in ("", "{}") and not os.path.islink(slot.path):
        return file.unlink(missing_ok=True)
    before = file.read_bytes() if file.exists() else b""
    content = text.replace("\n", "\r\n" if b"\r\n" in before else "\n").encode()
    if slot.kind == "entry" and not file.exists():  # an entry may hold a key
        file.parent.mkdir(parents=True, exist_ok=True)
        file.touch(mode=0o600)
    return write_atomic(file, _BOM * before.startswith(_BOM) + content)


def _with_block(text: str, old: str, new: str) -> str:
    if not old:
        return f"{text}\n{new}\n" if text else f"{new}\n"
    start, _, end = text.partition(old)
    return start + new + end if new else start.removesuffix("\n") + end.removeprefix("\n")


def _write_file(slot: Slot, new: File | None) -> None:
    file = slot.file
    if new is None:
        Path(slot.path).unlink(missing_ok=True)
        with suppress(OSError):  # as far up as the folders are empty, and are no links
            os.removedirs(Path(slot.path).parent)
        return
    write_atomic(file, new.content)
    mode = file.stat().st_mode
    file.chmod(mode | (mode & 0o444) >> 2 if new.executable else mode & ~0o111)
