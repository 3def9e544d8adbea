"""Handoffs: written to `pending/`, and filed under `completed/` once delivered."""

import os
from collections.abc import Iterator
from datetime import UTC, date, datetime
from pathlib import Path

from state.errors import WipdeckError
from state.files import locked, write_atomic
from state.plans.location import COMPLETED, HANDOFFS, PENDING, inside, plans_dir
from state.plans.names import (
    dated_stem,
    day_of,
    free_path,
    is_markdown,
    markdown_files,
    move_under_day,
    newest_first,
    title_in,
    working_day,
)
from state.plans.reading import text_or_problem
from state.types.markdown import first_heading, only_headings, split_front_matter
from state.types.plans import Handoff
from state.types.project import Project

_CREATED, _ONCE = "created", "once"


def create_handoff(
    project: Project,
    slug: str,
    body: str,
    facts: dict[str, str] | None = None,
    *,
    once: str | None = None,
) -> Path:
    """Write a pending handoff, under a name that no other has had.

    A second call with the same slug and `once` gives the first one's file, wherever it is now.
    """
    plans, stem = plans_dir(project), dated_stem(slug)
    created = datetime.now(UTC).isoformat(timespec="microseconds")
    fields = {**(facts or {}), _CREATED: created, _ONCE: once}
    head = "".join(f"{key}: {' '.join(value.split())}\n" for key, value in fields.items() if value)
    with locked(plans / HANDOFFS):
        known = markdown_files(plans, HANDOFFS, deep=True)
        if once:
            for path in (each for each in known if stem.split("-", 3)[3] in each.name):
                if split_front_matter(text_or_problem(plans, path)[0])[0].get(_ONCE) == once:
                    return path
        names = {each.name for each in known}
        path = free_path(
            inside(plans, PENDING), stem, lambda each: each.name in names or os.path.lexists(each)
        )
        write_atomic(path, f"---\n{head}---\n\n{body.strip()}\n")
    return path


def pending_handoffs(project: Project) -> list[Handoff]:
    """Oldest first."""
    return pending_in(plans_dir(project))


def pending_in(plans: Path) -> list[Handoff]:
    found = filter(None, (_read(plans, path) for path in markdown_files(plans, PENDING)))
    return [handoff for _, handoff in sorted(found, key=lambda each: each[0])]


def completed_handoffs(project: Project) -> list[Handoff]:
    """Newest first."""
    plans = plans_dir(project)
    return [found[1] for path in completed_in(plans) if (found := _read(plans, path))]


def completed_in(plans: Path) -> list[Path]:
    return newest_first(markdown_files(plans, COMPLETED, deep=True))


def newest_completed(plans: Path) -> Iterator[Path]:
    """Roughly as `completed_in`, but by the folders' dates, and reading no further than asked."""
    for parent, folders, files in os.walk(inside(plans, COMPLETED)):
        folders.sort(reverse=True)
        yield from (Path(parent, name) for name in sorted(files, reverse=True) if is_markdown(name))


def file_handoff(project: Project, name: str) -> Path:
    """Move a pending handoff, given by name or path, to `completed/YYYY/MM/DD/`.

    For one that is filed already, this gives where it is.
    """
    plans = plans_dir(project)
    if os.sep in name:
        inside(plans, name if os.path.isabs(name) else f"{PENDING}/{name}")
    wanted = (Path(name).name, f"{Path(name).name}.md")
    with locked(plans / HANDOFFS):
        for path in markdown_files(plans, PENDING):
            if path.name in wanted:
                return move_under_day(plans, inside(plans, path), COMPLETED, working_day())
        if filed := next((path for path in completed_in(plans) if path.name in wanted), None):
            return filed
    raise WipdeckError(f"no pending handoff is called {name}; see `wipdeck handoff list`")


def _read(plans: Path, path: Path) -> tuple[tuple[date, str, str], Handoff] | None:
    """A handoff after its place in time, or None if it has just been moved."""
    text, problem = text_or_problem(plans, path)
    try:
        day, changed = day_of(path), datetime.fromtimestamp(path.lstat().st_mtime, UTC)
    except FileNotFoundError:
        return None
    facts, body = split_front_matter(text)
    created = facts.pop(_CREATED, changed.isoformat())
    facts.pop(_ONCE, None)
    if not problem and only_headings(body):
        problem = f"{path} has nothing written in it yet"
    title = first_heading(body) or title_in(path.name)
    return (day, created, path.name), Handoff(path.name, path, title, body.strip(), facts, problem)
