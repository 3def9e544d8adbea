"""Small facts about a repository. Each has an answer outside git, and before the first commit."""

import hashlib
import os
import re
from collections.abc import Iterator
from pathlib import Path

from state.git.checkout import Checkout, fields
from state.git.snapshots import is_bookkeeping, take_snapshot
from state.git.status import PathStatus, read_status
from state.project import find_project
from state.types.project import Project

MAX_LISTED_COMMITS = 200

_README = re.compile(r"\treadme(?:\.(?:md|markdown|rst|txt|adoc))?$", re.IGNORECASE)


def checkout_at(directory: str | Path) -> Checkout | None:
    """The working tree around a folder, unless there is none or the folder is gone."""
    project = find_project(Path(directory)) if os.path.isdir(directory) else None
    return Checkout(project) if project and project.git_dir else None


def head_commit(directory: str | Path) -> str | None:
    checkout = checkout_at(directory)
    return checkout.resolve("HEAD") if checkout else None


def commits_since(directory: str | Path, base: str | None) -> list[str]:
    """The short id and subject of each commit after `base`, oldest first."""
    checkout = checkout_at(directory)
    if not checkout or not checkout.resolve("HEAD") or (base and not checkout.resolve(base)):
        return []
    return list_commits(checkout, "HEAD", *([f"^{base}"] if base else []))[::-1]


def list_commits(checkout: Checkout, *revisions: str) -> list[str]:
    """The short id and subject of each, newest first."""
    options = ("-z", "--format=%h %s", f"--max-count={MAX_LISTED_COMMITS}")
    return (
        checkout.read("log", *options, *revisions, "--").decode(errors="replace").split("\0")[:-1]
    )


def branch_name(project: Project) -> str | None:
    """The checkout's branch; with a detached HEAD, the commit's short id."""
    if project.git_dir is None:
        return None
    checkout = Checkout(project)
    return current_branch(checkout) or checkout.text("rev-parse", "--short", "HEAD")


def current_branch(checkout: Checkout) -> str | None:
    reference = checkout.text("symbolic-ref", "--quiet", "HEAD", allowed=(0, 1))
    return reference.removeprefix("refs/heads/") or None


def uncommitted(project: Project) -> dict[str, PathStatus]:
    """The files with uncommitted changes, untracked ones included."""
    return read_status(Checkout(project)) if project.git_dir else {}


def watched_folders(project: Project) -> list[Path]:
    """Where a change to the files, the index or a branch shows. No ignored folder is among them."""
    if project.git_dir is None:
        return [project.checkout / ".git"]
    checkout = Checkout(project)
    branches = [Path(folder) for folder, _, _ in os.walk(checkout.common_dir / "refs/heads")]
    tables = [folder for folder in [checkout.common_dir / "reftable"] if folder.is_dir()]
    return [checkout.git_dir, *branches, *tables, *_working_folders(checkout)]


def _working_folders(checkout: Checkout) -> Iterator[Path]:
    ignored = {f"{checkout.path}/{path.removesuffix('/')}" for path in ignored_paths(checkout)}
    for folder, inner, files in os.walk(checkout.path):
        nested = checkout_at(folder) if ".git" in inner or ".git" in files else None
        if nested and nested.path != checkout.path:
            inner.clear()
            yield from _working_folders(nested)
        else:
            inner[:] = [
                each for each in inner if each != ".git" and f"{folder}/{each}" not in ignored
            ]
            yield Path(folder)


def ignored_paths(checkout: Checkout) -> list[str]:
    """Ignored files, and ignored folders, which end in a slash and stand for all that they hold."""
    options = ("--porcelain", "-z", "--no-renames", "--ignored=matching", "--untracked-files=all")
    listing = fields(checkout.read("status", *options, "--ignore-submodules=all"))
    return [record[3:] for record in listing if record.startswith("!")]


def fingerprint(directory: str | Path) -> str | None:
    """Changes with the content of any file that is not ignored, `.wip/` and trackers aside.

    Staging and committing leave it the same. None outside git.
    """
    checkout = checkout_at(directory)
    if checkout is None:
        return None
    entries = fields(checkout.read("ls-tree", "-z", take_snapshot(checkout)))
    parts = [entry for entry in entries if not is_bookkeeping(entry.partition("\t")[2])]
    if (checkout.path / ".gitmodules").exists():
        busy = [path for path, status in read_status(checkout).items() if status.busy_submodule]
        parts += [fingerprint(checkout.path / path) or "" for path in busy]
    code = [part for part in parts if not _README.search(part)]
    return "-".join(
        hashlib.sha256(os.fsencode("\0".join(e))).hexdigest()[:32] for e in (code, parts)
    )


def same_but_for_readme(one: str, other: str) -> bool:
    """Of two fingerprints."""
    return one.partition("-")[0] == other.partition("-")[0]
