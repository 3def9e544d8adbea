"""A run's questions, asked on the terminal that its command runs on."""

import os
import shlex
import subprocess
import sys
import termios
from contextlib import suppress

from flows.editor import editor_command
from flows.runs import control
from flows.runs.lineup import Introduction
from flows.team.presets import save_preset
from state.errors import Refused, WipdeckError
from state.git.facts import checkout_at
from state.git.patches import Differ, patch_text
from state.git.snapshots import read_working, work_only
from state.types.markdown import paragraphs
from state.types.project import Project
from state.types.runs import Decision, Query, RunRecord
from state.types.text import printable

SHOWN_DIFF_LINES = 300


def has_terminal() -> bool:
    """A job in the background has none that it could read from."""
    with suppress(OSError):
        return all(map(os.isatty, (0, 1, 2))) and os.tcgetpgrp(0) == os.getpgrp()
    return False


def introduce(project: Project, first: Introduction, *, may_ask: bool) -> None:
    _say(f"This is the project's first run. The roles get these models:\n{first.text}")
    if first.preset and not may_ask:
        _say(f"To keep and edit that: wipdeck preset save {first.preset}")
    elif first.preset and _read("Save that as a preset, to edit later? [y/N]").lower()[:1] == "y":
        save_preset(project, first.preset)
    _say("")


def question_text(query: Query) -> str:
    lines = _diff(query).splitlines()
    if (more := len(lines) - SHOWN_DIFF_LINES) > 0:
        lines[SHOWN_DIFF_LINES:] = [f"… and {more:,} more lines; see `wipdeck diff` there"]
    editable = f"You may edit {query.file} first." * bool(query.file)
    return paragraphs(query.title, query.body.strip(), "\n".join(lines), editable)


def answer_inline(record: RunRecord) -> RunRecord | None:
    """None if the user leaves it for later."""
    query = record.query
    assert query
    offers = {"a": query.approve, "c": query.changes} | query.shortcuts
    offers |= {"d": "see the whole diff"} if query.diff_in else {}
    offers |= {"e": "edit it"} if query.file else {}
    _say(f"\n{question_text(query)}\n")
    while True:
        _say("   ".join(f"[{key}] {label}" for key, label in (offers | {"l": "later"}).items()))
        key = _read(">", at_end="l").lower()
        try:
            if key == "l":
                return None
            if key in offers and (decision := _act(query, key)):
                return control.answer(record, decision)
        except Refused:
            raise  # it was answered elsewhere meanwhile
        except (WipdeckError, OSError) as error:
            _say(str(error))


def _act(query: Query, key: str) -> Decision | None:
    if key in query.shortcuts:
        return Decision(False, key)
    if key == "d":
        pager = shlex.split(os.environ.get("PAGER") or "less")
        subprocess.run(pager, input=printable(_diff(query)).encode(errors="replace"), check=False)
    elif key == "e":
        subprocess.run([*editor_command(), query.file], check=False)
    elif key == "c":
        _say("End with an empty line.")
        return Decision(False, "\n".join(iter(lambda: _read("…", fresh=False), "")))
    return Decision(True) if key == "a" else None


def _diff(query: Query) -> str:
    checkout = checkout_at(query.diff_in) if query.diff_in else None
    if checkout is None:
        return ""
    working = read_working(checkout)
    return "".join(map(patch_text, Differ(checkout).diffs(work_only(working.since(working.head)))))


def _read(prompt: str, *, at_end: str = "", fresh: bool = True) -> str:
    if fresh:
        termios.tcflush(0, termios.TCIFLUSH)  # what was typed before the question is no answer
    print(prompt, end=" ", file=sys.stderr, flush=True)
    line = sys.stdin.buffer.readline().decode(errors="replace")
    return line.strip() if line else at_end


def _say(text: str) -> None:
    print(printable(text), file=sys.stderr)
