"""wipdeck, tmux and Zellij, each showing one shell script while others run out of sight."""

import json
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager

from benchmarks.support.peers import peer
from benchmarks.support.probe import Probe
from tests.support.sandbox import WIPDECK, Sandbox

READY = "ready-to-type"
ECHOING = f"echo {READY}; exec cat"
FLOOD = "exec yes 'a hidden pane prints this line over and over, as fast as anything will take it'"
ZELLIJ_CONFIG = "show_startup_tips false\nshow_release_notes false\nsession_serialization false\n"

Command = list[object]
# Starts the scripts, and gives the command that shows the first.
Multiplexer = Callable[[Sandbox, Sequence[str]], AbstractContextManager[Command]]


def streaming(lines_per_second: int) -> str:
    """Lines that have little in common, as in a build log or a model's reply."""
    code = (
        "import random, string, time\n"
        "while True:\n"
        "    words = (random.choices(string.ascii_lowercase, k=7) for _ in range(14))\n"
        '    print(*map("".join, words), flush=True)\n'
        f"    time.sleep(1 / {lines_per_second})"
    )
    return f"echo {READY}; read go; exec {sys.executable} -c '{code}'"


@contextmanager
def workspace(sandbox: Sandbox, scripts: Sequence[str]) -> Iterator[Command]:
    for number, script in reversed(list(enumerate(scripts))):  # the newest pane takes the keys
        sandbox.run("pane", "new", "--name", f"pane{number}", "--", "sh", "-c", script)
    try:
        yield [WIPDECK]
    finally:
        sandbox.run("stop")


@contextmanager
def attach(sandbox: Sandbox, scripts: Sequence[str]) -> Iterator[Command]:
    with workspace(sandbox, scripts):
        yield [WIPDECK, "attach", "pane0"]


@contextmanager
def tmux(sandbox: Sandbox, scripts: Sequence[str]) -> Iterator[Command]:
    command: Command = [peer("tmux"), "-u", "-f", "/dev/null", "-S", sandbox.folder / "tmux"]
    _run(sandbox, *command, "new-session", "-d", "-x", 200, "-y", 50, scripts[0])
    try:
        for script in scripts[1:]:
            _run(sandbox, *command, "new-window", "-d", script)
        yield [*command, "attach"]
    finally:
        _run(sandbox, *command, "kill-server")


@contextmanager
def zellij(sandbox: Sandbox, scripts: Sequence[str]) -> Iterator[Command]:
    config, layout = sandbox.folder / "zellij.kdl", sandbox.folder / "layout.kdl"
    config.write_text(ZELLIJ_CONFIG)
    tabs = (f'tab {{ pane command="sh" {{ args "-c" {json.dumps(each)}; }}; }}' for each in scripts)
    layout.write_text("layout {\n" + "\n".join(tabs) + "\n}\n")
    command: Command = [
        "env",
        f"ZELLIJ_SOCKET_DIR={sandbox.folder}/z",
        peer("zellij"),
        "-c",
        config,
    ]
    try:
        with Probe(sandbox, [*command, "-s", "b", "-n", layout]) as first:
            first.ms_until(READY)
            first.send("x\x7f")  # until it has had a key, every start is half a second slower
            first.read(0.5)
        yield [*command, "attach", "b"]
    finally:
        _run(sandbox, *command, "delete-session", "--force", "b")


@contextmanager
def showing(
    multiplexer: Multiplexer, sandbox: Sandbox, *scripts: str, bytes_per_second: int | None = None
) -> Iterator[Probe]:
    with (
        multiplexer(sandbox, scripts) as command,
        Probe(sandbox, command, bytes_per_second=bytes_per_second) as probe,
    ):
        probe.ms_until(READY)
        probe.read(1)
        yield probe


def _run(sandbox: Sandbox, *command: object) -> None:
    subprocess.run(list(map(str, command)), env=sandbox.env, capture_output=True, timeout=30)
