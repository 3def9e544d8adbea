"""What the Runs view shows, read in one go."""

from pathlib import Path
from typing import NamedTuple

from flows.attention import open_alerts
from flows.runs import journal
from flows.runs.report import run_report
from state.paths import state_dir
from state.types.project import Project
from state.types.runs import RunRecord


class Reading(NamedTuple):
    runs: list[RunRecord]  # newest first
    costs: dict[str, float]
    calling: list[str]  # the runs that need the user, longest waiting first
    chosen: RunRecord | None = None
    report: str = ""
    output: tuple[str, ...] = ()


def read_runs(project: Project, wanted: str | None) -> Reading:
    runs = journal.runs_of(project.key)[::-1]
    by_id = {run.id: run for run in runs}
    calling = [alert.pane for alert in open_alerts() if alert.pane in by_id]
    reading = Reading(runs, journal.costs_by_run(project.key), calling)
    chosen = next((by_id[id] for id in (wanted, *calling, *by_id) if id in by_id), None)
    if chosen is None:
        return reading
    report = run_report(chosen, journal.shown_steps(chosen), journal.calls_in(chosen))
    output = tuple(journal.output_end(chosen).splitlines())
    return reading._replace(chosen=chosen, report=report, output=output)


def watched_folders(project: Project) -> list[Path]:
    unfinished = (run for run in journal.RUNS.all(project.key) if not run.is_over)
    return [state_dir("runs"), *map(journal.run_folder, unfinished)]
