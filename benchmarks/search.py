"""Search beside fast-resume and ripgrep, and the workspace beside a 3 GB OpenCode store."""

import shutil
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from statistics import median

from benchmarks.support import stores
from benchmarks.support.peers import peer
from benchmarks.support.probe import Probe, fresh_letter
from benchmarks.support.rows import Row
from benchmarks.support.stores import MESSAGES_PER_SESSION, WORDS
from benchmarks.support.timing import command_row, elapsed_ms, median_ms, runner
from flows.search import find_indexed, update_index
from state.project import find_project
from state.types.search import Query
from tests.stores.made import ClaudeSession
from tests.support.sandbox import WIPDECK, Sandbox
from tests.support.terminal import PREFIX
from tui.views.search import PAGE_OF_HITS

RUNS = 7
OPENCODE_SESSIONS = 5000
QUERIES = {
    "a rare word": WORDS[20_000],
    "a word in every session": WORDS[30],
    "two words, one half typed": f"{WORDS[30]} {WORDS[900][:4]}",
}


def measure(sandbox: Sandbox) -> Iterator[Row]:
    for sessions in (range(500), range(500, 5000)):
        stores.claude_store(sandbox.home, sandbox.project, sessions)
        size = f"{sessions.stop * MESSAGES_PER_SESSION:,} messages"
        yield _first_index(sandbox, size, runs=3 if sessions.start == 0 else 1)
        yield from _queries(sandbox, size)
        yield _key_to_hit(sandbox, size)
    for folder in (".claude", ".cache"):
        shutil.rmtree(sandbox.home / folder)
    yield from _large_store(sandbox)


def _first_index(sandbox: Sandbox, size: str, runs: int) -> Row:
    def cold(name: str, *command: object) -> float:
        shutil.rmtree(sandbox.home / ".cache" / name, ignore_errors=True)
        return elapsed_ms(runner(sandbox, [*command, WORDS[20_000]]))

    rounds = [
        (cold("wipdeck", WIPDECK, "search"), cold("fast-resume", peer("fr"), "--list"))
        for _ in range(runs)
    ]
    ours, theirs = map(median, zip(*rounds, strict=True))
    return Row(f"First index, {size}", ours, "ms", "fast-resume", theirs, 1)


def _queries(sandbox: Sandbox, size: str) -> Iterator[Row]:
    def in_app(text: str) -> Callable[[], object]:
        return partial(find_indexed, find_project(), Query(text, limit=PAGE_OF_HITS))

    for what, text in QUERIES.items():
        ours, theirs = median_ms(in_app(text), runner(sandbox, [peer("fr"), "--list", text]))
        yield Row(f"Query in the app, {what}, {size}", ours, "ms", "fast-resume", theirs, 0.5)
    rare = WORDS[20_000]
    ours, theirs = median_ms(
        in_app(rare), runner(sandbox, [peer("rg"), "-il", rare, sandbox.home / ".claude"])
    )
    yield Row(f"Query in the app, a rare word, {size}", ours, "ms", "ripgrep", theirs)
    row = command_row(sandbox, "search", rare, target=8)
    yield row._replace(what=f"`search WORD`, {size}")


def _key_to_hit(sandbox: Sandbox, size: str) -> Row:
    titles = {fresh_letter(): fresh_letter() * 6 for _ in range(RUNS)}
    for key, title in titles.items():
        ClaudeSession(sandbox, f"s{ord(key)}").user(title).reply(key)
    update_index(find_project())
    times = []
    with Probe(sandbox, [WIPDECK]) as ui:
        ui.ms_until("Sessions")
        ui.send(f"{PREFIX}6")
        ui.read(2)
        for key, title in titles.items():
            times.append(ui.ms_after(key, title))
            ui.send("\x7f")
            ui.settle()
    return Row(f"A key in Search to its hit on screen, {size}", median(times))


def _large_store(sandbox: Sandbox) -> Iterator[Row]:
    other = sandbox.folder / "large"
    path = stores.opencode_store(other, sandbox.project, OPENCODE_SESSIONS)
    large = {"OPENCODE_DB": str(path)}
    size = f"{path.stat().st_size / 1e9:.1f} GB OpenCode store"
    sandbox.run("stop", code=None)

    def first_frame(env: dict[str, str]) -> float:
        with Probe(sandbox, [WIPDECK], env=env) as ui:
            return ui.ms_until("Sessions")

    with Probe(sandbox, [WIPDECK], env=large) as ui:
        ui.ms_until("Sessions")
        listed = ui.ms_after(f"{PREFIX}6", "opencode")
        yield Row(f"Recent sessions on screen, no index yet, {size}", listed, target=2000)
        busy = ui.echo_ms(20)
        waited = elapsed_ms(partial(sandbox.run, "search", "x", env=large, timeout=900))
        ui.settle()
        yield Row(
            f"Echo in Search while it indexes, {size}", busy, "ms", "afterwards", ui.echo_ms(20)
        )
        ui.send(f"{PREFIX}1")
        ui.settle()
    yield Row(f"The rest of the first index, {size}", waited / 1000, "s")

    with closing(sqlite3.connect(path)) as store, store:
        stores.add_opencode_turn(store, 7, 99, "newcomer", "")
    again = elapsed_ms(partial(sandbox.run, "search", "newcomer", env=large))
    yield Row(f"`search` after one new message, {size}", again)

    shutil.rmtree(sandbox.home / ".cache")
    rounds = [(first_frame(large), first_frame({})) for _ in range(RUNS)]
    full, empty = map(median, zip(*rounds, strict=True))
    yield Row(f"First frame, {size}", full, "ms", "an empty store", empty, 1.1)
