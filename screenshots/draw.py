"""Draws every picture in this folder from the real app, with real harnesses on a scripted model."""

import os
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.support.harnesses import install
from tests.support.model_server import Edit, Hold, ModelServer, Say, Shell, Spawn, Write
from tests.support.sandbox import Sandbox
from tests.support.scripted_models import ScriptedModels
from tests.support.terminal import LIGHT, Terminal
from tests.support.waiting import wait_until
from wipdeck.demo.project import FILES, build_project

FOLDER = Path(__file__).parent
SIZE = {"cols": 132, "rows": 34}
PLAN = """Three pieces, and none waits for another:

1. **schema**: give `Order` a currency, so that the export can name it.
2. **csv-export**: add `csv_report` beside the text report, quoted by the `csv` module.
3. **fix-rounding**: totals are rounded per line, and should be per order.

Start them when you are ready. I will take their handoffs here."""
TEXT_REPORT = "def text_report(orders: list[Order]) -> str:"


def script(model: ModelServer) -> Hold:
    model.on("Plan today", Say(PLAN))
    model.on("Give Order a currency", Say("`Order` has a currency now."))
    model.on("Reply with your handoff", Say("## Outcome\n`Order.currency` defaults to EUR."))
    model.on("Find the callers", hold := Hold())
    edits = [
        Edit("shop/report.py", TEXT_REPORT, TEXT_REPORT.replace("list", "Sequence")),
        Write("shop/export.py", "import csv\nimport io\n" + (FILES / "edit.txt").read_text()),
    ]
    model.on("Add csv_report", *edits, Spawn("Find the callers", "explore"))
    first_line = (FILES / "orders.txt").read_text().splitlines()[0]
    model.on("Round totals", Edit("shop/orders.py", first_line, "import math"), Shell("true"))
    return hold


def start_panes(box: Sandbox, model: ModelServer) -> None:
    hold = script(model)
    for name in ("claude", "codex", "omp"):
        install(name, box, model, asks=name == "omp")
    box.run("orchestrator", "--harness", "claude")
    box.run("pane", "wait", "orchestrator", "--until", "idle", "--timeout", 120)
    box.run("pane", "send", "orchestrator", "--keys", "\x1b[200~Plan today's work.\x1b[201~\r")
    for name, harness, brief, state in (
        ("csv-export", "codex", "Add csv_report to the shop.", "working"),
        ("fix-rounding", "omp", "Round totals per order.", "waiting"),
        ("schema", "claude", "Give Order a currency.", "idle"),
    ):
        box.run("subtask", "new", name, "--harness", harness, "--prompt", brief)
        box.run("pane", "wait", name, "--until", state, "--timeout", 120)
    box.run("subtask", "complete", "schema")
    hold.wait_reached()


def save(terminal: Terminal, name: str, *texts: str) -> None:
    """Once the screen shows these texts and has stopped changing."""
    terminal.wait_for(*texts)
    seen = []
    wait_until(lambda: seen.append(terminal.text) or seen[-40:] == seen[-1:] * 40)
    terminal.screenshot(FOLDER / f"{name}.png")


def draw_views(box: Sandbox) -> None:
    terminal = box.terminal(**SIZE)
    terminal.wait_for("orchestrator")
    terminal.prefixed("o")
    save(terminal, "sessions", "Three pieces", "explore")
    terminal.prefixed("3")
    save(terminal, "diff", "def csv_report")
    terminal.prefixed("6")
    terminal.send("csv_report")
    save(terminal, "search", "Add csv_report")
    terminal.close()

    terminal = box.terminal(**SIZE, colours=LIGHT)
    terminal.wait_for("Sessions")
    terminal.prefixed("2")
    save(terminal, "tasks", "Add CSV export")
    terminal.prefixed("4")
    save(terminal, "progress", "schema")


def draw_run(box: Sandbox) -> None:
    box.run("stop")
    box.configure('[presets.default]\ndefault = ["opus"]\nreviewer = ["sol"]')
    models = ScriptedModels(box, opus="anthropic", sol="openai")
    models.on("Add a --csv flag", "Added the flag.", write={"shop/cli.py": "FLAGS = ['--csv']\n"})
    box.commit({}, "Add the CSV export")
    box.run("item", "new", "Add a --csv flag")
    box.run("loop", code=3)
    terminal = box.terminal(**SIZE)
    terminal.wait_for("Sessions")
    terminal.prefixed("5")
    save(terminal, "runs", "Add a --csv flag")


with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
    sandbox, server = Sandbox(Path(scratch, "box"), "home/shop"), ModelServer()
    os.environ.update(sandbox.env)
    try:
        build_project(sandbox.project)
        start_panes(sandbox, server)
        draw_views(sandbox)
        draw_run(sandbox)
    finally:
        server.close()
        sandbox.close()
