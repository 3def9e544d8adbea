"""Ends a demo's processes and removes its scratch home, even after the demo itself was killed."""

import asyncio
import os
import shutil
import sys
from contextlib import suppress
from pathlib import Path

from flows.panes import stop_project
from harness.host.client import Host, HostDown
from harness.host.processes import end_session_of
from state.project import find_project

PROJECT = "shop"


def clean_up(scratch: Path) -> None:
    try:
        stop_project(find_project(scratch / PROJECT))
    finally:
        # With its keeper and indexer, which would write into the scratch home after it has gone.
        with suppress(HostDown), Host.connect() as host:
            asyncio.run(end_session_of(os.getsid(host.pid)))
        shutil.rmtree(scratch, ignore_errors=True)


if __name__ == "__main__":
    clean_up(Path(sys.argv[1]))
