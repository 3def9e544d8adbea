"""The Diff view on a huge change and in a huge repository, beside lazygit, delta and git."""

import shutil
import subprocess
import time
from collections.abc import Iterator
from statistics import median

from benchmarks.support.peers import peer
from benchmarks.support.probe import Probe, fresh_letter
from benchmarks.support.rows import Row
from state.git.checkout import Checkout
from state.git.snapshots import take_snapshot
from tests.support.sandbox import WIPDECK, Sandbox
from tests.support.terminal import PREFIX

FILES, CHANGED_LINES, LARGE_REPOSITORY = 1000, 100, 50_000
ROUNDS = 3
# The first changed word of the first file, which every program shows first.
FIRST = "FIRSTWORD"
MOVES = ("j", "\x04", "\x06", "]", "J", "G", "K", "\x15", "g")


def measure(sandbox: Sandbox) -> Iterator[Row]:
    sandbox.git("config", "--global", "gc.auto", "0")  # it would run behind the measurements
    yield from _huge_change(sandbox)
    shutil.rmtree(sandbox.project / ".git")
    shutil.rmtree(sandbox.project / "src")
    yield from _huge_repository(sandbox)


def _module(number: int, word: str) -> str:
    """Blocks of five lines that differ, far enough apart to be hunks of their own."""
    return "".join(
        f"def step_{number}_{block}(rows):\n"
        + "".join(f"    {word} = rows[{line}] * {block}  # scaled\n" for line in range(5))
        + "    return rows\n"
        + "".join(f"LIMIT_{number}_{block}_{line} = {line}\n" for line in range(6))
        for block in range(CHANGED_LINES // 10)
    )


def _huge_change(sandbox: Sandbox) -> Iterator[Row]:
    names = [f"src/part{number // 50:02}/module{number:04}.py" for number in range(FILES)]
    sandbox.commit({name: _module(number, "old") for number, name in enumerate(names)})
    for number, name in enumerate(names):
        sandbox.write(name, _module(number, "fresh" if number else FIRST))
    config = sandbox.home / ".config/lazygit/config.yml"
    config.parent.mkdir(parents=True)
    config.write_text("disableStartupPopups: true\ngit:\n  autoFetch: false\n")
    started = time.perf_counter()
    subprocess.run(
        f"git diff | {peer('delta')}",
        shell=True,
        cwd=sandbox.project,
        check=True,
        capture_output=True,
    )
    delta = (time.perf_counter() - started) * 1000
    ours, whole, moves, lazygit = [], [], [], []
    for _ in range(ROUNDS):
        with Probe(sandbox, [peer("lazygit")]) as probe:
            lazygit.append(probe.ms_until(FIRST))
        with _workspace(sandbox) as probe:
            started = time.perf_counter()
            ours.append(probe.ms_after(f"{PREFIX}3", FIRST))
            whole.append(probe.ms_until("+50000", since=started))
            probe.settle(1.5)
            moves += [_ms_to_draw(probe, key) for key in MOVES * 3]
            _leave(probe)
    what = f"Diff of {FILES * CHANGED_LINES:,} lines"
    yield Row(f"{what}: first screen", median(ours), "ms", "lazygit", median(lazygit), 0.5)
    yield Row(f"{what}: all {FILES:,} files", median(whole), "ms", "delta", delta)
    yield Row(f"{what}: scroll or jump, median", median(moves), target=30)
    slowest = max(median(moves[at :: len(MOVES)]) for at in range(len(MOVES)))
    yield Row(f"{what}: the slowest kind of jump", slowest, target=30)


def _workspace(sandbox: Sandbox) -> Probe:
    """Open and at rest on Sessions, with nothing of the change read or stored yet."""
    shutil.rmtree(Checkout.at(sandbox.project).store)
    probe = Probe(sandbox, [WIPDECK])
    probe.ms_until("Sessions")
    probe.settle(2)
    return probe


def _leave(probe: Probe) -> None:
    probe.send(f"{PREFIX}1")
    probe.settle(2)  # the view stores what was last seen


def _ms_to_draw(probe: Probe, key: str) -> float:
    """Until the last byte of the frame, where the cursor's mark is not always redrawn."""
    sent = last = time.perf_counter()
    probe.send(key)
    while drawn := probe.read(0.25, "\x1b"):
        last = drawn
    return (last - sent) * 1000


def _huge_repository(sandbox: Sandbox) -> Iterator[Row]:
    files = {f"src/d{n // 1000}/d{n // 50}/f{n}.txt": f"{n}\n" for n in range(LARGE_REPOSITORY)}
    sandbox.commit(files | {".gitignore": "node_modules/\n"})
    sandbox.git("gc", "--quiet")
    for number in range(2000):
        sandbox.write(f"node_modules/package{number}/index.js", "")
    sandbox.write("src/d0/d0/f0.txt", f"{FIRST}\n")
    edits, statuses, snapshots = [], [], []
    with _workspace(sandbox) as probe:
        probe.ms_after(f"{PREFIX}3", FIRST)
        for _ in range(2 * ROUNDS):
            probe.settle(1.5)
            started = time.perf_counter()
            sandbox.git("status")
            statuses.append((time.perf_counter() - started) * 1000)
            probe.settle(1.5)
            letter, started = fresh_letter(), time.perf_counter()
            sandbox.write("src/d0/d0/f0.txt", f"{letter}\n")
            edits.append(probe.ms_until(letter, since=started))
        _leave(probe)
    for _ in range(ROUNDS):
        started = time.perf_counter()
        take_snapshot(Checkout.at(sandbox.project))
        snapshots.append((time.perf_counter() - started) * 1000)
    status, what = median(statuses), f"{LARGE_REPOSITORY:,} files"
    yield Row(
        f"{what}: an edit shows",
        median(edits),
        "ms",
        "git status",
        status,
        round(1.5 + 100 / status, 2),
    )
    yield Row(f"{what}: a turn's snapshot", median(snapshots), "ms", "git status", status)
