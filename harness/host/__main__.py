"""Starts the host: take the lock, listen, detach. The arguments are the companion's command."""

import fcntl
import os
import signal
import socket
import sys
import time
from contextlib import suppress
from pathlib import Path

from harness.host.address import LOCK, LOG, SOCKET, STATUS_VARIABLE, host_folder
from harness.process import AGENT_MARK, PANE_VARIABLE

MAX_LOG_BYTES = 1 << 20


def main() -> None:
    folder = Path(host_folder())
    folder.mkdir(parents=True, exist_ok=True)
    folder.chmod(0o700)
    os.chdir(folder)  # so that the socket binds by a short path
    lock = os.open(LOCK, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        time.sleep(0.05)  # another is starting or ending; the client tries again
        return
    os.ftruncate(lock, 0)
    if Path(LOG).exists() and Path(LOG).stat().st_size > MAX_LOG_BYTES:
        os.truncate(LOG, 0)
    Path(SOCKET).unlink(missing_ok=True)
    listener = socket.socket(socket.AF_UNIX)
    listener.bind(SOCKET)
    listener.listen(128)
    if os.fork():
        os._exit(0)
    with suppress(OSError):  # it is only a note, and a full disk must not keep panes from starting
        os.write(lock, str(os.getpid()).encode())
    _forget_starter()

    from harness.host.daemon import serve

    serve(listener, folder, sys.argv[1:])


def _forget_starter() -> None:
    """Keep the starter's marks and ignored signals from reaching the companion and the panes."""
    for name in (AGENT_MARK, PANE_VARIABLE, STATUS_VARIABLE):
        os.environ.pop(name, None)
    signal.pthread_sigmask(signal.SIG_SETMASK, [])
    for name in ("HUP", "INT", "QUIT", "TSTP", "TTIN", "TTOU", "WINCH"):
        signal.signal(signal.Signals[f"SIG{name}"], signal.SIG_DFL)


if __name__ == "__main__":
    main()
