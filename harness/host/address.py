"""Where this machine's host keeps its socket, lock and log."""

import os
import socket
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


def dial(connection: socket.socket) -> None:
    path = host_folder() / SOCKET
    if fits_socket(path):
        connection.connect(str(path))
        return
    from tempfile import TemporaryDirectory

    with TemporaryDirectory(dir="/tmp") as short:  # $TMPDIR may be as long as the home
        Path(short, SOCKET).symlink_to(path)
        connection.connect(f"{short}/{SOCKET}")
