"""What the Runs view shows, read in one go."""

from functools import lru_cache
from pathlib import Path
from textwrap import wrap
from typing import NamedTuple

from flows.attention import open_alerts
from flows.runs import journal
from flows.runs.report import run_report
from flows.runs.run import SPEAKS
from state.paths import state_dir
from state.types.project import Project
from state.types.runs import RunRecord

LEAST_ROOM = 20


class Reading(NamedTuple):
    runs: list[RunRecord]  # newest first
    costs: dict[str, float]
    calling: list[str]  # the runs that need the user, longest waiting first
    chosen: RunRecord | None = None
    report: str = ""
    output: tuple[str, ...] = ()


def read_runs(project: Project, wanted: str | None, width: int = 0) -> Reading:
    runs = journal.runs_of(project.key)[::-1]
    by_id = {run.id: run for run in runs}
    calling = [alert.pane for alert in open_alerts() if alert.pane in by_id]
    reading = Reading(runs, journal.costs_by_run(project.key), calling)
    chosen = next((by_id[id] for id in (wanted, *calling, *by_id) if id in by_id), None)
    if chosen is None:
        return reading
    report = run_report(chosen, journal.shown_steps(chosen), journal.calls_in(chosen))
    lines = journal.output_end(chosen).splitlines()
    output = tuple(row for line in lines for row in _wrapped(line, width))
    return reading._replace(chosen=chosen, report=report, output=output)


@lru_cache(maxsize=8192)
def _wrapped(line: str, width: int) -> list[str]:
    """Only a model's words are prose. A command's output keeps its columns."""
    speaker, mark, words = line.partition(SPEAKS)
    room = width - len(speaker + mark)
    if not mark or len(words) <= room or room < LEAST_ROOM:
        return [line]
    return [f"{speaker}{mark}{row}" for row in wrap(words, room)]


def watched_folders(project: Project) -> list[Path]:
    unfinished = (run for run in journal.RUNS.all(project.key) if not run.is_over)
    return [state_dir("runs"), *map(journal.run_folder, unfinished)]
