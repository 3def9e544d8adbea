"""A full disk, a read-only home, a deleted project and a changed clock, amid a subtask's work.

Needs Linux, and libfaketime for the clock. The mounts are made in a namespace of this run's own.
"""

import ctypes
import json
import os
import shutil
import subprocess
import time
from collections.abc import Iterator
from contextlib import chdir, contextmanager, suppress
from pathlib import Path

from stress.trial import Trial
from tests.support.sandbox import Sandbox
from tests.support.standin import StandIn
from tests.support.waiting import wait_until

CLONE_NEWNS = 0x20000
ENTRY = json.dumps({"slug": "entry", "content": "Some progress."})
COMMANDS = (
    "pane list",
    "status",
    "doctor",
    "context",
    "diff",
    "search hello",
    "sessions list",
    "task list",
    "task new Hardship",
    "progress append -",
    "handoff create note -",
    "subtask complete child --summary Done.",
    "subtask resume --timeout 3",
    "pane send orchestrator hello --timeout 3",
    "pane new -- cat",
    "guard check ls",
    "run list",
    "trust",
)


def run(trial: Trial) -> None:
    if ctypes.CDLL(None).unshare(CLONE_NEWNS):
        raise SystemExit("cannot make a mount namespace; run this through scripts/isolated")
    subprocess.run(["mount", "--make-rprivate", "/"], check=True)
    for hardship in (_full_disk, _read_only_home, _deleted_project, _clock_back, _clock_forward):
        for with_host in (True, False):
            name = f"{hardship.__name__[1:]}, {'panes open' if with_host else 'no host'}"
            print(name, flush=True)
            try:
                with _scratch(trial) as own:
                    _endure(own, hardship, with_host)
                trial.counts[f"came through: {name}"] += 1
            except (AssertionError, subprocess.TimeoutExpired) as error:
                trial.fault(f"{name}: {error}")


@contextmanager
def _scratch(trial: Trial) -> Iterator[Trial]:
    """A home and a project on a small disk of their own. The stand-in's store is not on it."""
    # Never a path twice. SQLite knows a file by its inode number, which a new tmpfs repeats, so an
    # indexer left from the last trial would delete the new records' log as it closed the old ones.
    disk = trial.sandbox.folder / f"disk-{os.urandom(4).hex()}"
    disk.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=16m", "tmpfs", disk], check=True)
    sandbox = Sandbox(disk / "box")
    (store := trial.sandbox.folder / os.urandom(4).hex()).mkdir()
    (sandbox.home / ".standin").symlink_to(store)
    (clock := trial.sandbox.folder / "clock").write_text("+0")
    for library in Path("/usr/lib").glob("*/faketime/libfaketime.so.1"):
        sandbox.env |= {"LD_PRELOAD": str(library), "FAKETIME_TIMESTAMP_FILE": str(clock)}
        sandbox.env |= dict.fromkeys(("FAKETIME_NO_CACHE", "DONT_FAKE_MONOTONIC"), "1")
        sandbox.env |= {"NO_FAKE_STAT": "1"}
    try:
        yield Trial(sandbox, trial.random, trial.size, trial.counts, trial.faults)
    finally:
        sandbox.close()
        subprocess.run(["umount", "--lazy", disk], check=True)


def _endure(trial: Trial, hardship, with_host: bool) -> None:
    sandbox = trial.sandbox
    agents = StandIn(sandbox)
    sandbox.run("orchestrator")
    agents.subtask("child", "Add the CSV export")
    sandbox.run("progress", "append", "-", stdin=ENTRY.replace("Some", "Earlier"))
    plans = Path(sandbox.json("info")["plans"])
    # The child waits for a permission, so this request is under way when the hardship begins.
    sandbox.run("subtask", "complete", "child", "--timeout", 0.1, code=1)
    ui = sandbox.terminal() if with_host else None
    ui.wait_for("child") if ui else sandbox.close()

    with chdir(sandbox.project), hardship(sandbox):
        if ui:
            ui.send("n")  # the child's turn ends, and the keeper has the request to deal with
        for command in COMMANDS:
            _try(trial, command)
        for workspace in filter(None, [ui, sandbox.project.exists() and sandbox.terminal()]):
            _tour(workspace)
    sandbox.run("pane", "restore", code=None)
    wait_until(lambda: _settled(sandbox), 60, lambda: sandbox.json("message", "list"))
    written = [path.read_text() for path in plans.rglob("*.md")]
    assert sum("## Outcome" in text for text in written) == 1, "the handoff is lost or doubled"
    assert sum(text.count("Earlier progress.") for text in written) == 1, "an entry is lost"
    sandbox.run("subtask", "complete", "child")
    sandbox.run("subtask", "resume")
    sandbox.run("progress", "append", "-", stdin=ENTRY)
    assert sandbox.json("handoff", "list") == []
    assert not ui or ui.process.poll() is None, ui.text
    trial.check_logs()


def _try(trial: Trial, command: str) -> None:
    sandbox = trial.sandbox
    try:
        # This process stays in the project, as a user's shell would if it were deleted.
        done = sandbox.run(*command.split(), code=None, stdin=ENTRY, cwd=".", timeout=20)
        assert not done.returncode or done.stderr.count("\n") <= 1, done.stderr
    except (AssertionError, subprocess.TimeoutExpired) as error:
        trial.fault(f"{command}: {error}")
        return
    trial.counts["commands refused" if done.returncode else "commands done"] += 1
    if done.returncode:
        print(f"  {command}: {done.stderr.strip().replace(str(sandbox.folder), '')}", flush=True)


def _tour(ui) -> None:
    """Every view opens, or the workspace has declined to start in one line."""
    ui.wait_until(lambda screen: "Sessions" in screen or ui.process.poll() is not None)
    if ui.process.poll() is None:
        for view in "234561":
            ui.prefixed(view)
            time.sleep(0.3)
    assert b"Traceback" not in ui.output, ui.text
    if ui.process.poll() is not None:
        print(f"  workspace: {ui.text.strip()}", flush=True)


def _settled(sandbox: Sandbox) -> bool:
    for message in (waiting := sandbox.json("message", "list")):
        if message["status"] == "unconfirmed":
            sandbox.run("message", "send", message["id"], code=None)
    return not waiting


@contextmanager
def _full_disk(sandbox: Sandbox) -> Iterator[None]:
    filler = sandbox.folder / "filler"
    with suppress(OSError), filler.open("wb", buffering=0) as file:
        while file.write(bytes(4096)):
            pass
    yield
    filler.unlink()


@contextmanager
def _read_only_home(sandbox: Sandbox) -> Iterator[None]:
    subprocess.run(["mount", "--bind", "-o", "ro", sandbox.home, sandbox.home], check=True)
    yield
    subprocess.run(["umount", "--lazy", sandbox.home], check=True)


@contextmanager
def _deleted_project(sandbox: Sandbox) -> Iterator[None]:
    """It comes back from a copy, as from a new clone."""
    copy = shutil.copytree(sandbox.project, sandbox.folder / "copy")
    shutil.rmtree(sandbox.project)
    yield
    assert not sandbox.project.exists(), "the deleted project was made again"
    copy.rename(sandbox.project)


@contextmanager
def _clock_set(sandbox: Sandbox, offset: str) -> Iterator[None]:
    assert "LD_PRELOAD" in sandbox.env, "libfaketime is not installed"
    Path(sandbox.env["FAKETIME_TIMESTAMP_FILE"]).write_text(offset)
    yield


def _clock_back(sandbox: Sandbox):
    return _clock_set(sandbox, "-1d")


def _clock_forward(sandbox: Sandbox):
    return _clock_set(sandbox, "+400d")
