"""What runs in a run's pane. The Runs view says how it ended, so the pane then closes."""

import os
import sys
from contextlib import suppress

from flows.panes import close_pane
from flows.runs.control import drive
from flows.runs.hosted import panes_of
from flows.runs.journal import RUNS
from harness.process import PANE_VARIABLE
from state.errors import WipdeckError
from state.types.text import printable


def main(run_id: str) -> None:
    record = RUNS.find(run_id)
    if record is None:
        sys.exit(f"run {run_id} is no longer recorded")
    print(f"\x1b]7501;state=working\x1b\\{record.flow}: {record.title}", flush=True)
    with suppress(WipdeckError, OSError):
        drive(record, _echo)
    for member in panes_of(record):
        if member.id == os.environ.get(PANE_VARIABLE):
            close_pane(member)


def _echo(line: str) -> None:
    with suppress(OSError):  # a pane that is being closed pauses the run, and does not fail it
        print(printable(line), flush=True)


main(sys.argv[1])
