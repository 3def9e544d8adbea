"""What `doctor` looks at: the harnesses, their stores, the config and the machine."""

import configparser
import os
import shutil
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Literal

from msgspec import Struct

from flows.hosting import live_panes
from harness.adapter import Adapter
from harness.adapters import BUILT_IN, all_adapters, default_adapter
from state.config import config_files
from state.errors import WipdeckError
from state.records import Table, records_path
from state.trust import needs_trust
from state.types.project import Project
from state.types.text import counted

LOGIND = (Path("/usr/lib/systemd"), Path("/etc/systemd"))


class Finding(Struct, frozen=True):
    subject: str
    verdict: Literal["ok", "missing", "warning", "problem"]
    found: str
    fix: str = ""


Check = Callable[[], Iterator[Finding]]


def check_up(project: Project) -> list[Finding]:
    """In parallel, since a harness can take seconds to tell its version."""
    try:
        adapters = all_adapters(project, os.environ)
    except WipdeckError:
        adapters = list(BUILT_IN)  # the config check names the cause
    checks: list[tuple[str, Check]] = [
        *((adapter.id, partial(_harness, adapter)) for adapter in adapters),
        ("config", partial(_config, project)),
        ("git", partial(_git, project)),
        ("records", _records),
        ("panes", _host),
        ("logout", logout),
    ]
    with ThreadPoolExecutor(len(checks)) as pool:
        return [finding for found in pool.map(_run, checks) for finding in found]


def _run(check: tuple[str, Check]) -> list[Finding]:
    found: list[Finding] = []
    try:
        found.extend(check[1]())
    except (WipdeckError, OSError) as error:
        found.append(Finding(check[0], "problem", str(error)))
    return found


def _harness(adapter: Adapter) -> Iterator[Finding]:
    program = adapter.executable(os.environ)
    version = adapter.version(os.environ) if program else None
    found = " ".join(filter(None, [adapter.title, version, f"at {program}"]))
    if program is None:
        missing = f"{adapter.title} is not on PATH"
        yield Finding(adapter.id, "missing", missing, adapter.install_hint)
    elif adapter.tested_versions and version not in adapter.tested_versions:
        tested = " or ".join(adapter.tested_versions)
        fix = f"it works as far as it can; if something is off, install {tested}"
        yield Finding(adapter.id, "warning", f"{found}, an untested version", fix)
    else:
        yield Finding(adapter.id, "ok", found)
    if (store := adapter.store(os.environ)) and (program or store.location.exists()):
        problems: list[str] = []
        count = len(store.stamps(problems))
        subject = f"{adapter.id} store"
        yield Finding(subject, "ok", f"{counted(count, 'session')} in {store.location}")
        yield from (Finding(subject, "problem", problem) for problem in problems)


def _config(project: Project) -> Iterator[Finding]:
    if needs_trust(project):
        fix = "read its .wipdeck.toml and .wipdeck/, then run `wipdeck trust`"
        yield Finding("config", "warning", "the project's own config is not in use", fix)
    default = default_adapter(project, os.environ)
    files = ", ".join(map(str, config_files(project))) or "no file"
    found = f"{files}; new panes run {default.title}"
    if default.executable(os.environ):
        yield Finding("config", "ok", found)
    else:
        fix = "install it, or change `harness`"
        yield Finding("config", "problem", f"{found}, which is not on PATH", fix)


def _git(project: Project) -> Iterator[Finding]:
    if not (program := shutil.which("git")):
        yield Finding("git", "problem", "git is not on PATH", "install git")
    elif project.git_dir is None:
        fix = "run `git init` to get diffs, commits and worktrees"
        yield Finding("git", "warning", f"{project.root} is no repository", fix)
    else:
        yield Finding("git", "ok", f"{program}, in {project.root}")


def _records() -> Iterator[Finding]:
    Table("none", Finding).all()
    yield Finding("records", "ok", str(records_path()))


def _host() -> Iterator[Finding]:
    yield Finding("panes", "ok", f"{len(live_panes())} running on this machine")


def logout(folders: tuple[Path, ...] = LOGIND) -> Iterator[Finding]:
    """systemd can be set to end all that a login started, detached or not."""
    settings = configparser.ConfigParser(strict=False, interpolation=None, allow_no_value=True)
    drop_ins = [path for folder in folders for path in folder.glob("logind.conf.d/*.conf")]
    settings.read([folder / "logind.conf" for folder in folders])
    settings.read(sorted(drop_ins, key=lambda path: path.name))
    if settings.get("Login", "KillUserProcesses", fallback="").lower() in (
        "yes",
        "true",
        "on",
        "1",
    ):
        fix = "run `loginctl enable-linger`, and start with `systemd-run --user --scope wipdeck`"
        yield Finding("logout", "warning", "logging out of this machine ends every pane", fix)
