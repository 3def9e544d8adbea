"""Each kind of input, past its limit and deeply nested, under a cap on memory and time."""

import json
import resource
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from stress.trial import Trial
from tests.support.sandbox import WIPDECK
from tests.support.standin import StandIn

MEMORY_BYTES, CPU_SECONDS, WAITING_SECONDS = 1 << 30, 10, 25
DEPTH = 100_000
HUGE = "x" * (17 << 20)
NESTED = "[" * DEPTH + "]" * DEPTH
MARKDOWN = {
    "huge": HUGE,
    "one long line": "word " * 3_000_000,
    "nested quotes": "> " * DEPTH + "x",
    "nested lists": "".join(f"{'  ' * depth}- x\n" for depth in range(2000)),
    "nested brackets": NESTED,
    "nested emphasis": "*a **b " * DEPTH,
    "nested front matter": f"---\ndescription: {NESTED}\n---\nText",
    "many headings": "## 10:00 - a\n" * DEPTH,
    "blanks": "# a" + " " * 2_000_000 + "b\n" + "\n" * 2_000_000 + "c",
}
JSON = {
    "huge": json.dumps({"slug": "a", "content": HUGE}),
    "nested lists": f'{{"a": {NESTED}}}',
    "nested objects": '{"a":' * DEPTH + "1" + "}" * DEPTH,
    "nested just short of the stack": '{"a":' * 900 + "1" + "}" * 900,
    "a long number": f'{{"a": {"9" * DEPTH}}}',
}
TOML = {
    "huge": f'a = "{HUGE}"',
    "nested lists": f"a = {NESTED}",
    "nested tables": f"[{'.'.join('a' * 5000)}]",
    "nested keys": f"{'.'.join('a' * DEPTH)} = 1",
    "a long number": f"a = {'9' * DEPTH}",
}
SHELL = {
    "huge": "ls " + "a" * (300 << 10),
    "many words": "ls " + "a " * 20_000,
    "many commands": "ls; " * 5000,
    "nested substitutions": "echo " + "$(echo " * 10_000 + ")" * 10_000,
    "nested groups": "( " * 50_000 + "ls" + " )" * 50_000,
    "nested braces": "echo " + "{a," * 20_000 + "}" * 20_000,
    "many braces": "echo " + "{a,b}" * 1000,
}
GREETING = [
    {
        "id": 1,
        "method": "initialize",
        "params": {
            "protocolVersion": "2025-06-18",
            "capabilities": {},
            "clientInfo": {"name": "stress", "version": "1"},
        },
    },
    {"method": "notifications/initialized"},
]


class Input(NamedTuple):
    kind: str
    shapes: dict[str, str]
    commands: tuple[str, ...]
    file: Path | None = None  # without one, it is standard input
    template: str = "{}"


def run(trial: Trial) -> None:
    for each in _inputs(trial):
        before = each.file.read_bytes() if each.file and each.file.exists() else None
        for shape, text in each.shapes.items():
            content = each.template.replace("{}", text, 1).encode()
            for command in each.commands:
                if each.file:
                    each.file.parent.mkdir(parents=True, exist_ok=True)
                    each.file.write_bytes(content)
                outcome = _try(command, b"" if each.file else content)
                if outcome in ("refused", "coped with"):
                    trial.counts[f"{each.kind}: {outcome}"] += 1
                else:
                    trial.fault(f"{each.kind}, {shape}, `{command}`: {outcome}")
        if each.file:
            each.file.unlink() if before is None else each.file.write_bytes(before)
    trial.check_logs()


def _inputs(trial: Trial) -> Iterator[Input]:
    sandbox = trial.sandbox
    StandIn(sandbox)
    sandbox.run("task", "new", "Big", "--id", "big")
    sandbox.run("orchestrator", "--prompt", "hello")
    sandbox.run("progress", "append", "-", stdin='{"slug": "a", "content": "b"}')
    plans, config = Path(sandbox.json("info")["plans"]), sandbox.home / ".config/wipdeck"
    task = sandbox.project / ".wip/tasks/big"
    folder = str(sandbox.project).translate(str.maketrans("/._", "---"))
    said = {"type": "user", "cwd": str(sandbox.project), "message": {"content": "hello"}}

    yield Input("config", TOML, ("roles", "doctor", "guard check ls"), config / "config.toml")
    yield Input("task.json", JSON, ("task list", "task show big --json"), task / "task.json")
    yield Input("task.md", MARKDOWN, ("task show big",), task / "task.md")
    handoff = plans / "subtask-handoffs/pending/2026-01-01-big.md"
    yield Input("handoff", MARKDOWN, ("handoff list", "context", "learnings"), handoff)
    log = next(plans.rglob("*progress.md"))
    yield Input("log", MARKDOWN, ("progress list", "context", "recall word"), log)
    yield Input("entry", JSON, ("progress append -",))
    yield Input("role", MARKDOWN, ("roles",), config / "roles/big.md")
    yield Input(
        "store record",
        JSON | {"past 32 MB": json.dumps(HUGE * 2)},
        ("sessions list", "sessions show big", "search hello"),
        sandbox.home / ".claude/projects" / folder / "big.jsonl",
        f'{json.dumps(said)}\n{{"type": "user", "message": {{"content": {{}}}}}}\n',
    )
    changes = {"past 32 MB": HUGE * 2, "one long line": HUGE, "many lines": "a\n" * 3_000_000}
    yield Input("diff", changes, ("diff", "diff --patch"), sandbox.project / "shop/report.py")
    prompts = {"huge": HUGE, "past 2,000,000 characters": "x" * 2_000_001}
    yield Input("prompt", prompts, ("pane send orchestrator -", "subtask new big --prompt -"))
    yield Input("prose", MARKDOWN, ("unslop -",))
    commands = {shape: json.dumps({"command": text}) for shape, text in SHELL.items()}
    yield Input("guard command", commands | JSON, ("guard check -",))
    lines = [json.dumps({"jsonrpc": "2.0", **message}) for message in GREETING]
    call = '"method": "tools/call", "params": {"name": "progress_append", "arguments": {}}'
    template = "\n".join([*lines, f'{{"jsonrpc": "2.0", "id": 2, {call}}}\n'])
    template = template.replace('"capabilities": {}', '"capabilities": { }')
    yield Input("MCP call", JSON, ("mcp",), template=template)


def _cap() -> None:
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))


def _try(command: str, stdin: bytes) -> str:
    try:
        done = subprocess.run(
            [WIPDECK, *command.split()],
            input=stdin,
            capture_output=True,
            timeout=WAITING_SECONDS,
            preexec_fn=_cap,
        )
    except subprocess.TimeoutExpired:
        return f"still running after {WAITING_SECONDS} s"
    said = done.stderr.decode(errors="replace")
    if "Traceback" in said or done.returncode < 0 or len(said) > 2000:
        return f"exit {done.returncode}: {said[-700:]}"
    if command == "mcp" and b'"id":2' not in done.stdout.replace(b" ", b""):
        return "no answer"
    return "refused" if done.returncode else "coped with"
