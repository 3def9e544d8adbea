"""The demo's scratch project: a small repository with tasks, plans and history."""

import shlex
import subprocess
import time
from datetime import date, timedelta
from pathlib import Path

from harness.adapters.standin import PROGRAM
from harness.process import python_module
from state.files import read_text, write_atomic
from state.plans.handoffs import create_handoff, file_handoff
from state.plans.location import FOCUS, LOGS, QUIRKS, plans_dir
from state.project import find_project
from state.types.project import Project
from state.types.tasks import NewTask
from state.wip.writing import create_task, update_task

FILES = Path(__file__).with_name("files")
HOUR = 60 * 60

# Oldest first, each with the steps behind it. The last one is the active task.
TASKS = (
    ("Round totals to cents", "bug", ("research", "plan", "execute", "review")),
    ("Cache the catalogue", "refactor", ()),
    ("Add CSV export", "feat", ("research", "plan")),
)


def install_stand_in(folder: Path) -> None:
    """Put the stand-in agent where a PATH that holds `folder` finds it."""
    command = shlex.join(python_module("wipdeck.demo.agent"))
    write_atomic(folder / PROGRAM, f'#!/bin/sh\nexec {command} "$@"\n')
    (folder / PROGRAM).chmod(0o755)


def build_project(folder: Path) -> Project:
    _commit(folder, "Add orders", {".gitignore": ".wip/\n", "shop/orders.py": _file("orders.txt")})
    _commit(folder, "Add the text report", {"shop/report.py": _file("report.txt")})
    project = find_project(folder)
    for index, (title, kind, steps) in enumerate(TASKS):
        _add_task(project, NewTask(title=title, type=kind), steps, (len(TASKS) - index) * 9 * HOUR)
    _add_plans(project)
    return project


def _file(name: str) -> str:
    return read_text(FILES / name)


def _commit(folder: Path, message: str, files: dict[str, str]) -> None:
    for name, content in files.items():
        write_atomic(folder / name, content)
    for words in (["init", "-q"], ["add", "-A"], ["commit", "-qm", message]):
        subprocess.run(["git", *words], cwd=folder, check=True)


def _add_task(project: Project, new: NewTask, steps: tuple[str, ...], age: float) -> None:
    began = time.time() - age
    task = create_task(project, new, began)
    day = date.fromtimestamp(began)
    write_atomic(task.folder / "task.md", _file(f"{task.id}/task.md"))
    names = {
        "research": f"research_{day}_0.md",
        "plan": "plan_0.md",
        "review": f"review_{day}_0.md",
    }
    statuses = {"research": "researching", "plan": "planning", "review": "done"}
    for index, step in enumerate(steps, 1):
        updates: dict[str, object] = {"execute_started": True, "execute_completed": True}
        if step in names:
            write_atomic(task.folder / names[step], _file(f"{task.id}/{step}.md"))
            entry = {"file": f".wip/tasks/{task.id}/{names[step]}"}
            entry |= {"outcome": "approved"} if step == "review" else {}
            updates = {f"add_{step}": entry, "status": statuses[step]}
        update_task(project, task.id, updates, began + index * HOUR)


def _add_plans(project: Project) -> None:
    plans, yesterday = plans_dir(project), date.today() - timedelta(days=1)
    for name, source in (
        (FOCUS, "focus.md"),
        (QUIRKS, "quirks.md"),
        (f"{LOGS}/{yesterday}-progress.md", "progress.md"),
    ):
        write_atomic(plans / name, _file(source).replace("$day", str(yesterday)))
    file_handoff(project, create_handoff(project, "round-totals", _file("handoff.md")).name)
