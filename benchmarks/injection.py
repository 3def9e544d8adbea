"""What injection adds to the time from launching a harness until its model has the first prompt.

Both sides run in a pane of the same host, and are typed into once they report that they are ready.
A bare harness that makes no such report is typed into as soon as its input box shows.
"""

import os
import time
from collections.abc import Iterator
from contextlib import chdir, closing
from statistics import median
from unittest.mock import patch

from msgspec.structs import replace

from benchmarks.support.rows import Row
from flows.hosting import connect
from flows.launch import plan_launch
from flows.members import MEMBERS
from flows.panes import new_member
from harness.adapter import Adapter
from harness.adapters import adapter_for
from harness.host.client import Host
from harness.host.protocol import Close, ReadScreen, Spawn, TypePrompt
from state.project import find_project
from state.types.panes import StateRules
from tests.support.harnesses import NAMES, install
from tests.support.model_server import ModelServer
from tests.support.sandbox import Sandbox

ROUNDS = {"claude": 21, "codex": 11, "omp": 5, "opencode1": 3, "opencode2": 5}
BARE, INJECTED = "no injection", "injected"
BARE_FLAGS = {"opencode2": ["--standalone"], "codex": ["--no-daemon"]}
REPORT_BY_THEMSELVES = ("claude", "codex")
GLANCE_SECONDS = 0.005
REST_SECONDS = 0.5  # for the work that follows the end of a turn
ENTER_AGAIN_SECONDS = 0.2
PATIENCE_SECONDS = 90


def measure(sandbox: Sandbox) -> Iterator[Row]:
    for name in NAMES:
        # A home of its own, since OpenCode 2 greets a user of OpenCode 1 with a dialog.
        own = Sandbox(sandbox.folder.with_name(name))
        with closing(own), closing(ModelServer()) as model, chdir(own.project):
            yield from _measure(own, model, name)


def _measure(sandbox: Sandbox, model: ModelServer, name: str) -> Iterator[Row]:
    sandbox.commit({f"src/file{n}.py": "" for n in range(200)})
    harness = install(name, sandbox, model)
    times: dict[str, list[float]] = {side: [] for side in (BARE, INJECTED)}
    with patch.dict(os.environ, sandbox.env), connect() as host:
        adapter = adapter_for(harness.id, None, os.environ)
        _first_prompt_ms(host, adapter, model, name, INJECTED)  # fills the caches
        for side in [*times] * ROUNDS[name]:
            times[side].append(_first_prompt_ms(host, adapter, model, name, side))
    what = f"{name}: launch to first prompt, with the turn's snapshot"
    yield Row(what, median(times[INJECTED]), "ms", BARE, median(times[BARE]), 1.1)


def _first_prompt_ms(
    host: Host, adapter: Adapter, model: ModelServer, name: str, side: str
) -> float:
    project, prompt = find_project(), f"hello {time.time_ns()}"
    member = replace(new_member(project, prompt, "orchestrator"), harness=adapter.id)
    began = time.perf_counter()
    if side != BARE:
        member, spawn = plan_launch(project, member)
        MEMBERS.put(project.key, member.id, member)  # for the keeper to take its snapshot
    else:
        command = [adapter.require(os.environ), *BARE_FLAGS.get(name, ())]
        _, spawn = plan_launch(project, replace(member, harness=None, arguments=tuple(command)))
        spawn = replace(spawn, rules=StateRules(reports=name in REPORT_BY_THEMSELVES))
    _type_until_taken(host, adapter, model, spawn, prompt)
    took = time.perf_counter() - began
    host.call(Close(member.id))
    time.sleep(REST_SECONDS)
    return took * 1000


def _type_until_taken(
    host: Host, adapter: Adapter, model: ModelServer, spawn: Spawn, prompt: str
) -> None:
    host.call(spawn)
    deadline, typed_at = time.monotonic() + PATIENCE_SECONDS, None
    while not model.requests(prompt):
        screen = host.call(ReadScreen(spawn.id))
        box, now = adapter.input_box(screen), time.monotonic()
        assert now < deadline, "\n".join(screen.lines)
        if typed_at is None and box == "empty" and screen.pane.state != "starting":
            host.call(TypePrompt(spawn.id, prompt))
            typed_at = now
        elif typed_at and box != "empty" and now > typed_at + ENTER_AGAIN_SECONDS:
            host.call(TypePrompt(spawn.id, ""))
            typed_at = now
        time.sleep(GLANCE_SECONDS)
