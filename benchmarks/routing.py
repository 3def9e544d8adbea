"""What a provider that answers 500 costs, under the default retries, before the next model."""

import os
from collections.abc import Iterator

from benchmarks.support.rows import Row
from benchmarks.support.timing import elapsed_ms
from tests.support.harnesses import NAMES, install
from tests.support.model_server import Fail, ModelServer
from tests.support.sandbox import Sandbox

ATTEMPTS = 4  # three on the first model, and one on the second


def measure(sandbox: Sandbox) -> Iterator[Row]:
    for name in NAMES:
        box, model = Sandbox(sandbox.folder / name), ModelServer()
        yield _dead_provider(box, model, name)
        model.close()


def _dead_provider(box: Sandbox, model: ModelServer, name: str) -> Row:
    harness = install(name, box, model)
    first, second = harness.id, f"{harness.id}:{harness.other_model}"
    box.configure(f'[presets.default]\noracle = ["{first}", "{second}"]\nexplorer = ["{second}"]')
    answer, alive = model.answer, os.path.basename(harness.other_model)
    model.answer = lambda request: answer(request) if alive in request.model else Fail(500)
    healthy = min(elapsed_ms(lambda: box.run("ask", "explorer", "Hello")) for _ in range(2))
    dead = elapsed_ms(lambda: box.run("ask", "oracle", "Hello"))
    what = f"{name}: a dead provider, beyond the harness's start-ups"
    return Row(what, (dead - ATTEMPTS * healthy) / 1000, "s", target=15)
