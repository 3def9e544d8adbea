"""Echo, start-up, floods and idleness of panes, at 200x50 beside tmux and Zellij."""

import random
import string
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks.support.multiplexers import (
    ECHOING,
    FLOOD,
    READY,
    Multiplexer,
    attach,
    showing,
    streaming,
    tmux,
    workspace,
    zellij,
)
from benchmarks.support.probe import Probe, cpu_seconds, fresh_letter, resident_mb
from benchmarks.support.rows import Row
from tests.support.sandbox import Sandbox

KEYS = 30
IDLE_SECONDS = 8


def measure(sandbox: Sandbox) -> Iterator[Row]:
    def beside_zellij(what: str, target: float, *scripts: str) -> Row:
        ours, theirs = (_echo(each, sandbox, *scripts) for each in (workspace, zellij))
        return Row(what, ours, "ms", "Zellij", theirs, target)

    yield from _idle(sandbox)
    yield beside_zellij("Key to echo", 0.3, ECHOING)
    yield beside_zellij("Key to echo, a hidden pane flooding", 0.3, ECHOING, FLOOD)
    yield beside_zellij("Key to echo, the pane printing 200 lines a second", 0.5, streaming(200))
    ours, theirs = (_echo(each, sandbox, ECHOING) for each in (attach, tmux))
    yield Row("`attach`: key to echo", ours, "ms", "tmux", theirs, 3)
    ours, theirs = (_start(each, sandbox) for each in (attach, zellij))
    yield Row("`attach`: launch to first echo", ours, "ms", "Zellij", theirs, 0.5)
    big = _big_file(sandbox.folder / "big.txt")
    theirs = _cat(tmux, sandbox, big)
    yield Row("`cat` of 50 MB", _cat(workspace, sandbox, big), "ms", "tmux", theirs, 1)
    yield Row("`attach`: `cat` of 50 MB", _cat(attach, sandbox, big), "ms", "tmux", theirs, 1)


def _echo(multiplexer: Multiplexer, sandbox: Sandbox, *scripts: str) -> float:
    with showing(multiplexer, sandbox, *scripts) as probe:
        probe.send("\r")
        probe.read(0.5)
        return probe.echo_ms(KEYS)


def _start(multiplexer: Multiplexer, sandbox: Sandbox) -> float:
    times = []
    with multiplexer(sandbox, [ECHOING]) as command:
        for _ in range(7):
            with Probe(sandbox, command) as probe:
                probe.ms_until(READY)
                probe.send(letter := fresh_letter())
                times.append(probe.ms_until(letter))
                probe.read(0.3)
    return median(times)


def _big_file(path: Path) -> Path:
    choose = random.Random(1).choices
    lines = "".join("".join(choose(string.ascii_lowercase + " ", k=99)) + "\n" for _ in range(1000))
    path.write_text(lines * 500)
    return path


def _cat(multiplexer: Multiplexer, sandbox: Sandbox, path: Path) -> float:
    script = f"echo {READY}; read go; cat {path}; echo THE-END; exec cat"
    with showing(multiplexer, sandbox, script) as probe:
        return probe.ms_after("\r", "THE-END")


def _idle(sandbox: Sandbox) -> Iterator[Row]:
    with showing(workspace, sandbox, *[ECHOING] * 20) as probe:
        host = sandbox.host_pid()
        panes = {pane["pid"] for pane in sandbox.json("pane", "list")}
        children = map(int, Path(f"/proc/{host}/task/{host}/children").read_text().split())
        ours = [probe.process.pid, host, *(pid for pid in children if pid not in panes)]
        probe.read(3)
        before = cpu_seconds(ours)
        probe.read(IDLE_SECONDS)
        percent = (cpu_seconds(ours) - before) / IDLE_SECONDS * 100
        yield Row("20 idle panes: CPU of the workspace, host and keeper", percent, "%", target=0.5)
        yield Row("20 idle panes: their memory", resident_mb(ours), "MB", target=150)
