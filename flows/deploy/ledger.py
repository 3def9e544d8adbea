"""What wipdeck has put in the homes of this machine, and what was there before."""

import shutil
from pathlib import Path

import msgspec
from msgspec import Struct

from flows.deploy.slots import Slot
from flows.deploy.source import File
from state.errors import WipdeckError
from state.files import write_atomic
from state.paths import config_dir, state_dir
from state.records import Table

KEPT_BACKUPS = 20
_INDEX = "index.json"


class Owned(Struct, frozen=True):
    harness: str
    item: str
    slot: Slot
    digest: str  # of what wipdeck left there; empty if it owns nothing


class Replaced(Struct, frozen=True):
    after: Owned
    owned_before: str
    copy: str  # the file in the backup that holds what was there; empty if nothing was
    executable: bool


class Source(Struct, frozen=True):
    folder: str


_OWNED = Table("deployed", Owned)
_SOURCES = Table("deploy_source", Source)  # by machine


def usual_source(host: str | None) -> Path:
    """The config folder, unless a deploy from it would remove all that another one gave."""
    last = _SOURCES.get("", host or "")
    if last and Path(last.folder) != config_dir().resolve():
        raise WipdeckError(f"the last source was {last.folder}; name it, or another, with --folder")
    return config_dir()


def note_source(folder: Path, host: str | None) -> None:
    _SOURCES.put("", host or "", Source(str(folder.resolve())))


def all_owned() -> dict[Slot, Owned]:
    return {each.slot: each for each in _OWNED.all("")}


def own(owned: Owned) -> None:
    key = msgspec.json.encode(owned.slot).decode()
    if owned.digest:
        _OWNED.put("", key, owned)
    else:
        _OWNED.delete("", key)


def back_up(changes: list[tuple[Owned, File | None]]) -> Path:
    """Keep what each slot holds now. The index is written last, so half a backup is none."""
    earlier, owned = _backups(), all_owned()
    folder = state_dir("deploys", str(int(earlier[-1].name) + 1 if earlier else 1))
    index = []
    for number, (after, before) in enumerate(changes):
        copy = f"{number}-{(after.slot.key or [Path(after.slot.path).name])[-1]}" if before else ""
        if before:
            write_atomic(folder / copy, before.content)
        was = owned[after.slot].digest if after.slot in owned else ""
        index.append(Replaced(after, was, copy, bool(before and before.executable)))
    write_atomic(folder / _INDEX, msgspec.json.encode(index))
    for old in earlier[: 1 - KEPT_BACKUPS]:
        shutil.rmtree(old)
    return folder


def last_backup_folder() -> Path:
    if not (backups := _backups()):
        raise WipdeckError("there is no deploy to undo")
    return backups[-1]


def last_backup() -> list[tuple[Replaced, File | None]]:
    folder = last_backup_folder()
    try:
        index = msgspec.json.decode((folder / _INDEX).read_bytes(), type=list[Replaced])
    except msgspec.DecodeError:
        raise WipdeckError(f"the backup {folder} is damaged; restore its files by hand") from None
    return [
        (each, File((folder / each.copy).read_bytes(), each.executable) if each.copy else None)
        for each in index
    ]


def _backups() -> list[Path]:
    found = (index.parent for index in state_dir("deploys").glob(f"[0-9]*/{_INDEX}"))
    return sorted(found, key=lambda folder: int(folder.name))
