"""Small stores made by hand, for cases that a real run does not give."""

import json
import sqlite3
from contextlib import closing
from datetime import UTC, datetime

from tests.stores.recorded import RECORDED

START = 1_773_000_000  # 2026-03-08


def stamp(seconds):
    return datetime.fromtimestamp(START + seconds, UTC).isoformat()


def append(path, *records):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        file.writelines(json.dumps(record) + "\n" for record in records)
    return path


class ClaudeSession:
    def __init__(self, sandbox, id, directory=None, *, at=0, parent=None, home=None):
        self.id, self.at, self.parent = id, at, parent
        self.directory = str(directory or sandbox.project)
        folder = (home or sandbox.home / ".claude") / "projects/any-name"
        self.path = folder / (f"{parent}/subagents/agent-{id}.jsonl" if parent else f"{id}.jsonl")

    def add(self, kind, **fields):
        self.at += 1
        common = {"cwd": self.directory, "sessionId": self.parent or self.id}
        append(self.path, {"type": kind, "timestamp": stamp(self.at), **common, **fields})
        return self

    def user(self, content, **fields):
        return self.add("user", message={"content": content}, **fields)

    def reply(self, content, used=(10, 1), id=None, model="claude-sonnet-4-5", stop="end_turn"):
        blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
        usage = {"input_tokens": used[0], "output_tokens": used[1]}
        message = {"id": id or f"m{self.at}", "model": model, "stop_reason": stop, "usage": usage}
        return self.add("assistant", message=message | {"content": blocks})

    def tool(self, command, output):
        call = {"type": "tool_use", "id": "t", "name": "Bash", "input": {"command": command}}
        self.reply([call], stop="tool_use")
        return self.user([{"type": "tool_result", "tool_use_id": "t", "content": output}])


def codex_thread(sandbox, id, totals, *, at=0, **meta):
    """An older thread, which records only running totals of input tokens."""
    path = sandbox.home / f".codex/sessions/2026/03/08/rollout-2026-03-08T20-00-00-{id}.jsonl"
    header = {"id": id, "cwd": str(sandbox.project), **meta}
    append(path, {"type": "session_meta", "timestamp": stamp(at), "payload": header})
    for turn, total in enumerate(totals, at + 1):
        count = {"type": "token_count", "info": {"total_token_usage": {"input_tokens": total}}}
        append(path, {"type": "event_msg", "timestamp": stamp(turn), "payload": count})
    return path


def opencode_path(sandbox):
    return sandbox.home / ".local/share/opencode/opencode.db"


def opencode_tables(database, name):
    """Create the tables that this version has, where they are missing."""
    for line in (RECORDED / name / "opencode.sql").read_text().splitlines():
        if line.startswith("CREATE TABLE"):
            database.execute(line.replace("CREATE TABLE", "CREATE TABLE IF NOT EXISTS"))


def opencode_session(database, sandbox, id, text, seq=0):
    """Add a prompt to a version 2 session, which is made if it is new."""
    at = (START + seq) * 1000
    database.execute(
        "INSERT OR IGNORE INTO session_v2 (id, project_id, slug, directory, version, "
        "time_created, time_updated) VALUES (?, '', '', ?, '', ?, ?)",
        (id, str(sandbox.project), at, at),
    )
    row = (f"{id}-{seq}", id, seq, at, at, json.dumps({"text": text}))
    database.execute("INSERT INTO session_message VALUES (?, ?, 'user', ?, ?, ?, ?)", row)


def connected(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    return closing(sqlite3.connect(path, isolation_level=None, timeout=30))
