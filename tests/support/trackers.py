"""The pinned trackers' tools, for a Sandbox. scripts/install-trackers installs them."""

import contextlib
import os
import re
import shutil
import socket
import socketserver
import subprocess
import tempfile
import threading
from pathlib import Path

import pytest

from tests.support.harnesses import INSTALLS
from tests.support.waiting import wait_until

PROGRAMS = {"dex": "dex/node_modules/.bin/dex", "gh": "gh/bin/gh", "bd": "beads/bin/bd"}

_DOLT_CALL = re.compile(rb"CALL DOLT_\w+\(", re.IGNORECASE)
_DOLT_TABLES = """
    CREATE TABLE dolt_ignore (pattern VARCHAR(255) PRIMARY KEY, ignored BOOL);
    CREATE TABLE dolt_status (table_name TEXT, staged BOOL, status TEXT);
"""


def link_tool(sandbox, name):
    program = INSTALLS / PROGRAMS[name]
    if not program.exists():
        pytest.skip(f"{name} is missing: run scripts/install-trackers")
    (sandbox.bin / name).symlink_to(program)
    if name == "dex" and not (sandbox.bin / "node").exists():
        node = os.environ.get("WIPDECK_TEST_NODE") or shutil.which("node")
        (sandbox.bin / "node").symlink_to(node)


@contextlib.contextmanager
def beads(sandbox):
    """The real `bd`, set up in the sandbox's repository. MySQL stands in for its Dolt server."""
    link_tool(sandbox, "bd")
    with _mysql("shop") as path, socketserver.ThreadingTCPServer(("127.0.0.1", 0), _Relay) as relay:
        relay.daemon_threads, relay.mysql = True, path
        threading.Thread(target=relay.serve_forever, args=(0.02,), daemon=True).start()
        port = str(relay.server_address[1])
        options = ["--stealth", "--skip-hooks", "--skip-agents", "--server-port", port]
        init = [sandbox.bin / "bd", "init", "--prefix", "shop", *options]
        subprocess.run(init, cwd=sandbox.project, env=sandbox.env, input="", check=True)
        (sandbox.project / ".beads/dolt-server.port").write_text(port)
        yield
        relay.shutdown()


@contextlib.contextmanager
def _mysql(database):
    programs = INSTALLS / "beads/bin"
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        path = f"{folder}/socket"
        server = [programs / "mysqld", "--no-defaults", "--user=root", f"--datadir={folder}/data"]
        subprocess.run([*server, "--initialize-insecure"], check=True)
        options = ["--skip-networking", "--mysqlx=0", "--skip-log-bin", "--sql-mode="]
        with subprocess.Popen([*server, *options, f"--socket={path}"]) as process:
            try:
                client = [programs / "mysql", "--no-defaults", "-uroot", "-S", path, "-e"]
                wait_until(Path(path).exists, 60)
                setup = f"CREATE DATABASE {database}; USE {database}; {_DOLT_TABLES}"
                wait_until(lambda: subprocess.run([*client, setup]).returncode == 0)
                yield path
            finally:
                process.kill()


class _Relay(socketserver.BaseRequestHandler):
    """Turns Dolt's version-control calls into statements of the same length that do nothing."""

    def handle(self):
        with socket.socket(socket.AF_UNIX) as mysql:
            mysql.connect(self.server.mysql)
            threading.Thread(target=_pump, args=(mysql, self.request, bytes), daemon=True).start()
            _pump(self.request, mysql, _without_dolt)


def _without_dolt(data):
    return _DOLT_CALL.sub(lambda call: b"DO CONCAT(".ljust(len(call[0])), data)


def _pump(source, sink, change):
    with contextlib.suppress(OSError):
        while data := source.recv(1 << 20):
            sink.sendall(change(data))
