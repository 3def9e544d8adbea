"""Running the project's `checks`. A result holds only for the code that it saw."""

import os
import re
import select
import signal
import subprocess
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from flows.tasks.gates import check_settings
from flows.tasks.trees import tree_of
from harness.environment import pane_environment
from harness.tether import tethered
from state.errors import Refused, WipdeckError
from state.records import Table
from state.types.project import Project
from state.types.tasks import CheckResult, CheckRun, Gate
from state.types.text import printable

KEPT_LINES = 2000
MAX_LINE_BYTES = 4000
STOP_LATENCY_S = 0.1

_CHECK_RUNS = Table("checks", CheckRun)
_ESCAPE_SEQUENCE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(?:\x07|\x1b\\)|\(B)")


def last_checks(project: Project, directory: Path) -> CheckRun | None:
    """The newest result in that checkout, unless it is of other commands than today's."""
    run = _CHECK_RUNS.get(project.key, str(directory))
    ran = tuple(result.command for result in run.results) if run else None
    return run if ran == check_settings(project).checks else None


def checks_gate(project: Project, directory: Path) -> Gate:
    if not check_settings(project).checks:
        return Gate("review", "no checks are configured", "set `checks` in the config")
    run, again = last_checks(project, directory), "run `wipdeck task check`"
    if run is None:
        return Gate("review", "the checks have not run", again)
    if not run.tree:
        return Gate("review", "git cannot tell what code the checks saw", "see `wipdeck diff`")
    if run.tree != tree_of(directory):
        return Gate("review", "the code has changed since the checks ran", again)
    if run.failed:
        return Gate("review", f"`{run.failed[0].command}` failed", f"fix that and {again}")
    return Gate("review")


def run_checks(
    project: Project,
    directory: Path,
    show: Callable[[list[str]], None],
    stop: threading.Event | None = None,
    commands: tuple[str, ...] = (),
) -> CheckRun:
    """Run every check, passing `show` the output as it comes. A stopped run records nothing."""
    commands = commands or check_settings(project).checks
    if not commands:
        raise WipdeckError(
            'no checks are configured; put checks = ["make test"] in .wipdeck.toml '
            "and run `wipdeck trust`"
        )
    kept: deque[str] = deque(maxlen=KEPT_LINES)

    def keep_and_show(lines: list[str]) -> None:
        kept.extend(lines)
        show(lines)

    tree = tree_of(directory)
    stop = stop or threading.Event()
    results = tuple(run_command(command, directory, keep_and_show, stop) for command in commands)
    run = CheckRun(tree=tree, finished_at=time.time(), results=results, output="\n".join(kept))
    return _CHECK_RUNS.put(project.key, str(directory), run)


def run_command(
    command: str, directory: Path, show: Callable[[list[str]], None], stop: threading.Event
) -> CheckResult:
    """Run a shell command with no input. Raises Refused once `stop` is set."""
    show(printable(f"$ {command}").split("\n"))
    started = time.monotonic()
    with subprocess.Popen(
        command,
        shell=True,
        cwd=directory,
        env=pane_environment(os.environ) | {"PYTHONUNBUFFERED": "1"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    ) as process:
        try:
            with tethered(process):
                for lines in _lines(_chunks(process, stop)):
                    show(lines)
        finally:
            # Whatever it left running goes too.
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
    result = CheckResult(command, process.returncode, time.monotonic() - started)
    verdict = f"✗ exit {result.exit_code}" if result.exit_code else "✓ passed"
    show([f"{verdict} in {result.seconds:.1f} s", ""])
    return result


def _chunks(process: subprocess.Popen[bytes], stop: threading.Event) -> Iterator[bytes]:
    """Its output until it exits, though a child that it leaves behind may hold the pipe open."""
    pipes = [process.stdout] if process.stdout else []
    while not stop.is_set():
        exited = process.poll() is not None
        if select.select(pipes, [], [], 0 if exited else STOP_LATENCY_S if pipes else 0.005)[0]:
            if chunk := os.read(pipes[0].fileno(), 1 << 20):
                yield chunk
            else:
                pipes = []
        if exited:
            return
    raise Refused("the checks were stopped")


def _lines(chunks: Iterator[bytes]) -> Iterator[list[str]]:
    rest = b""
    for chunk in chunks:
        *whole, rest = (rest + chunk).split(b"\n")
        rest = rest[-MAX_LINE_BYTES:]
        if whole:
            yield [_plain(line) for line in whole]
    if rest:
        yield [_plain(rest)]


def _plain(line: bytes) -> str:
    """The line as a terminal would leave it: without colours, and a progress bar's last state."""
    shown = line.rstrip(b"\r").rpartition(b"\r")[2][:MAX_LINE_BYTES]
    return printable(_ESCAPE_SEQUENCE.sub("", shown.decode(errors="replace")))
