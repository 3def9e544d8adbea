"""Reaching other machines, through the user's own OpenSSH and its config."""

import base64
import json
import subprocess
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress

import msgspec
from msgspec import Struct

from harness.process import REMOTE_FLAG
from state.config import load
from state.errors import WipdeckError
from state.types.machines import MachineStatus

SSH_FAILED, NOT_FOUND = 255, 127
NO_SSH = "--host needs ssh; install the OpenSSH client"
RETRY_AFTER_S = (1, 2, 5, 10)
# Without these, ssh can take many minutes to notice a dead link.
_KEEP_ALIVE = ("-o", "ServerAliveInterval=5", "-o", "ConnectTimeout=10")


class Machine(Struct, frozen=True, forbid_unknown_fields=True):
    ssh: str = ""  # the destination; by default, the machine's name
    ssh_args: tuple[str, ...] = ()
    command: str = "wipdeck"  # as its shell would take it
    directory: str = ""


class MachineSettings(Struct, frozen=True):
    hosts: dict[str, Machine] = {}


def machines() -> dict[str, Machine]:
    return load(None, MachineSettings).hosts


def ssh_command(
    name: str,
    words: Sequence[str],
    *,
    options: Sequence[str] = (),
    mirror: str = "",
    again: bool = False,
) -> list[str]:
    """Runs `wipdeck WORDS` there: in its configured directory, else in `mirror` if that exists.

    `again` is for coming back after the link was down.
    """
    machine = machines().get(name, Machine())
    destination = machine.ssh or name
    if not destination or destination.startswith("-"):
        raise WipdeckError(f"{destination!r} is not a host; give a name that ssh knows")
    # Encoded, the words mean the same to every login shell.
    call = {"words": list(words), "directory": machine.directory, "mirror": mirror, "again": again}
    token = base64.urlsafe_b64encode(json.dumps(call).encode()).decode()
    program = f'env PATH="$PATH:$HOME/.local/bin" {machine.command} {REMOTE_FLAG} {token}'
    return ["ssh", *machine.ssh_args, *_KEEP_ALIVE, *options, "--", destination, program]


def not_installed(name: str) -> str:
    return f"wipdeck was not found on {name}; install it there, or set `command` in [hosts.{name}]"


def check_reached(name: str, exit_code: int, said: str = "") -> None:
    """Raises if ssh ended before wipdeck ran on that machine."""
    if exit_code == NOT_FOUND:
        raise WipdeckError(not_installed(name))
    if exit_code == SSH_FAILED:
        cause = f". {said}" if said else ""
        raise WipdeckError(f"cannot reach {name}; check that `ssh {name}` works{cause}")


class MachineFollower:
    """Reports a machine's status from a thread, reconnecting by itself, until it is stopped."""

    def __init__(self, name: str, changed: Callable[[MachineStatus], None]) -> None:
        self._name = name
        self._changed = changed
        self._stopped = threading.Event()
        self._ssh: subprocess.Popen[bytes] | None = None
        threading.Thread(target=self._run, daemon=True).start()

    def stop(self) -> None:
        self._stopped.set()
        if self._ssh:
            self._ssh.terminate()

    def _run(self) -> None:
        failures = 0
        while not self._stopped.is_set():
            try:
                problem = self._follow()
            except (WipdeckError, OSError) as error:
                problem = str(error)
            if problem and not self._stopped.is_set():
                self._changed(MachineStatus(problem=problem))
            self._stopped.wait(RETRY_AFTER_S[min(failures, 3) if problem else -1])
            failures = failures + 1 if problem else 0

    def _follow(self) -> str:
        """Returns why the link ended, or nothing if the machine merely has no panes."""
        # Batch mode and a session of its own keep ssh from prompting over the workspace.
        options = ("-T", "-o", "BatchMode=yes")
        command = ssh_command(self._name, ["status", "--follow"], options=options)
        pipe, last_words = subprocess.PIPE, b""
        with subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=subprocess.STDOUT, start_new_session=True
        ) as self._ssh:
            if self._stopped.is_set():
                self._ssh.terminate()
            for line in self._ssh.stdout or ():
                last_words = b"" if self._report(line) else line
        if self._ssh.returncode == NOT_FOUND:
            return not_installed(self._name)
        cause = last_words.decode(errors="replace").strip() or "the link was lost"
        return cause if self._ssh.returncode else ""

    def _report(self, line: bytes) -> bool:
        with suppress(msgspec.DecodeError):  # a login script's chatter, or ssh's own words
            self._changed(msgspec.json.decode(line, type=MachineStatus))
            return True
        return False
