"""The log of decisions: two files of bounded size, with keys and tokens masked."""

import fcntl
import json
import os
import re
import time
from contextlib import suppress
from typing import NamedTuple

from harness.guard.verdict import Decision, Verdict
from state.types.text import MASK, redacted

MAX_FILE_BYTES = 512 * 1024
MAX_TEXT = 1000
_WORD = re.compile(r"\w{6,}")


class Entry(NamedTuple):
    at: float
    agent: str  # the pane or call that asked
    decision: Decision
    command: str
    reason: str
    rules: list[str]


def record(path: str, agent: str, command: str, verdict: Verdict) -> None:
    shown = _masked(command)
    # Rules and reasons quote parts of the command, without what shows them to be secret.
    rules = list(verdict.rules) if MASK not in shown and len(command) <= MAX_TEXT else []
    if any(_masked(rule) != rule for rule in rules):
        rules = []
    hidden = set(_WORD.findall(command[:MAX_TEXT])) - set(_WORD.findall(shown))
    reason = _WORD.sub(lambda word: MASK if word[0] in hidden else word[0], verdict.reason)
    entry = Entry(time.time(), agent, verdict.decision, shown, _masked(reason), rules)
    line = b"\n" + json.dumps(entry).encode()  # led by its line end, in case the last was cut
    with open(path, "ab", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        file.write(line)
        file.flush()
        status = os.fstat(file.fileno())
        if status.st_size > MAX_FILE_BYTES and os.path.samestat(status, os.stat(path)):
            os.replace(path, f"{path}.old")


def read_log(path: str) -> list[Entry]:
    """Oldest first. A line that was cut short is left out."""
    import msgspec

    entries = []
    for name in (f"{path}.old", path):
        with suppress(FileNotFoundError), open(name, "rb") as file:
            for line in file:
                with suppress(msgspec.DecodeError):
                    entries.append(msgspec.json.decode(line, type=Entry))
    return entries


def _masked(text: str) -> str:
    """A heredoc's body is left out: it is a file's content, and may be anything."""
    head, heredoc, rest = text[: 2 * MAX_TEXT].partition("<<")
    line, more, _ = rest.partition("\n")
    kept = head + heredoc + (f"< {MASK}" if line.startswith("<") else line) + (more and " …")
    shown = redacted(kept)[:MAX_TEXT]
    return shown.encode(errors="replace").decode()
