"""Bytes and echo while 33 lines a second scroll by, on a link of 512 kbit/s."""

from collections.abc import Iterator

from benchmarks.support.multiplexers import Multiplexer, attach, showing, streaming, tmux, workspace
from benchmarks.support.rows import Row
from tests.support.sandbox import Sandbox

BYTES_PER_SECOND = 512_000 // 8
SECONDS = 4


def measure(sandbox: Sandbox) -> Iterator[Row]:
    theirs, _ = _scrolling(tmux, sandbox)
    for name, multiplexer, target in (("Workspace", workspace, 10), ("`attach`", attach, 1.5)):
        rate, echo = _scrolling(multiplexer, sandbox)
        yield Row(f"{name}: output while scrolling", rate, "kB/s", "tmux", theirs, target)
        yield Row(f"{name}: echo while scrolling, at 512 kbit/s", echo, target=100)
        yield Row(
            f"{name}: Ctrl+C to prompt in a flood, at 512 kbit/s", _stop(multiplexer, sandbox)
        )
    yield Row("tmux: Ctrl+C to prompt in a flood, at 512 kbit/s", _stop(tmux, sandbox))


def _scrolling(multiplexer: Multiplexer, sandbox: Sandbox) -> tuple[float, float]:
    with showing(multiplexer, sandbox, streaming(33), bytes_per_second=BYTES_PER_SECOND) as probe:
        probe.send("\r")
        probe.read(2)  # until the screen is full
        before = probe.bytes_read
        probe.read(SECONDS)
        return (probe.bytes_read - before) / SECONDS / 1000, probe.echo_ms(30)


def _stop(multiplexer: Multiplexer, sandbox: Sandbox) -> float:
    script = f"trap 'echo; echo STOPPED; exec cat' INT; ({streaming(5000)})"
    with showing(multiplexer, sandbox, script, bytes_per_second=BYTES_PER_SECOND) as probe:
        probe.send("\r")
        probe.read(3)
        return probe.ms_after("\x03", "STOPPED")
