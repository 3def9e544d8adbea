"""Reading tasks. Other tools and people write these files too, so nothing in them is assumed."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import msgspec

from state.errors import WipdeckError
from state.files import read_text
from state.types.project import Project
from state.types.tasks import Artefact, Override, Task
from state.wip.folders import (
    ACTIVE,
    DESCRIPTION,
    RECORD,
    contained,
    task_entries,
    task_folder,
    tasks_folder,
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


def list_tasks(project: Project) -> list[Task]:
    """Every task, broken ones too: the active one first, then the most recently updated."""
    active = active_id(project)
    return in_order(
        _load(project, entry.path, active, linked=entry.is_symlink())
        for entry in task_entries(project)
    )


def with_changes(project: Project, tasks: Iterable[Task], paths: set[Path]) -> list[Task]:
    """`tasks` as they are after changes to `paths`, reading only those that were touched."""
    folder = tasks_folder(project)
    if not paths or not all(folder in path.parents for path in paths):
        return list_tasks(project)
    touched = {path.relative_to(folder).parts[0] for path in paths}
    active = active_id(project)
    entries = [entry for entry in task_entries(project) if entry.name in touched]
    fresh = [_load(project, each.path, active, linked=each.is_symlink()) for each in entries]
    return in_order([*fresh, *(task for task in tasks if task.id not in touched)])


def in_order(tasks: Iterable[Task]) -> list[Task]:
    return sorted(tasks, key=lambda task: (not task.active, -task.updated_at, task.id))


def task_ids(project: Project) -> list[str]:
    return sorted(entry.name for entry in task_entries(project))


def find_task(project: Project, task_id: str) -> Task | None:
    """The task, which may be broken, or None if it has no folder."""
    folder = task_folder(project, task_id)
    return _load(project, str(folder), active_id(project)) if os.path.isdir(folder) else None


def existing_task(project: Project, task_id: str) -> Task:
    if task := find_task(project, task_id):
        return task
    raise WipdeckError(f"there is no task '{task_id}'; see `wipdeck task list`")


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


def read_record(project: Project, path: Path) -> Record:
    """A `task.json` with every key that it has, known or not."""
    try:
        text = read_text(contained(project, path) if path.is_symlink() else path)
        record = msgspec.json.decode(text)
    except OSError as error:
        raise WipdeckError(f"cannot read {RECORD}: {error.strerror}") from None
    except (msgspec.DecodeError, RecursionError) as error:
        raise WipdeckError(f"{RECORD} does not parse ({error}); repair it") from None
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


def _load(project: Project, directory: str, active: str, linked: bool = False) -> Task:
    task_id = directory.rpartition("/")[2]
    try:
        if linked:
            contained(project, Path(directory))
        record = read_record(project, Path(f"{directory}/{RECORD}"))
    except WipdeckError as error:
        return Task(
            id=task_id,
            directory=directory,
            active=task_id == active,
            broken=str(error),
            updated_at=_modified(directory),
        )
    return _task(record, task_id, directory, task_id == active)


def _task(record: Record, task_id: str, directory: str, active: bool) -> Task:
    execute, commit = record.get("execute") or {}, record.get("commit") or {}
    started, completed = execute.get("started_at"), execute.get("completed_at")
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
        drafts=tuple([_field(draft, "message") for draft in commit.get("drafts") or ()]),
        committed=commit.get("committed") is True,
        documented=bool((record.get("readme") or {}).get("updated_at")),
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
