"""Stores that the real harnesses wrote, cut down, with `/PROJECT` and `/HOME` as paths."""

import sqlite3
from contextlib import closing
from pathlib import Path

from state.stores.known import STORES

RECORDED = Path(__file__).parent
NAMES = ("claude", "codex", "omp", "opencode1", "opencode2")


def restore(name, sandbox, project=None, env=None):
    """Put the recorded store where its harness would, and give a reader for it."""
    store = STORES[name.rstrip("12")](sandbox.env | (env or {}))
    for source in sorted(path for path in (RECORDED / name).rglob("*") if path.is_file()):
        text = source.read_text().replace("/PROJECT", str(project or sandbox.project))
        text = text.replace("/HOME", str(sandbox.home))
        if source.suffix == ".sql":
            store.location.parent.mkdir(parents=True, exist_ok=True)
            with closing(sqlite3.connect(store.location)) as database:
                database.executescript(f"BEGIN; {text} COMMIT; PRAGMA journal_mode = WAL")
        else:
            target = store.location / source.relative_to(RECORDED / name)
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_text(text)
    return store
