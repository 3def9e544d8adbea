"""Timing whole commands."""

import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from statistics import median

from benchmarks.support.rows import Row
from tests.support.sandbox import WIPDECK, Sandbox

RUNS = 15


def elapsed_ms(action: Callable[[], object]) -> float:
    began = time.perf_counter()
    action()
    return (time.perf_counter() - began) * 1000


def median_ms(*actions: Callable[[], object], runs: int = RUNS) -> list[float]:
    """The median time of each. They take turns, so that a busy moment hits them all alike."""
    rounds = [[elapsed_ms(action) for action in actions] for _ in range(runs + 1)]
    return [median(times) for times in zip(*rounds[1:], strict=True)]


def runner(sandbox: Sandbox, command: Sequence[object], stdin: str = "") -> Callable[[], None]:
    """Runs the command to its end. A plain no (exit 1) is an answer; anything else fails."""

    def run() -> None:
        done = subprocess.run(
            [str(word) for word in command],
            input=stdin.encode(),
            env=sandbox.env,
            cwd=sandbox.project,
            capture_output=True,
        )
        if done.returncode not in (0, 1) or b"Traceback" in done.stderr:
            raise RuntimeError(f"{command} failed: {done.stderr.decode()}")

    return run


def beside_python(
    what: str, sandbox: Sandbox, command: Sequence[object], target: float | None, stdin: str = ""
) -> Row:
    """The command as a multiple of an interpreter that does nothing."""
    bare = runner(sandbox, [sys.executable, "-c", "pass"])
    ours, python = median_ms(runner(sandbox, command, stdin), bare)
    return Row(what, ours, "ms", "`python -c pass`", python, target)


def command_row(
    sandbox: Sandbox, *words: str, target: float | None = None, stdin: str = "", note: str = ""
) -> Row:
    what = f"`{' '.join(words)}`{f', {note}' if note else ''}"
    return beside_python(what, sandbox, [WIPDECK, *words], target, stdin)
