"""One conversation with a subagent, a fork and a failure, held with a real harness.

`scripts/isolated .venv/bin/python -m tests.stores.recording` rewrites `recorded/` from it.
"""

import json
import re
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec

from state.stores.known import STORES
from tests.stores.recorded import NAMES, RECORDED
from tests.support.harnesses import install
from tests.support.model_server import Call, Edit, Fail, ModelServer, Say, Shell, Spawn, Write
from tests.support.sandbox import Sandbox

PARENT, CHILD, FORK, FAILING = "Fix the total", "Count the carts", "Try rounding", "Break now"
REPLY = "Fixed `total`:\n\n```python\ntotal = 1\n```"
TODO = "Check the total"
LONGEST_TEXT = 500  # longer ones are the harnesses' own instructions
TABLES = ("session", "session_v2", "session_message", "session_part", "message", "part", "todo")

_LISTED = {"todos": [{"content": TODO, "status": "completed", "priority": "high"}]}
_PLAN = {"plan": [{"step": TODO, "status": "completed"}]}
TODO_STEPS = {
    "claude": [
        Call("TaskCreate", {"subject": TODO, "description": TODO}),
        Call("TaskUpdate", {"taskId": "1", "status": "completed"}),
    ],
    "codex": [Call("exec", f"text(await tools.update_plan({json.dumps(_PLAN)}))")],
    "omp": [
        Call("todo", {"i": "Plan", "op": "init", "list": [{"phase": "Work", "items": [TODO]}]}),
        Call("todo", {"i": "Plan", "op": "done", "task": TODO}),
    ],
    "opencode": [Call("todowrite", _LISTED)],
}


def command(name, prompt, fork=None):
    """A headless turn. OpenCode takes its prompt on stdin."""
    if name == "claude":
        return ["claude", "-p", *(["--resume", fork, "--fork-session"] if fork else []), prompt]
    if name == "codex":
        todos = ["-c", "tools.update_plan.enabled=true"]
        return ["codex", "exec", *todos, *(["fork", fork] if fork else []), prompt]
    if name == "omp":
        return ["omp", "-p", *(["--fork", fork] if fork else []), prompt]
    alone = ["--standalone"] if name == "opencode2" else []
    return ["opencode", "run", *alone, *(["-s", fork, "--fork"] if fork else [])]


class Recording:
    def __init__(self, name, sandbox, model):
        self.name, self.sandbox, self.model = name, sandbox, model
        sandbox.commit({"cart.py": "total = 0\n"})
        self.harness = install(name, sandbox, model)
        sandbox.env["CLAUDE_CODE_ENABLE_TODO_TOOLS"] = "1"
        if name == "opencode2":
            sandbox.env["OPENCODE_CONFIG_CONTENT"] = '{"experimental": {"todo": true}}'
        model.on(
            PARENT,
            *TODO_STEPS[self.harness.id],
            Edit("cart.py", "total = 0", "total = 1"),
            Write("notes.md", "# Notes\n"),
            Shell("echo checked"),
            Spawn(CHILD, "counter"),
            Say(REPLY),
        )
        model.on(CHILD, Shell("echo three"), Say("Three carts."))
        model.on(FORK, Say("Rounded."))
        model.on(FAILING, Fail())

    def run(self):
        """Hold the conversations, and give a reader for their store."""
        store = STORES[self.harness.id](self.sandbox.env)
        self.turn(PARENT)
        (root,) = [each for each in store.stamps([]) if not store.summary(each).parent_id]
        self.turn(FORK, root)
        self.turn(FAILING)
        return store

    def served(self):
        """The server's own count for each prompt. Only OpenCode 2 stores its call for a title."""
        titles = self.name == "opencode2"
        return {
            each: self.model.tokens(turn=each, side_calls=titles) for each in (PARENT, CHILD, FORK)
        }

    def turn(self, prompt, fork=None):
        done = subprocess.run(
            command(self.name, prompt, fork),
            input=prompt if self.harness.id == "opencode" else "",
            env=self.sandbox.env | {"PWD": str(self.sandbox.project)},
            cwd=self.sandbox.project,
            capture_output=True,
            text=True,
            timeout=200,
        )
        assert done.returncode == 0 or prompt == FAILING, done.stdout + done.stderr


def _shortened(value):
    if isinstance(value, dict):
        return {key: _shortened(each) for key, each in value.items()}
    if isinstance(value, list):
        return [_shortened(each) for each in value[:8]]
    return "(cut)" if isinstance(value, str) and len(value) > LONGEST_TEXT else value


def _lines(path):
    """Of the records that repeat the whole request, one of each kind is kept."""
    bulky = set()
    for line in path.read_text().splitlines():
        record = json.loads(line)
        kind = record.get("type", "")
        if kind.startswith("api-request") or kind in ("attachment", "world_state"):
            if kind in bulky:
                continue
            bulky.add(kind)
            record = {key: each for key, each in record.items() if len(str(each)) < LONGEST_TEXT}
        elif len(line) > 4000 and record.get("payload", {}).get("type") == "additional_tools":
            continue
        yield json.dumps(_shortened(record), separators=(",", ":"), ensure_ascii=False) + "\n"


def _dump(path):
    with closing(sqlite3.connect(path)) as database:
        query = "SELECT type, tbl_name, sql FROM sqlite_master WHERE sql NOT NULL ORDER BY 1 DESC"
        for kind, table, sql in database.execute(query).fetchall():
            if table in TABLES and kind in ("table", "index"):
                yield " ".join(sql.split()) + ";\n"
        starts = tuple(f'INSERT INTO "{table}" ' for table in TABLES)
        yield from (f"{line}\n" for line in database.iterdump() if line.startswith(starts))


def _save(name, sandbox, model):
    recording = Recording(name, sandbox, model)
    store = recording.run()
    if store.location.is_file():
        files = {"opencode.sql": _dump(store.location)}
    else:
        found = store.location.rglob("*.json*")
        files = {str(path.relative_to(store.location)): _lines(path) for path in found}
    shutil.rmtree(RECORDED / name, ignore_errors=True)
    slug = re.compile(r"-[\w.-]*-box-shop-*")  # the project's path, made into a folder's name
    for relative, lines in files.items():
        text = "".join(lines).replace(str(sandbox.project), "/PROJECT")
        text = text.replace(str(sandbox.home), "/HOME").replace(str(sandbox.folder), "/SCRATCH")
        text = text.replace(str(sandbox.folder)[1:], "SCRATCH").replace(
            str(RECORDED.parents[2]), ""
        )
        target = RECORDED / name / slug.sub("shop", relative)
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_text(slug.sub("shop", text))
    return recording.served()


if __name__ == "__main__":
    counts = {}
    for each in NAMES:
        with TemporaryDirectory(prefix="run") as scratch, closing(ModelServer()) as server:
            counts[each] = _save(each, Sandbox(Path(scratch, "box")), server)
    (RECORDED / "served.json").write_bytes(msgspec.json.format(msgspec.json.encode(counts)))
