"""The daily progress logs."""

import os
from datetime import datetime
from pathlib import Path

from msgspec.structs import replace

from state.errors import WipdeckError
from state.files import MAX_TEXT_BYTES, locked, path_key, write_atomic
from state.paths import state_dir
from state.plans.location import LOGS, inside, plans_dir
from state.plans.log import logged_entries, new_log, step_lines, with_entry
from state.plans.names import day_in, day_of, markdown_files, newest_first, working_day
from state.plans.reading import read_inside, text_or_problem
from state.types.plans import Log, ProgressEntry
from state.types.project import Project

_MARK_PREFIX = "<!-- wipdeck "
_LOGS_SEARCHED = 60  # for a mark: a retry follows a crash, not months of other work


def append_entry(project: Project, entry: ProgressEntry, *, once: str | None = None) -> Path:
    """Add an entry to today's log. A second call with the same `once` adds nothing."""
    for name, value in (("slug", entry.slug), ("content", entry.content)):
        if not value.strip():
            raise WipdeckError(f"the entry's `{name}` is empty")
    plans = plans_dir(project)
    with locked(plans / LOGS):
        if once:
            # The mark is written with the entry, so no crash can come between the two.
            mark = f"{_MARK_PREFIX}{once} -->"
            for log in logs_in(plans)[:_LOGS_SEARCHED]:
                if mark in text_or_problem(plans, log)[0]:
                    return log
            entry = replace(entry, content=f"{entry.content.rstrip()}\n{mark}")
        return _append(project, plans, entry)


def without_marks(text: str) -> str:
    return "\n".join(line for line in text.split("\n") if not line.startswith(_MARK_PREFIX))


def logs_in(plans: Path) -> list[Path]:
    """Every log, archived ones too, newest first."""
    return newest_first(markdown_files(plans, LOGS, deep=True))


def recent_logs(project: Project, count: int) -> list[Log]:
    plans = plans_dir(project)
    read = ((path, *text_or_problem(plans, path)) for path in logs_in(plans)[:count])
    return [Log(path, day_of(path), logged_entries(text), problem) for path, text, problem in read]


def logs_text(logs: list[Log]) -> str:
    lines = []
    for log in logs:
        lines += [f"{log.date}  {log.path}", *(f"  {e.time}  {e.title}" for e in log.entries)]
        lines += [f"  {log.problem}"] if log.problem else []
    return "\n".join(lines) or "No progress is logged."


def todays_log(project: Project) -> Path:
    """Today's log, made if there is none."""
    plans, now = plans_dir(project), datetime.now()
    with locked(plans / LOGS):
        path = _log_at(plans, now)
        if not path.exists():
            write_atomic(path, new_log(project.name, working_day(now)))
    return path


def _log_at(plans: Path, now: datetime) -> Path:
    """The day's log under its usual name, unless one exists with the date spelled otherwise."""
    day = working_day(now)
    usual = inside(plans, f"{LOGS}/{day}-progress.md")
    if usual.exists() or not usual.parent.exists():
        return usual
    this_year = (name for name in os.listdir(usual.parent) if name.startswith(str(day.year)))
    for name in this_year:
        if name.lower().endswith("progress.md") and day_in(name) == day:
            return inside(plans, f"{LOGS}/{name}")
    return usual


def _append(project: Project, plans: Path, entry: ProgressEntry) -> Path:
    now = datetime.now()
    path = _log_at(plans, now)
    text = read_inside(plans, path)
    if not text.strip():
        text = new_log(project.name, working_day(now))
    # Which next steps are ours to replace, as opposed to typed by the user.
    memo = state_dir("plans") / path_key(plans / LOGS)
    log_name, *ours = memo.read_text("utf-8").split("\n") if memo.exists() else [""]
    content = with_entry(text, entry, f"{now:%H:%M}", ours if log_name == path.name else None)
    if len(raw := content.encode()) > MAX_TEXT_BYTES:
        raise WipdeckError(f"{path} would pass the limit of {MAX_TEXT_BYTES >> 20} MB")
    write_atomic(path.resolve(), raw)
    if steps := step_lines(entry.next_steps):
        write_atomic(memo, "\n".join([path.name, *steps]))
    return path
