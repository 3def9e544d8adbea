"""What `council` and `vet` take beyond their calls, with models that take a fixed time."""

import json
from collections.abc import Iterator
from statistics import median

from benchmarks.support.rows import Row
from benchmarks.support.timing import elapsed_ms
from tests.reviews.support import CART, CONFIRM, EMPTY_CART, FIRST, FIX_FIRST, LEAN, changes, team
from tests.support.sandbox import Sandbox

CALL_SECONDS = 4
FILES = 1000
RUNS = 3


def measure(sandbox: Sandbox) -> Iterator[Row]:
    sandbox.commit({f"src/{n % 20}/file{n}.py": f"value = {n}\n" for n in range(FILES)})
    sandbox.git("switch", "-qc", "topic")
    sandbox.commit({"cart.py": CART})
    models = team(sandbox)
    models.on(CONFIRM, "S1 confirmed: Why?\nCode: def mean\nL1 duplicate: S1")
    models.on(FIRST, changes(EMPTY_CART))
    models.on(LEAN, FIX_FIRST)
    models.on("", f"{EMPTY_CART}\n\nScore: 6/10")
    _slow_down(sandbox)
    for words in (["council"], ["vet", "topic"]):
        runs = [_timed(sandbox, words) for _ in range(RUNS)]
        whole, calls = (median(each) for each in zip(*runs, strict=True))
        what = f"`{words[0]}` less its final call, with calls of {CALL_SECONDS} s, {FILES:,} files"
        yield Row(what, whole, "ms", "its slowest parallel call", calls, 1.2)


def _slow_down(sandbox: Sandbox) -> None:
    config = sandbox.home / ".config/wipdeck/config.toml"
    waiting = json.dumps(["sh", "-c", f'sleep {CALL_SECONDS}; exec "$@"', "sh"])[:-1]
    config.write_text(config.read_text().replace("headless = [", f"headless = {waiting}, "))


def _timed(sandbox: Sandbox, words: list[str]) -> tuple[float, float]:
    whole = elapsed_ms(lambda: sandbox.run(*words, code=None))
    calls = sandbox.json("run", "show", sandbox.json("run", "list")[0]["run"])["calls"]
    *parallel, final = ((each["ended_at"] - each["started_at"]) * 1000 for each in calls)
    assert len(parallel) > 1
    return whole - final, max(parallel)
