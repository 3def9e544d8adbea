"""Changing tasks. Every write is locked and atomic, and keeps the keys that it does not know."""

import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any

import msgspec

from state.errors import WipdeckError
from state.files import locked, write_atomic
from state.types.project import Project
from state.types.tasks import Gate, NewTask, Task
from state.types.text import one_line, printable
from state.wip.documents import description_text
from state.wip.folders import (
    ACTIVE,
    DESCRIPTION,
    RECORD,
    contained,
    pointer_name,
    task_folder,
    wip_folder,
)
from state.wip.ids import id_for_title, published_id
from state.wip.reading import Record, active_id, existing_task, read_record, read_task
from state.wip.timestamps import format_time

MAX_TITLE_LENGTH = 200

_ENTRY_LISTS = {"add_research": "research", "add_plan": "plans", "add_review": "reviews"}
_TIME_FLAGS = {
    "execute_started": ("execute", "started_at"),
    "execute_completed": ("execute", "completed_at"),
    "readme_updated": ("readme", "updated_at"),
}


def create_task(project: Project, new: NewTask, at: float | None = None) -> Task:
    """Make the task and make it active. An existing folder is never written into."""
    # Of an id in another script, only a checksum is left: its words become the title.
    title = new.title or ("" if published_id(new.id) else new.id)
    new = msgspec.structs.replace(new, title=one_line(title), type=one_line(new.type))
    task_id = _new_id(new)
    folder = task_folder(project, task_id)
    record = _blank_record(folder, format_time(at or time.time()))
    record |= {"title": new.title, "type": new.type}
    with locked(wip_folder(project)):
        if os.path.lexists(folder):
            raise WipdeckError(f"task '{task_id}' already exists; switch to it, or give another id")
        # Filled under a hidden name, so that no reader sees half a task.
        scratch = folder.with_name(f".new-{os.urandom(6).hex()}")
        try:
            write_atomic(scratch / DESCRIPTION, printable(description_text(new, task_id)))
            write_atomic(scratch / RECORD, record_text(record))
            scratch.rename(folder)
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
        _archive_folder(project).mkdir(exist_ok=True)
        _write_active(project, task_id)
    return read_task(project, task_id)


def update_task(
    project: Project, task_id: str, updates: dict[str, Any], at: float | None = None
) -> Record:
    """Apply the `updates` of the published `workflow-update` tool, as of `at` or now."""
    now = format_time(at or time.time())
    with _editing(project, task_id, now) as record:
        record |= {key: updates[key] for key in ("status", "title", "type") if updates.get(key)}
        for key, entries in _ENTRY_LISTS.items():
            if updates.get(key):
                _add_entry(record[entries], updates[key], now)
        if draft := updates.get("add_commit_draft"):
            entry = {"message": draft["message"], "prepared_at": draft.get("prepared_at") or now}
            record["commit"]["drafts"].append(entry)
        for key, (container, field) in _TIME_FLAGS.items():
            if updates.get(key):
                record[container][field] = now
        if updates.get("committed"):
            # The flag is never cleared, so the count tells which drafts came after it.
            drafts = len(record["commit"]["drafts"])
            record["commit"] |= {"committed": True, "drafts_committed": drafts}
    return record


def record_override(project: Project, task_id: str, gate: Gate, reason: str) -> None:
    now = format_time(time.time())
    entry = {"step": gate.step, "reason": one_line(reason), "missing": gate.missing}
    with _editing(project, task_id, now) as record:
        record["overrides"] = [*(record.get("overrides") or ()), entry | {"created_at": now}]


def activate_task(project: Project, task_id: str) -> Task:
    with locked(wip_folder(project)):
        task = read_task(project, task_id)
        _write_active(project, task.id)
    return msgspec.structs.replace(task, active=True)


def move_to_archive(project: Project, task_id: str) -> Path:
    """Move the task's folder, broken or not, under a name that is free in `.wip/archive/`."""
    folder = task_folder(project, task_id)
    with locked(wip_folder(project)), locked(folder / RECORD):
        existing_task(project, task_id)
        archive = _archive_folder(project)
        archive.mkdir(exist_ok=True)
        names = (task_id if number == 1 else f"{task_id}-{number}" for number in count(1))
        target = next(archive / name for name in names if not os.path.lexists(archive / name))
        folder.rename(target)
        if active_id(project) == task_id:
            _write_active(project, "")
    return target


def record_text(record: Record) -> str:
    return msgspec.json.format(msgspec.json.encode(record), indent=2).decode()


def _new_id(new: NewTask) -> str:
    source = new.id or new.title
    if max(len(new.id), len(new.title)) > MAX_TITLE_LENGTH:
        raise WipdeckError(
            f"a task's title and id are limited to {MAX_TITLE_LENGTH} characters; "
            "put the rest in its description"
        )
    if task_id := published_id(new.id) or id_for_title(source):
        return task_id
    raise WipdeckError(f"'{source}' has no letter or digit to make a task id from")


def _blank_record(folder: Path, now: str) -> Record:
    return {
        "id": folder.name,
        "title": "",
        "type": "",
        "status": "drafting",
        "created_at": now,
        "updated_at": now,
        # Absolute, or the plugin's first gate passes only in the project's root.
        "task": {"file": printable(str(folder / DESCRIPTION)), "created_at": now},
        "research": [],
        "plans": [],
        "execute": {"started_at": None, "completed_at": None},
        "commit": {"drafts": [], "committed": False},
        "reviews": [],
        "readme": {"updated_at": None},
    }


@contextmanager
def _editing(project: Project, task_id: str, now: str) -> Iterator[Record]:
    path = task_folder(project, task_id) / RECORD
    with locked(path):
        read_task(project, task_id)
        record = read_record(path)
        # The plugin fails on a missing container, and saves to the folder that `id` names.
        blank = _blank_record(path.parent, now)
        blank["task"]["file"] = record.get("task_file") or blank["task"]["file"]
        record |= {key: value for key, value in blank.items() if not record.get(key)}
        record["commit"]["drafts"] = record["commit"].get("drafts") or []
        record |= {"id": blank["id"], "updated_at": now}
        yield record
        write_atomic(path.resolve(), record_text(record))


def _add_entry(entries: list[Any], given: dict[str, Any], now: str) -> None:
    """One file is one iteration, even if both the agent and wipdeck record it."""
    details = {key: given[key] for key in ("outcome", "tree") if key in given}
    name = pointer_name(given["file"])
    for entry in entries:
        if isinstance(entry, dict) and pointer_name(str(entry.get("file"))) == name:
            entry |= details
            return
    created_at = given.get("created_at") or now
    entries.append(
        {"index": len(entries), "file": given["file"], "created_at": created_at} | details
    )


def _archive_folder(project: Project) -> Path:
    return contained(project, wip_folder(project) / "archive")


def _write_active(project: Project, task_id: str) -> None:
    write_atomic(wip_folder(project) / ACTIVE, os.fsencode(task_id))
