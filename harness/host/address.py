"""Where this machine's host keeps its socket, lock and log."""

import os
import socket

SOCKET, LOCK, LOG = "host.sock", "host.pid", "host.log"
# In every pane: a pipe that takes one status report a line.
STATUS_VARIABLE = "WIPDECK_STATUS"
GATE_SUFFIX, PROMPT_WAITS = ".gate", "prompt=waits"
# The script for a pane's prompt hook; see `prompt_gate`. `<>` opens a pipe without waiting.
AWAIT_SNAPSHOT = (
    f'gate="${STATUS_VARIABLE}{GATE_SUFFIX}"; [ -p "$gate" ] && '
    f'{{ echo {PROMPT_WAITS} 1<>"${STATUS_VARIABLE}"; read -r _; }} 3<>"$gate" <"$gate" 3>&-'
)


def _machine_name() -> str:
    """Each machine has a folder of its own, since a home may be shared between several."""
    # Only the first label: the domain changes with the network that a laptop is on.
    return os.uname().nodename.partition(".")[0] or "localhost"


def host_folder() -> str:
    """Worked out without `state.paths`, whose imports would be a third of `attach`'s start."""
    states = os.environ.get("XDG_STATE_HOME", "")
    states = states if os.path.isabs(states) else os.path.expanduser("~/.local/state")
    return os.path.join(states, "wipdeck", "host", _machine_name())


def fits_socket(path: str | os.PathLike[str]) -> bool:
    return len(os.fsencode(path)) < 104


def dial(connection: socket.socket) -> None:
    path = os.path.join(host_folder(), SOCKET)
    if fits_socket(path):
        connection.connect(path)
        return
    from tempfile import TemporaryDirectory

    with TemporaryDirectory(dir="/tmp") as short:  # $TMPDIR may be as long as the home
        os.symlink(path, f"{short}/{SOCKET}")
        connection.connect(f"{short}/{SOCKET}")
