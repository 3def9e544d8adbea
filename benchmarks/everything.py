"""Each quick command, MCP tool and hook, on a usual project and on one ten times its size."""

import json
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from datetime import date, timedelta
from pathlib import Path
from unittest.mock import patch

from benchmarks.support.rows import Row
from benchmarks.support.stores import claude_store, prose
from benchmarks.support.timing import median_ms, runner
from flows.agent_tools import mcp_command
from harness.host.address import AWAIT_SNAPSHOT, STATUS_VARIABLE
from harness.process import python_module
from state.plans.handoffs import create_handoff
from state.plans.location import LOGS, plans_dir
from state.project import find_project
from state.types.tasks import NewTask
from state.wip.writing import create_task
from tests.support.sandbox import WIPDECK, Sandbox
from tests.support.scripted_models import ScriptedModels
from tests.support.standin import StandIn

RUNS = 3
# Of a usual project.
FILES, TASKS, DAYS, SESSIONS, HANDOFFS, TICKETS = 1000, 30, 100, 50, 5, 20
COMMANDS = """\
--help; doctor; status; info; context; config show; config check; roles; calls; run list
pane list; pane read child; pane wait child --until idle; pane send child hello; message list
subtask list; subtask complete child; proposal list; sessions list; sessions show child
search zebra; recall zebra; learnings; task list; task show; task gate plan; item list
progress list; handoff list; doc list research; diff; diff --subtask child; worktree list
guard check ls; ask explorer hello"""
TOOLS = {
    "context": {},
    "workflow-context": {},
    "workflow-gate-check": {"step": "plan"},
    "workflow-update": {"updates": '{"status": "planning"}'},
    "progress_append": {"slug": "Totals", "content": "Now in cents."},
    "progress_list": {},
    "handoff_list": {},
    "doc_list": {"type": "research"},
    "recall": {"question": "Where is the zebra?"},
    "search_sessions": {"query": "zebra"},
    "read_session": {"id": "child"},
    "propose_subtask": {"name": "more", "prompt": "Go on"},
    "delegate": {"calls": [{"role": "explorer", "prompt": "Where?"}]},
}


def measure(sandbox: Sandbox) -> Iterator[Row]:
    usual, large = (dict(_timings(sandbox, times)) for times in (1, 10))
    for what in usual:
        yield Row(f"{what}, ten times the size", large[what], "ms", "usual size", usual[what])


def _timings(outer: Sandbox, times: int) -> Iterator[tuple[str, float]]:
    sandbox = Sandbox(outer.folder / str(times) / "box")
    try:
        with patch.dict(os.environ, sandbox.env):
            pane = _fill(sandbox, times)
        yield "`python -c pass`", _time(sandbox, [sys.executable, "-c", "pass"])
        for words in COMMANDS.replace("\n", "; ").split("; "):
            yield f"`{words}`", _time(sandbox, [WIPDECK, *words.split()])
        sandbox.env |= {"WIPDECK_AGENT": pane, "WIPDECK_PANE": pane}
        yield from _tools(sandbox)
        yield from _hooks(sandbox, pane)
    finally:
        sandbox.close()


def _time(sandbox: Sandbox, command: list[object]) -> float:
    return median_ms(runner(sandbox, command), runs=RUNS)[0]


def _fill(sandbox: Sandbox, times: int) -> str:
    standin = StandIn(sandbox)
    sandbox.configure('harness = "standin"')
    ScriptedModels(sandbox)
    sandbox.configure('[presets.default]\nexplorer = "scripted"')
    sandbox.commit({f"src/{n % 50}/file{n}.py": prose(100) for n in range(FILES * times)})
    project = find_project(sandbox.project)
    for number in range(TASKS * times):
        create_task(project, NewTask(title=f"Task {number}"))
    for number in range(HANDOFFS * times):
        create_handoff(project, f"handoff-{number}", prose(300))
    for number in range(TICKETS * times):
        sandbox.write(f".scratch/tickets/{number + 1:03}-ticket.md", f"# Ticket\n\n{prose(80)}")
    (plans_dir(project) / LOGS).mkdir(exist_ok=True)
    for day in (date.today() - timedelta(days=back) for back in range(1, DAYS * times)):
        (plans_dir(project) / LOGS / f"{day}-progress.md").write_text(f"# {day}\n\n{prose(400)}")
    claude_store(sandbox.home, sandbox.project, range(SESSIONS * times))
    return standin.subtask("child", "Find the zebra")["id"]


def _tools(sandbox: Sandbox) -> Iterator[tuple[str, float]]:
    pipe = subprocess.PIPE
    options = {"env": sandbox.env, "cwd": sandbox.project, "stdin": pipe, "stdout": pipe}
    with subprocess.Popen(mcp_command(), text=True, bufsize=1, **options) as server:

        def send(**message: object) -> None:
            print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin)

        def request(method: str, **params: object) -> None:
            send(id=os.urandom(4).hex(), method=method, params=params)
            reply = json.loads(server.stdout.readline())
            assert not reply["result"].get("isError"), reply

        client = {"name": "benchmark", "version": "1"}
        request("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
        send(method="notifications/initialized")
        for name, arguments in TOOLS.items():
            call = lambda: request("tools/call", name=name, arguments=arguments)  # noqa: B023, E731
            yield f"MCP `{name}`", median_ms(call, runs=RUNS)[0]


def _hooks(sandbox: Sandbox, pane: str) -> Iterator[tuple[str, float]]:
    from flows.members import MEMBERS
    from flows.turns import close_turn

    yield "hook after a compaction", _time(sandbox, python_module("wipdeck.hook"))
    with patch.dict(os.environ, sandbox.env):
        member = MEMBERS.find(pane)
        own = Path(f"/proc/{sandbox.json('pane', 'list')[-1]['pid']}/environ").read_text()
        sandbox.env |= dict(re.findall(f"({STATUS_VARIABLE})=([^\0]*)", own))
        hook = runner(sandbox, ["sh", "-c", f"{AWAIT_SNAPSHOT}; exit 0"])
        yield (
            "hook before a typed prompt",
            median_ms(hook, lambda: close_turn(member), runs=RUNS)[0],
        )
