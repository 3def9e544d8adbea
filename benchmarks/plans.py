"""The plans commands and view on three years of files, and `unslop`."""

import json
import time
from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path
from statistics import median

from benchmarks.support.probe import Probe, fresh_letter
from benchmarks.support.rows import Row
from benchmarks.support.timing import beside_python, command_row
from flows.agent_tools import mcp_command
from state.plans.log import new_log
from state.plans.names import working_day
from tests.support.plans import write_plans
from tests.support.sandbox import WIPDECK, Sandbox

DAYS = 3 * 365
ENTRIES_A_DAY = 6
HANDOFFS_A_DAY = 3
OPENINGS = 5
PREFIX = "\x1c"
NEWEST_TITLE = "Zymurgy"
PARAGRAPH = "Moved the `totals` query behind the cache, and added a test for an empty basket. " * 4
PROSE = (
    "## Changes to the export",
    "",
    'The [encoder](docs/csv.md) now quotes every field, as the ticket "Fix CSV" asks for.',
    "- It reads `orders.db` once, in order to keep a long report from holding the lock.",
    "",
)


def measure(sandbox: Sandbox) -> Iterator[Row]:
    sandbox.commit({"notes.md": "\n".join(PROSE * 200)})
    log = _three_years()
    yield from _view(sandbox, log)
    entry = json.dumps({"slug": "Totals", "content": PARAGRAPH, "nextSteps": ["Ship it"]})
    yield command_row(
        sandbox, "progress", "append", stdin=entry, target=8, note="three years of logs"
    )
    yield command_row(sandbox, "context", note="three years of logs")
    yield command_row(sandbox, "recall", "why cache the totals?", note="three years of logs")
    yield command_row(sandbox, "unslop", "notes.md", target=8, note="1,000 lines")
    hello = {"id": 1, "method": "initialize", "params": {"protocolVersion": "2025-11-25"}}
    greeting = "\n".join(map(json.dumps, [hello, {"id": 2, "method": "tools/list"}]))
    yield beside_python("MCP server, to its list of tools", sandbox, mcp_command(), None, greeting)


def _three_years() -> Path:
    """Gives the newest log."""
    files = {}
    for ago in range(DAYS, -1, -1):
        day = working_day() - timedelta(ago)
        entries = (f"## {9 + n:02}:00 — Step {n}\n\n{PARAGRAPH}" for n in range(ENTRIES_A_DAY))
        for n in range(HANDOFFS_A_DAY):
            name = f"subtask-handoffs/completed/{day:%Y/%m/%d}/{day}-part-{n}.md"
            files[name] = f"# Part {n}\n\n{PARAGRAPH}\n"
        if ago % 3 == 0:
            files[f"features/{day}-idea.md"] = f"# Idea of {day}\n\n{PARAGRAPH}\n"
        log = f"progress-updates/{day}-progress.md"
        files[log] = "\n\n---\n\n".join([new_log("shop", day), *entries]) + "\n"
    files[log] += f"\n## 23:00 — {NEWEST_TITLE}\n\nDone.\n"
    return write_plans(files) / log


def _view(sandbox: Sandbox, log: Path) -> Iterator[Row]:
    openings, edits = [], []
    for _ in range(OPENINGS):
        with Probe(sandbox, [WIPDECK]) as screen:
            screen.ms_until("Progress")
            screen.settle(1)
            openings.append(screen.ms_after(f"{PREFIX}4", NEWEST_TITLE))
            screen.settle(1.5)
            title, began = fresh_letter(), time.perf_counter()
            with log.open("a") as file:
                file.write(f"\n## 23:30 — {title}\n\nTyped elsewhere.\n")
            edits.append(screen.ms_until(title, since=began))
            screen.send(f"{PREFIX}1")
            screen.settle(1)
    yield Row("Progress view opens, three years of logs", median(openings), target=100)
    yield Row("Progress view shows an outside edit", median(edits), target=200)
