"""Reading tasks. Other tools and people write these files too, so nothing in them is assumed."""

import os
import time
from pathlib import Path
from stat import S_ISREG
from typing import Any

import msgspec

from state.errors import WipdeckError
from state.files import SETTLED_SECONDS, read_text
from state.types.project import Project
from state.types.tasks import Artefact, Override, Task
from state.types.text import json_mistake
from state.wip.folders import (
    ACTIVE,
    DESCRIPTION,
    RECORD,
    contained,
    task_entries,
    task_folder,
    wip_folder,
)
from state.wip.timestamps import parse_time

Record = dict[str, Any]

CONTAINERS = {
    "research": list,
    "plans": list,
    "execute": dict,
    "commit": dict,
    "reviews": list,
    "readme": dict,
    "overrides": list,
}


# By folder, with the facts of the file that each was read from.
_known: dict[str, tuple[tuple[int, ...], Task]] = {}


def list_tasks(project: Project) -> list[Task]:
    """Every task, broken ones too: the active one first, then the most recently updated."""
    active, settled = active_id(project), time.time() - SETTLED_SECONDS
    tasks = [
        _listed(project, entry, entry.name == active, settled) for entry in task_entries(project)
    ]
    return sorted(tasks, key=lambda task: (not task.active, -task.updated_at, task.id))


def task_ids(project: Project) -> list[str]:
    return sorted(entry.name for entry in task_entries(project))


def find_task(project: Project, task_id: str) -> Task | None:
    """The task, which may be broken, or None if it has no folder."""
    folder = task_folder(project, task_id)
    if not os.path.isdir(folder):
        return None
    return _load(project, str(folder), task_id == active_id(project), may_be_link=True)


def existing_task(project: Project, task_id: str) -> Task:
    if task := find_task(project, task_id):
        return task
    if (archived := wip_folder(project) / "archive" / task_id).is_dir():
        raise WipdeckError(f"task '{task_id}' is archived; move {archived} to .wip/tasks to use it")
    from difflib import get_close_matches

    close = get_close_matches(task_id.lower(), task_ids(project), 1)
    hint = f"did you mean `{close[0]}`?" if close else "see `wipdeck task list`"
    raise WipdeckError(f"there is no task '{task_id}'; {hint}")


def read_task(project: Project, task_id: str | None = None) -> Task:
    """The task with this id, else the active one. Raises unless it can be read."""
    chosen = task_id or active_id(project)
    if not chosen:
        raise WipdeckError("no task is active; name one, or run `wipdeck task new` or `switch`")
    task = existing_task(project, chosen)
    if task.broken:
        raise WipdeckError(f"task '{chosen}' is broken: {task.broken}")
    return task


def active_task(project: Project) -> Task | None:
    """The task that `.active` names, if it is there. It may be broken."""
    try:
        return find_task(project, active_id(project))
    except WipdeckError:
        return None


def active_id(project: Project) -> str:
    try:
        return read_text(contained(project, wip_folder(project) / ACTIVE)).strip()
    except (OSError, WipdeckError):
        return ""


def read_record(path: Path) -> Record:
    """A `task.json` with every key that it has, known or not."""
    try:
        record = msgspec.json.decode(text := read_text(path))
    except OSError as error:
        raise WipdeckError(f"cannot read {RECORD}: {error.strerror}") from None
    except (msgspec.DecodeError, RecursionError) as error:
        cause = json_mistake(error, text)
        raise WipdeckError(f"{RECORD} does not parse: {cause}; repair it") from None
    if not isinstance(record, dict):
        raise WipdeckError(f"{RECORD} is not a JSON object; repair it")
    for key, shape in CONTAINERS.items():
        _require_shape(key, record.get(key), shape)
    _require_shape("commit.drafts", (record.get("commit") or {}).get("drafts"), list)
    return record


def normal_outcome(value: object) -> str:
    """`Changes needed` and `CHANGES_NEEDED` as `changes-needed`."""
    return "-".join(_text(value).lower().replace("_", " ").split())


def _require_shape(key: str, value: object, shape: type) -> None:
    if value and not isinstance(value, shape):
        expected = "a list" if shape is list else "an object"
        raise WipdeckError(f"`{key}` in {RECORD} is not {expected}; repair it")


def _listed(project: Project, entry: os.DirEntry[str], active: bool, settled: float) -> Task:
    """Read again only if its file has changed, since the view lists them all at each change."""
    try:
        file = os.lstat(f"{entry.path}/{RECORD}")
    except OSError:
        file = None
    if file is None or entry.is_symlink() or not S_ISREG(file.st_mode):
        return _load(project, entry.path, active, may_be_link=True)
    facts = (file.st_ino, file.st_size, file.st_mtime_ns, file.st_ctime_ns, active)
    if (known := _known.get(entry.path)) and known[0] == facts:
        return known[1]
    task = _load(project, entry.path, active, may_be_link=False)
    if file.st_ctime < settled:
        _known[entry.path] = (facts, task)
    return task


def _load(project: Project, directory: str, active: bool, may_be_link: bool) -> Task:
    task_id = directory.rpartition("/")[2]
    try:
        path = Path(f"{directory}/{RECORD}")
        record = read_record(contained(project, path) if may_be_link else path)
    except WipdeckError as error:
        return Task(
            id=task_id,
            directory=directory,
            active=active,
            broken=str(error),
            updated_at=_modified(directory),
        )
    return _task(record, task_id, directory, active)


def _task(record: Record, task_id: str, directory: str, active: bool) -> Task:
    execute, commit = record.get("execute") or {}, record.get("commit") or {}
    started, completed = execute.get("started_at"), execute.get("completed_at")
    drafts = tuple([_field(draft, "message") for draft in commit.get("drafts") or ()])
    documented = (record.get("readme") or {}).get("updated_at")
    return Task(
        id=task_id,
        directory=directory,
        active=active,
        title=_text(record.get("title")),
        type=_text(record.get("type")).lower(),
        status=normal_outcome(record.get("status")),
        created_at=parse_time(record.get("created_at")),
        updated_at=parse_time(record.get("updated_at")) or _modified(f"{directory}/{RECORD}"),
        description=_field(record.get("task") or record.get("task_file"), "file") or DESCRIPTION,
        research=_artefacts(record.get("research")),
        plans=_artefacts(record.get("plans")),
        reviews=_artefacts(record.get("reviews")),
        started=bool(started),
        completed=bool(completed),
        executing=bool(started) and (not completed or _later(started, completed)),
        drafts=drafts,
        committed=commit.get("committed") is True
        and commit.get("drafts_committed", len(drafts)) == len(drafts),
        documented_at=(parse_time(documented) or 1.0) if documented else 0.0,
        overrides=tuple(map(_override, record.get("overrides") or ())),
    )


def _artefacts(entries: list[Any] | None) -> tuple[Artefact, ...]:
    return tuple(map(_artefact, entries or ()))


def _artefact(entry: object) -> Artefact:
    if not isinstance(entry, dict) or "outcome" not in entry:
        return Artefact(_field(entry, "file"))
    outcome, tree = normal_outcome(entry["outcome"]), _text(entry.get("tree"))
    return Artefact(_field(entry, "file"), outcome, tree)


def _override(entry: object) -> Override:
    fields = entry if isinstance(entry, dict) else {"reason": entry}
    step, reason, missing = (_text(fields.get(key)) for key in ("step", "reason", "missing"))
    return Override(step, reason, missing, parse_time(fields.get("created_at")))


def _field(entry: object, key: str) -> str:
    """An entry's main field. People write the bare value in place of the entry."""
    return _text(entry.get(key) if isinstance(entry, dict) else entry)


def _text(value: object) -> str:
    if isinstance(value, str):
        return value.strip()
    return str(value) if isinstance(value, int | float) else ""


def _later(first: object, second: object) -> bool:
    one, other = parse_time(first), parse_time(second)
    return one is not None and other is not None and one > other


def _modified(path: str) -> float:
    try:
        return os.lstat(path).st_mtime
    except OSError:
        return 0.0
