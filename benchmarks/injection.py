"""What injection adds to the time from launching a harness until its model has the first prompt.

Every side runs in a pane of the same host, and is typed into as soon as its input box shows and,
if it reports its state, that says it is ready. Some harnesses report only through our plugin, so
they have a second side that waits for this, as wipdeck's own messages do. Where a harness's own
cost for a hook and a server is near the target, a last side gives it parts that do nothing.
"""

import json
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
from flows.turns.records import TURNS
from harness.adapter import Adapter, Injection
from harness.adapters import adapter_for
from harness.adapters.launch_folder import put
from harness.host.client import Host
from harness.host.protocol import Close, ReadScreen, Spawn, TypePrompt
from state.paths import cache_dir
from state.project import find_project
from state.types.panes import StateRules
from tests.support.harnesses import NAMES, install
from tests.support.model_server import ModelServer
from tests.support.sandbox import Sandbox
from wipdeck.mcp.greeting import HANDSHAKE_VERSIONS, SERVER, STATELESS_VERSION

ROUNDS = {"claude": 21, "codex": 21, "omp": 9, "opencode1": 3, "opencode2": 9}
BARE, INJECTED = "no injection", "injected"
AWAITED, IDLE_PARTS = "injected, once our plugin reports", "a hook and a server that do nothing"
IDLE_SERVER = r"""
while read -r line; do
    id=${line##*\"id\":}; id=${id%%[,\}]*}
    case $line in *\"id\":*) printf '{"jsonrpc":"2.0","id":%s,"result":%s}\n' "$id" "$1";; esac
done"""
ANY_ANSWER = {"resultType": "complete", "cacheScope": "private", "ttlMs": 0}
ANY_ANSWER |= {"capabilities": {"tools": {}}, "supportedVersions": [STATELESS_VERSION]}
ANY_ANSWER |= {"protocolVersion": HANDSHAKE_VERSIONS[-1], "serverInfo": SERVER}
ANY_ANSWER |= {"tools": [{"name": "nothing", "inputSchema": {"type": "object"}}]}
IDLE_INJECTION = Injection(
    prompt_hook=":", mcp_command=("/bin/sh", "-c", IDLE_SERVER, "server", json.dumps(ANY_ANSWER))
)
IDLE_PLUGIN = (
    'export default { id: "idle", setup: ({ session }) => session.hook("prompt", () => {}) }'
)
SIDES = {"claude": [IDLE_PARTS], "codex": [IDLE_PARTS], "opencode2": [AWAITED, IDLE_PARTS]}
BARE_FLAGS = {"opencode2": ["--standalone"], "codex": ["--no-daemon"]}
REPORT_BY_THEMSELVES = ("claude", "codex")
GLANCE_SECONDS = 0.005
REST_SECONDS = 0.25  # for the work that follows a turn, and a close
ENTER_AGAIN_SECONDS = 0.05
LOST_SECONDS = 10  # OpenCode 2 may drop what is typed as it starts
PATIENCE_SECONDS = 90
NEWS = "What's new in"  # a dialog at OpenCode 2's second launch


def measure(sandbox: Sandbox) -> Iterator[Row]:
    for name in NAMES:
        # A home of its own, since OpenCode 2 greets a user of OpenCode 1 with a dialog.
        own = Sandbox(sandbox.folder.with_name(name))
        with closing(own), closing(ModelServer()) as model, chdir(own.project):
            yield from _measure(own, model, name)


def _measure(sandbox: Sandbox, model: ModelServer, name: str) -> Iterator[Row]:
    sandbox.commit({f"src/file{n}.py": "" for n in range(200)})
    harness = install(name, sandbox, model)
    sides = [BARE, INJECTED, *SIDES.get(name, [AWAITED])]
    times: dict[str, list[float]] = {side: [] for side in sides}
    with patch.dict(os.environ, sandbox.env), connect() as host:
        adapter = adapter_for(harness.id, None, os.environ)
        for side in (INJECTED, BARE):  # fills the caches, and gets past the news
            _first_prompt_ms(host, adapter, model, name, side)
        for side in sides * ROUNDS[name]:
            times[side].append(_first_prompt_ms(host, adapter, model, name, side))
    for side in sides[1:]:
        what, target = f"{name}: launch to first prompt, {side}", side != IDLE_PARTS and 1.1
        yield Row(what, median(times[side]), "ms", BARE, median(times[BARE]), target or None)


def _first_prompt_ms(
    host: Host, adapter: Adapter, model: ModelServer, name: str, side: str
) -> float:
    project, prompt = find_project(), f"hello {time.time_ns()}"
    member = replace(new_member(project, prompt, "orchestrator"), harness=adapter.id)
    began = time.perf_counter()
    if side == BARE:
        command = [adapter.require(os.environ), *BARE_FLAGS.get(name, ())]
        _, spawn = plan_launch(project, replace(member, harness=None, arguments=tuple(command)))
    elif side == IDLE_PARTS:
        put(cache_dir("idle") / "index.js", IDLE_PLUGIN)
        with (
            patch("flows.injection.injection_for", lambda *_: IDLE_INJECTION),
            patch("harness.adapters.opencode._PLUGIN", cache_dir("idle")),
        ):
            _, spawn = plan_launch(project, member)
    else:
        member, spawn = plan_launch(project, member)
        MEMBERS.put(project.key, member.id, member)
    if side != AWAITED:
        spawn = replace(spawn, rules=StateRules(reports=name in REPORT_BY_THEMSELVES))
    _type_until_taken(host, adapter, model, spawn, prompt)
    took = time.perf_counter() - began
    time.sleep(REST_SECONDS)
    host.call(Close(member.id))
    if side in (INJECTED, AWAITED):
        assert not TURNS.get(project.key, f"{member.id}/1").approximate, "no hook waited"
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
        elif NEWS in "".join(screen.lines):
            host.call(TypePrompt(spawn.id, ""))
        elif typed_at and box != "empty" and now > typed_at + ENTER_AGAIN_SECONDS:
            host.call(TypePrompt(spawn.id, ""))
            typed_at = now
        elif typed_at and now > typed_at + LOST_SECONDS:
            typed_at = None
        time.sleep(GLANCE_SECONDS)
