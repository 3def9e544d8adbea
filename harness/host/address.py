"""Where this machine's host keeps its socket, lock and log."""

import os
from pathlib import Path

from state.paths import state_dir

SOCKET, LOCK, LOG = "host.sock", "host.pid", "host.log"
# In every pane: a pipe that takes one status report a line.
STATUS_VARIABLE = "WIPDECK_STATUS"


def host_folder() -> Path:
    """One per machine, since a home folder may be shared between several."""
    # Only the first label: the domain changes with the network that a laptop is on.
    return state_dir("host", os.uname().nodename.partition(".")[0] or "localhost")


def fits_socket(path: Path) -> bool:
    return len(os.fsencode(path)) < 104
