"""The loop's own work per item, with instant models and Markdown tickets."""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from time import perf_counter, process_time
from typing import Any
from unittest.mock import patch

from benchmarks.support.rows import Row
from flows.loop import Request
from flows.runs.control import create_run, drive
from state.git.checkout import Checkout
from state.project import find_project
from tests.runs.support import Shop
from tests.support.sandbox import Sandbox

ITEMS = 20
FILES = 1000


def measure(sandbox: Sandbox) -> Iterator[Row]:
    sandbox.commit({f"src/{n % 20}/file{n}.py": f"value = {n}\n" for n in range(FILES)})
    shop, parts = Shop(sandbox), [f"part{number:02}" for number in range(ITEMS)]
    shop.builds(*parts)
    record = create_run(find_project(), "loop", Request(epic=shop.epic(*parts), auto=True), "loop")

    in_git: list[float] = []
    with _timing_git(in_git):
        began, busy = perf_counter(), process_time()
        drive(record)
        total, busy = perf_counter() - began, process_time() - busy
    assert set(shop.states().values()) == {"closed"}

    own, note = (total - sum(in_git)) / ITEMS * 1000, f"{ITEMS} items, {FILES:,} files"
    yield Row(
        f"Loop, per item, less git but with the tickets and stand-in models, {note}",
        own,
        target=300,
    )
    yield Row(f"Loop, per item, git included, {note}", total / ITEMS * 1000)
    yield Row("Loop, CPU time of its own process per item", busy / ITEMS * 1000)
    yield Row("Loop, runs of git per item", len(in_git) / ITEMS, "runs")
    yield Row("Loop, model calls per item", len(shop.models.calls()) / ITEMS, "calls", target=2)


def _timing_git(seconds: list[float]) -> AbstractContextManager[object]:
    spawn = Checkout._spawn

    def timed(*arguments: Any) -> Any:
        began = perf_counter()
        try:
            return spawn(*arguments)
        finally:
            seconds.append(perf_counter() - began)

    return patch.object(Checkout, "_spawn", timed)
