"""Making a worktree ready for an agent."""

import re
import shutil
import threading
import time
from collections import deque
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Annotated

from msgspec import Meta, Struct
from msgspec.structs import replace

from flows.effort import current_effort
from flows.members import MEMBERS
from flows.worktrees.records import WORKTREES, Worktree
from state.config import load
from state.errors import Refused, WipdeckError
from state.files import locked, path_key
from state.git.checkout import Checkout, GitError, fields, joined
from state.git.facts import current_branch
from state.paths import data_dir
from state.types.project import Project

STOPPED = "the set-up was stopped, and its worktree removed"


class Worktrees(Struct, frozen=True, forbid_unknown_fields=True):
    folder: str = ""
    branch_prefix: str = "wipdeck/"
    copy: tuple[str, ...] = ()
    setup: str = ""
    setup_deadline: Annotated[float, Meta(gt=0, le=86_400)] = 1800.0


class Settings(Struct, frozen=True):
    worktrees: Worktrees = Worktrees()


def create_worktree(project: Project, name: str, start: str = "", base: str = "") -> Worktree:
    """Branch from the user's commit, or from `start` on the branch `base`.

    If any step fails, nothing is left behind.
    """
    checkout, settings = Checkout(project), load(project, Settings).worktrees
    head = checkout.resolve(start or "HEAD")
    if head is None:
        raise WipdeckError("a worktree needs a commit to start from; make one first")
    with locked(project.root / "worktrees"):
        path, branch = _free_place(checkout, settings, name)
        try:
            checkout.change("worktree", "add", "--quiet", "-b", branch, "--", str(path), head)
        except GitError:  # git leaves the branch, and after a failed hook the worktree too
            _take_back(checkout, path, branch)
            raise
        base = base or current_branch(checkout) or head
        worktree = Worktree(
            project=project.key,
            name=name,
            path=str(path),
            branch=branch,
            base=base,
            base_commit=head,
        )
        WORKTREES.put(project.key, worktree.path, worktree)
    try:
        _copy_ignored(checkout, settings.copy, path)
        if settings.setup.strip():
            _set_up(path, settings)
    except BaseException:
        _take_back(checkout, path, branch)
        WORKTREES.delete(project.key, worktree.path)
        raise
    return WORKTREES.put(project.key, worktree.path, replace(worktree, ready_at=time.time()))


def _take_back(checkout: Checkout, path: Path, branch: str) -> None:
    for words in (("worktree", "remove", str(path)), ("branch", "--delete", branch)):
        with suppress(GitError):  # it was never made
            checkout.change(*words[:2], "--force", "--", words[2])


def _free_place(checkout: Checkout, settings: Worktrees, name: str) -> tuple[Path, str]:
    project = checkout.project
    home = project.root / Path(settings.folder or data_dir() / "worktrees").expanduser()
    folder = (home / f"{project.name}-{path_key(project.root)[:6]}").resolve()
    if settings.folder and folder.is_relative_to(project.root):
        raise WipdeckError(f"worktrees.folder must be outside {project.root}")
    stem = re.sub(r"\W+", "-", name).strip("-") or "work"
    # A place is never used twice: old turns and comments still name it.
    used = {each.directory for each in MEMBERS.all(project.key)}
    slugs = (f"{stem}-{number}" if number > 1 else stem for number in count(1))
    places = ((folder / slug, settings.branch_prefix + slug) for slug in slugs)
    return next(
        (path, branch)
        for path, branch in places
        if not (path.exists() or str(path) in used or checkout.resolve(f"refs/heads/{branch}"))
    )


def _copy_ignored(checkout: Checkout, patterns: tuple[str, ...], target: Path) -> None:
    found: list[str] = []
    for pattern in patterns:
        if not pattern or Path(pattern).is_absolute() or ".." in Path(pattern).parts:
            raise WipdeckError(
                f"worktrees.copy has {pattern!r}; give a pattern inside the checkout"
            )
        found += [str(each.relative_to(checkout.path)) for each in checkout.path.glob(pattern)]
    listing = checkout.read(
        *("check-ignore", "-z", "--stdin"),
        stdin=joined([f"./{path}" for path in found]),
        env={"GIT_LITERAL_PATHSPECS": "0"},
        allowed=(0, 1),
    )
    effort = current_effort()

    def copy_file(source: str | Path, copy: str | Path) -> None:
        if effort.stop.is_set():
            raise Refused(STOPPED)
        shutil.copy2(source, copy, follow_symlinks=False)

    for path in fields(listing):
        effort.report(f"Setting up the worktree: copying {Path(path)}")
        source, copy = checkout.path / path, target / path
        copy.parent.mkdir(parents=True, exist_ok=True)
        if source.is_dir() and not source.is_symlink():
            shutil.copytree(
                source, copy, symlinks=True, dirs_exist_ok=True, copy_function=copy_file
            )
        elif not copy.is_symlink():
            copy_file(source, copy)


def _set_up(path: Path, settings: Worktrees) -> None:
    from flows.tasks.checks import run_command

    effort, said = current_effort(), deque[str](maxlen=2)

    def show(lines: list[str]) -> None:
        said.extend(filter(str.strip, lines))
        effort.report(f"Setting up the worktree: {said[-1]}")

    def give_up() -> None:
        overdue.set()
        effort.stop.set()

    overdue, deadline = threading.Event(), threading.Timer(settings.setup_deadline, give_up)
    deadline.daemon = True
    deadline.start()
    try:
        result = run_command(settings.setup, path, show, effort.stop)
    except Refused:
        if not overdue.is_set():
            raise Refused(STOPPED) from None
        raise WipdeckError(
            f"worktrees.setup did not end in {settings.setup_deadline:g} s; "
            "fix it, or raise worktrees.setup_deadline"
        ) from None
    finally:
        deadline.cancel()
    if result.exit_code:
        raise WipdeckError(f"worktrees.setup failed: {said[0]} (exit {result.exit_code})")
