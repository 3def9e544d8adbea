"""Setting the plans folder up, and its dated documents and their archives."""

import os
from pathlib import Path

from state.errors import WipdeckError
from state.files import locked, write_atomic
from state.plans.location import (
    ARCHIVE,
    COMPLETED,
    FOCUS,
    HANDOFFS,
    LOGS,
    PENDING,
    QUIRKS,
    inside,
    plans_dir,
)
from state.plans.names import (
    dated_stem,
    day_in,
    free_path,
    markdown_files,
    move_under_day,
    newest_first,
    working_day,
)
from state.types.markdown import heading, split_front_matter
from state.types.project import Project

ARCHITECTURE = "architecture"
KEEP_DAYS = 30
TEMPLATES = {FOCUS: "# Current focus\n", QUIRKS: "# Quirks\n"}
FOLDER_OF_TYPE = {
    "feature": "features",
    "arch": ARCHITECTURE,
    "research": "research",
    "analysis": "research",
    "issue": "issues",
}


def set_up(project: Project) -> list[Path]:
    """Make whatever the plans folder lacks, and say what that was."""
    plans, made = plans_dir(project), []
    with locked(plans):
        for name in (*TEMPLATES, ARCHITECTURE, "features", "research", LOGS, PENDING, COMPLETED):
            if not os.path.lexists(plans / name):
                made.append(path := inside(plans, name))
                if name in TEMPLATES:
                    write_atomic(path, TEMPLATES[name])
                else:
                    path.mkdir(parents=True, exist_ok=True)
    return made


def ready_to_edit(project: Project, path: Path) -> Path:
    """`path`, once it is seen to be in the plans. The focus and the quirks are made if missing."""
    plans = plans_dir(project)
    with locked(inside(plans, path)):
        if path.parent == plans and path.name in TEMPLATES and not path.exists():
            write_atomic(path, TEMPLATES[path.name])
    return path


def document_folders(plans: Path) -> list[str]:
    """Every folder that holds documents, the user's own included."""
    folders = (each for each in plans.glob("*/") if not each.name.startswith("."))
    real = (each.name for each in folders if each.resolve().is_relative_to(plans.resolve()))
    return sorted(name for name in real if name not in (LOGS, HANDOFFS, ARCHIVE))


def folder_for(plans: Path, kind: str) -> str:
    """A folder that has the type's own name comes before the usual one."""
    existing = {name.lower(): name for name in document_folders(plans)}
    usual = FOLDER_OF_TYPE | {folder: folder for folder in FOLDER_OF_TYPE.values()}
    wanted = kind.lower().rstrip("/")
    if folder := existing.get(wanted) or usual.get(wanted):
        return existing.get(folder, folder)
    known = ", ".join([*FOLDER_OF_TYPE, *(name for name in existing if name not in usual)])
    raise WipdeckError(f"{kind!r} is not a type of document; use one of: {known}")


def create_document(project: Project, kind: str, slug: str, content: str = "") -> Path:
    """A new dated document, with `slug` as its title unless `content` starts with one."""
    plans, stem = plans_dir(project), dated_stem(slug)
    facts, body = split_front_matter(content)
    if not facts and heading(body.partition("\n")[0])[0] != 1:
        content = f"# {' '.join(slug.split())}\n\n{content}"
    with locked(plans):
        path = free_path(inside(plans, folder_for(plans, kind)), stem)
        write_atomic(path, f"{content.strip()}\n")
    return path


def list_documents(project: Project, kind: str) -> list[Path]:
    """Newest first, archived ones aside."""
    plans = plans_dir(project)
    folder = folder_for(plans, kind)
    found = markdown_files(plans, folder, deep=True)
    return newest_first(
        [path for path in found if not path.is_relative_to(plans / folder / ARCHIVE)]
    )


def archive(
    project: Project, kind: str | None, keep_days: int = KEEP_DAYS, *, dry_run: bool = False
) -> dict[Path, Path]:
    """Move files dated over `keep_days` ago to `archive/YYYY/MM/DD/`, by the date in their names.

    Without a `kind`, that is done in every folder of documents. Gives where each file went.
    """
    plans, moved = plans_dir(project), {}
    if kind in ("progress", LOGS):
        folders = [LOGS]
    else:
        folders = [folder_for(plans, kind)] if kind else document_folders(plans)
    today = working_day()
    for folder in folders:
        with locked(plans / folder):
            for path in sorted(markdown_files(plans, folder)):
                day = day_in(path.name)
                # A relative symlink would break by being moved.
                if day and (today - day).days > keep_days and not path.is_symlink():
                    moved[path] = move_under_day(plans, path, f"{folder}/{ARCHIVE}", day, dry_run)
    return moved
