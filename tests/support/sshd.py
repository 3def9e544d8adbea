"""A real OpenSSH server on the loopback interface, with scratch keys and a link to cut."""

import contextlib
import getpass
import json
import shutil
import socket
import subprocess
import threading

from tests.support.sandbox import WIPDECK
from tests.support.waiting import wait_until


class Sshd:
    """Makes `far`, another Sandbox, reachable from `near` as the host `box`."""

    def __init__(self, near, far):
        keys = far.folder
        for name in ("host_key", "user_key"):
            subprocess.run(
                ["ssh-keygen", "-qt", "ed25519", "-N", "", "-f", keys / name], check=True
            )
        with socket.create_server(("127.0.0.1", 0)) as free:
            self._port = free.getsockname()[1]
        variables = " ".join(
            f'"{name}={value}"' for name, value in far.env.items() if name != "TERM"
        )
        (keys / "sshd_config").write_text(
            f"ListenAddress 127.0.0.1:{self._port}\nHostKey {keys}/host_key\nPidFile none\n"
            f"AuthorizedKeysFile {keys}/user_key.pub\nStrictModes no\nPermitUserRC no\n"
            f"UsePAM no\nPasswordAuthentication no\nSetEnv {variables}\n"
        )
        program = shutil.which("sshd", path="/usr/sbin:/usr/bin")
        self._process = subprocess.Popen([program, "-D", "-e", "-f", keys / "sshd_config"])
        wait_until(self._is_listening)

        self.is_up = True
        self._ends = []
        self._relay = socket.create_server(("127.0.0.1", 0))
        threading.Thread(target=self._accept, daemon=True).start()
        (keys / "ssh_config").write_text(
            f"Host box\nHostName 127.0.0.1\nPort {self._relay.getsockname()[1]}\n"
            f"User {getpass.getuser()}\nIdentityFile {keys}/user_key\nIdentityAgent none\n"
            f"UserKnownHostsFile {keys}/known_hosts\nStrictHostKeyChecking no\nLogLevel ERROR\n"
        )
        settings = {"ssh_args": ["-F", f"{keys}/ssh_config"], "command": str(WIPDECK)}
        settings["directory"] = str(far.project)
        near.configure(
            "\n".join(["[hosts.box]", *(f"{k} = {json.dumps(v)}" for k, v in settings.items())])
        )

    def cut(self):
        """Drop every connection, and refuse new ones until `is_up` is set again."""
        self.is_up = False
        while self._ends:
            with contextlib.suppress(OSError), self._ends.pop() as end:
                end.shutdown(socket.SHUT_RDWR)

    def close(self):
        self.cut()
        self._relay.shutdown(socket.SHUT_RDWR)
        self._relay.close()
        self._process.terminate()
        self._process.wait()

    def _is_listening(self):
        assert self._process.poll() is None, "sshd did not start"
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self._port)) == 0

    def _accept(self):
        with contextlib.suppress(OSError):
            while near := self._relay.accept()[0]:
                if not self.is_up:
                    near.close()
                    continue
                far = socket.create_connection(("127.0.0.1", self._port))
                self._ends += [near, far]
                for ends in ((near, far), (far, near)):
                    threading.Thread(target=_pump, args=ends, daemon=True).start()


def _pump(source, sink):
    with contextlib.suppress(OSError):
        while data := source.recv(1 << 16):
            sink.sendall(data)
        sink.shutdown(socket.SHUT_WR)
