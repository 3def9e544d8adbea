"""A program that prints what a test gives it, and keeps every byte that it is sent."""

import os

from harness.host.client import Host
from harness.host.protocol import ListPanes, ReadScreen, Spawn
from state.types.panes import StateRules
from tests.support.waiting import wait_until

SCRIPT = 'stty raw -echo; printf "%s-ready\\r\\n" "$1"; cat "$0.out" & exec cat > "$0.in"'


class Puppet:
    def __init__(self, sandbox, name="puppet"):
        self.id = self.name = name
        self._stem = sandbox.folder / name
        self._mark = 0
        os.mkfifo(f"{self._stem}.out")
        self._out = open(os.open(f"{self._stem}.out", os.O_RDWR), "wb")  # noqa: SIM115
        self.command = ["sh", "-c", SCRIPT, str(self._stem), name]
        self.greeting = f"{name}-ready"

    @classmethod
    def opened(cls, sandbox, name="puppet"):
        """As a user would open it, so that the workspace knows it."""
        puppet = cls(sandbox, name)
        puppet.id = sandbox.json("pane", "new", "--name", name, "--", *puppet.command)["id"]
        return puppet

    @classmethod
    def spawned(cls, sandbox, host, name="puppet", **rules):
        puppet = cls(sandbox, name)
        spawn(host, name, puppet.command, **rules)
        puppet.wait_shown(puppet.greeting)
        return puppet

    def print(self, data):
        self._out.write(data.encode() if isinstance(data, str) else data)
        self._out.flush()

    def apply(self, data):
        """Print, and wait until the host has taken it in. Returns the answers that it drew."""
        self.print(data)
        self.print("\x1b[5n")
        return self.read_until(b"\x1b[0n")

    def read_until(self, end):
        """What it has been sent since the last call, up to `end`."""
        log = self._stem.with_suffix(".in")

        def unread():
            return log.read_bytes()[self._mark :] if log.exists() else b""

        wait_until(lambda: end in unread(), describe=lambda: repr(unread()[-300:]))
        heard = unread().partition(end)[0]
        self._mark += len(heard) + len(end)
        return heard

    def hears(self, terminal, keys):
        terminal.send(keys)
        terminal.send("§")
        return self.read_until("§".encode())

    def screen(self, scrollback=False):
        with Host.connect() as host:
            return host.call(ReadScreen(self.id, scrollback))

    def wait_shown(self, text):
        wait_until(lambda: text in "\n".join(self.screen().lines), describe=self.screen)

    @property
    def size(self):
        pane = self.screen().pane
        return pane.cols, pane.rows


def spawn(host, name, command, env=None, **rules):
    request = Spawn(
        id=name,
        project=os.getcwd(),
        name=name,
        harness=None,
        command=command,
        directory=os.getcwd(),
        env=dict(os.environ) | (env or {}),
        rules=StateRules(**rules),
    )
    return host.call(request)


def pane_of(host, name):
    return next(pane for pane in host.call(ListPanes()) if pane.name == name)


def is_running(pid):
    try:
        with open(f"/proc/{pid}/stat") as status:
            return status.read().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False
