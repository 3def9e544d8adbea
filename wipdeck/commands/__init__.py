"""Which module declares each command. Only the one that is called gets imported."""

import os
from collections.abc import Iterable
from importlib import import_module

from wipdeck.command import COMMANDS, Command

MODULES = {
    "open": "workspace",
    "demo": "demo",
    "doctor": "doctor",
    "completion": "completion",
    "config": "config",
    "trust": "project",
    "stop": "project",
    "status": "project",
    "orchestrator": "subtasks",
    "subtask": "subtasks",
    "pane": "panes",
    "message": "panes",
    "proposal": "proposals",
    "attach": "attach",
    "sessions": "sessions",
    "search": "search",
    "task": "tasks",
    "item": "items",
    "init": "plans",
    "info": "plans",
    "context": "plans",
    "progress": "plans",
    "handoff": "plans",
    "doc": "plans",
    "archive": "plans",
    "recall": "memory",
    "learnings": "memory",
    "diff": "changes",
    "commit": "changes",
    "worktree": "changes",
    "mcp": "mcp",
    "guard": "guard",
    "unslop": "unslop",
    "run": "runs",
    "loop": "loop",
    "review": "reviews",
    "lean": "reviews",
    "intent": "reviews",
    "council": "reviews",
    "vet": "reviews",
    "scope": "ship",
    "tee-up": "ship",
    "babysit": "ship",
    "ask": "team",
    "roles": "team",
    "preset": "team",
    "calls": "team",
    "advisor": "team",
}


def declared(name: str) -> dict[str, Command]:
    """The commands whose first word is `name`."""
    if name in MODULES:
        import_module(f"wipdeck.commands.{MODULES[name]}")
    return {words: each for words, each in COMMANDS.items() if words.split()[0] == name}


def summaries(names: Iterable[str]) -> list[list[str]]:
    return [[each.words, each.summary] for name in names for each in declared(name).values()]


def all_summaries() -> list[list[str]]:
    """Cached, since declaring every command imports most of the program."""
    from state.cached import Cached

    sources = (each for each in os.scandir(os.path.dirname(__file__)) if each.is_file())
    stamp = sorted((each.name, each.stat().st_ctime_ns) for each in sources)
    with Cached("commands", list[list[str]]) as cached:
        return cached.get(stamp, lambda: summaries(MODULES))
