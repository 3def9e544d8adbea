"""A background hook that reports Codex's subagents for as long as any of them works.

Codex calls itself idle while they do, and fires no hook when one fails or gets more work; their
own session files say all of that. Runs as a script, without wipdeck's packages.
"""

import base64
import fcntl
import json
import os
import re
import sys
import time
from pathlib import Path

GLANCE_SECONDS = 0.05
_TURN = re.compile(rb'"payload":\{"type":"(task_started|task_complete|turn_aborted)"')
_NAME = re.compile(rb'"agent_path":"[^"]*?([^"/]*)"')


class Subagent:
    def __init__(self, agent_id: str, path: str) -> None:
        self._id, self._path = agent_id, path
        self._read, self._title = 0, ""
        self.is_working: bool | None = None

    def news(self) -> str:
        """A line for the status pipe, if its state has changed."""
        try:
            with open(self._path, "rb") as file:
                file.seek(self._read)
                added = file.read().rpartition(b"\n")[0]
        except OSError:
            added, turns = b"", [b"gone"]
        else:
            turns = _TURN.findall(added)
        self._read += len(added)
        if not self._title and (name := _NAME.search(added)):
            self._title = base64.b64encode(name[1]).decode()
        if not turns or (turns[-1] == b"task_started") == self.is_working:
            return ""
        self.is_working = turns[-1] == b"task_started"
        state = "working" if self.is_working else "done"
        return f"state={state}:id={self._id}:title={self._title}\n"


def main(roster: Path, pipe_path: str) -> None:
    event = json.load(sys.stdin)
    with roster.open("a") as file:
        if event["hook_event_name"] == "SubagentStart":
            print(event["agent_id"], event["transcript_path"], file=file, flush=True)
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return  # another is already on watch
        pipe = os.open(pipe_path, os.O_WRONLY | os.O_NONBLOCK)
        subagents: dict[str, Subagent] = {}
        while os.path.exists(pipe_path):
            for line in roster.read_text().splitlines():
                subagents.setdefault(line, Subagent(*line.split(" ", 1)))
            os.write(pipe, "".join(each.news() for each in subagents.values()).encode())
            if not any(each.is_working for each in subagents.values()):
                return
            time.sleep(GLANCE_SECONDS)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
