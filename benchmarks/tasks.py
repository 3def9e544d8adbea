"""Gates, and the Tasks view over a thousand tasks."""

from collections.abc import Iterator
from statistics import median
from time import perf_counter

from benchmarks.support.probe import Probe, fresh_letter
from benchmarks.support.rows import Row
from benchmarks.support.timing import command_row
from tests.support.sandbox import WIPDECK, Sandbox
from tests.support.terminal import PREFIX
from tests.tasks.support import STAGES, write_task

TASKS = 1000
LAUNCHES = 5
EDITS_PER_OPENING = 2


def measure(sandbox: Sandbox) -> Iterator[Row]:
    sandbox.commit({".gitignore": ".wip/\n"})
    for number in range(TASKS):
        write_task(sandbox, f"task-{number}", STAGES[number % len(STAGES)], hours_ago=number + 1)
    write_task(sandbox, "current", "executing")
    sandbox.write(".wip/.active", "current")

    note = f"{TASKS:,} tasks"
    yield command_row(sandbox, "task", "gate", "execute", target=8, note=note)
    yield command_row(sandbox, "task", "gate", "review", target=8, note=f"shut, {note}")
    yield command_row(sandbox, "task", "list", note=note)

    first, again, edits = [], [], []
    for _ in range(LAUNCHES):
        with Probe(sandbox, [WIPDECK]) as probe:
            probe.ms_until("Sessions")
            probe.settle(2)
            for times in (first, again):
                times.append(probe.ms_after(f"{PREFIX}2", "Round-trip"))
                probe.settle(0.6)
                edits += [_edit_ms(sandbox, probe) for _ in range(EDITS_PER_OPENING)]
                probe.send(f"{PREFIX}1")
                probe.settle(0.6)
    yield Row(f"Tasks view, first opening, to the plan's text, {note}", median(first), target=100)
    yield Row(f"Tasks view, opened again, {note}", median(again), target=100)
    yield Row(f"An outside edit of a task shows, {note}", median(edits), target=200)


def _edit_ms(sandbox: Sandbox, probe: Probe) -> float:
    title = fresh_letter()
    began = perf_counter()
    write_task(sandbox, "current", "executing", title=title)
    shown = probe.ms_until(title, since=began)
    probe.settle(0.2)
    return shown
