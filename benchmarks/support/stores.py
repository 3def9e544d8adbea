"""Large synthetic session stores, with words as uneven in frequency as real ones."""

import json
import random
import sqlite3
import string
import uuid
from contextlib import closing
from datetime import UTC, datetime
from itertools import accumulate
from pathlib import Path

from tests.stores.recorded import RECORDED

MESSAGES_PER_SESSION = 100
START = 1_770_000_000

_random = random.Random(1)
WORDS = list(
    dict.fromkeys(
        "".join(_random.choices(string.ascii_lowercase, k=_random.randint(3 + (n > 50), 9)))
        for n in range(30_000)
    )
)
_ZIPF = list(accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))


def prose(words: int) -> str:
    return " ".join(_random.choices(WORDS, cum_weights=_ZIPF, k=words))


def claude_folder(home: Path, project: Path) -> Path:
    folder = home / ".claude/projects" / str(project).replace("/", "-")
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def claude_store(home: Path, project: Path, sessions: range) -> None:
    """About 1 kB for each message."""
    folder = claude_folder(home, project)
    for number in sessions:
        session = str(uuid.UUID(int=_random.getrandbits(128)))
        lines = [
            claude_line(
                session,
                project,
                START + number * 1000 + turn,
                bool(turn % 2),
                prose(120 if turn % 2 else 40),
            )
            for turn in range(MESSAGES_PER_SESSION)
        ]
        (folder / f"{session}.jsonl").write_text("".join(lines))


def claude_line(session: str, project: Path, at: int, is_reply: bool, text: str) -> str:
    message: dict[str, object] = {"role": "user", "content": text}
    if is_reply:
        message = {
            "id": f"msg_{at}",
            "role": "assistant",
            "model": "claude-sonnet-4-5",
            "content": [{"type": "text", "text": text}],
            "stop_reason": "end_turn",
            "usage": {"input_tokens": 900, "output_tokens": 150},
        }
    record = {
        "parentUuid": str(uuid.UUID(int=at - 1)),
        "isSidechain": False,
        "type": message["role"],
        "message": message,
        "uuid": str(uuid.UUID(int=at)),
        "timestamp": datetime.fromtimestamp(at, UTC).isoformat().replace("+00:00", ".000Z"),
        "cwd": str(project),
        "sessionId": session,
        "version": "2.1.358",
        "gitBranch": "main",
    }
    return json.dumps(record, separators=(",", ":")) + "\n"


def opencode_store(home: Path, project: Path, sessions: int, turns: int = 20) -> Path:
    """About 30 kB for each turn, most of it a tool's output, as in real stores."""
    path = home / ".local/share/opencode/opencode.db"
    path.parent.mkdir(parents=True, exist_ok=True)
    outputs = [prose(4000) for _ in range(50)]
    with closing(sqlite3.connect(path)) as store:
        script = (RECORDED / "opencode2/opencode.sql").read_text().splitlines()
        store.executescript("\n".join(line for line in script if line.startswith("CREATE")))
        store.execute("PRAGMA synchronous = OFF")
        for number in range(sessions):
            at = (START + number * 1000) * 1000
            store.execute(
                "INSERT INTO session_v2 (id, project_id, slug, directory, title, version, "
                "time_created, time_updated, tokens_input) VALUES (?, '', '', ?, ?, '', ?, ?, 900)",
                (f"ses_{number}", str(project), prose(5), at, at),
            )
            for turn in range(turns):
                add_opencode_turn(store, number, turn, prose(40), _random.choice(outputs))
        store.commit()
        store.execute("PRAGMA journal_mode = WAL")
    return path


def add_opencode_turn(
    store: sqlite3.Connection, session: int, turn: int, prompt: str, output: str
) -> None:
    at = (START + session * 1000 + turn) * 1000
    state = {"status": "completed", "input": {"command": "make"}, "content": [{"text": output}]}
    reply = {
        "content": [
            {"type": "tool", "name": "shell", "state": state},
            {"type": "text", "text": prose(60)},
        ],
        "model": {"id": "m1"},
        "tokens": {"input": 900, "output": 150},
        "finish": "stop",
    }
    for seq, (kind, data) in enumerate(
        (("user", {"text": prompt}), ("assistant", reply)), 2 * turn
    ):
        body = json.dumps(data | {"time": {"created": at}})
        row = (f"msg_{session}_{seq}", f"ses_{session}", kind, seq, at, at, body)
        store.execute("INSERT INTO session_message VALUES (?, ?, ?, ?, ?, ?, ?)", row)
