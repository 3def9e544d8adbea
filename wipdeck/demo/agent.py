"""The stand-in agent. It has no model: each kind of prompt gets a scripted turn."""

import os
import re
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import msgspec

from harness.adapters.standin import StandInAdapter
from harness.process import python_module
from state.files import read_text, write_atomic
from state.types.sessions import Entry, Session
from wipdeck.demo.console import BOLD, FAINT, GREEN, Console

SUBTASK = "csv-export"
BRIEF = "Add a CSV export to shop/report.py. Quote fields properly, and keep the text report."
EDITED = Path("shop/report.py")
EDIT = Path(__file__).with_name("files") / "edit.txt"
SHOWN_LINES = 12
STEP_FILES = {
    "research": "# Research\n\nScripted: a real agent writes what it found in the code here.\n",
    "plan": "# Plan\n\n- [ ] Scripted: a real agent lists the changes to make here\n",
    "commit": "feat(report): add a CSV export\n",
    "review": "# Review\n\nScripted: nothing was read.\n\n## Outcome\n\n**APPROVED**\n",
}


class StandIn:
    def __init__(self, session_id: str, forked_from: str | None = None) -> None:
        self._console = Console()
        self._store = StandInAdapter().store(os.environ)
        self._session = Session(id=session_id, harness="standin", directory=os.getcwd())
        self._entries: list[Entry] = []
        self._console.show("Stand-in agent: scripted, with no model.", FAINT, "◆")
        earlier = self._store.transcript(forked_from or session_id)
        for entry in earlier.entries if earlier else ():
            self._add(entry)

    def run(self) -> None:
        self._console.report("idle")
        while True:
            prompt = self._console.read_prompt()
            self._console.report("working")
            self._add(Entry(kind="user", text=prompt, at=time.time()))
            self._add(Entry(kind="assistant", text=self._turn(prompt), at=time.time()))
            self._console.report("done")

    def _turn(self, prompt: str) -> str:
        if "Reply with your handoff" in prompt:
            return f"## Outcome\n{self._outcome()}\n\n## Verification\nNothing was run."
        if "progress log" in prompt:
            return f"CSV export\n{self._outcome()}\n\nNext steps:\n- Add a --csv flag"
        if "handed their results back" in prompt:
            names = ", ".join(re.findall(r"^# (.+)", prompt, re.MULTILINE))
            return f"I have the handoff of {names}. Next I would add a --csv flag, when you ask."
        if step := re.search(r"^(\w+) step for the task", prompt, re.MULTILINE):
            return self._step(step[1].lower(), prompt)
        if "subtask" in prompt.lower():
            return self._propose()
        if "csv" in prompt.lower():
            return self._edit()
        return "I follow a script. Ask me for a subtask, or for the CSV export."

    def _outcome(self) -> str:
        if any(entry.edited for entry in self._entries):
            return "`csv_report` writes the orders as CSV, quoted by the csv module."
        return "No file was changed."

    def _step(self, step: str, prompt: str) -> str:
        if step == "execute":
            return self._edit()
        if named := re.search(r"^/.*/\.wip/tasks/.*\.md$", prompt, re.MULTILINE):
            write_atomic(Path(named[0]), STEP_FILES.get(step, ""))
        elif step == "readme":
            write_atomic(Path("README.md"), "# shop\n\nReports come as text or CSV.\n")
        return f"The {step} step is done, by script. The Tasks view has the next one."

    def _propose(self) -> str:
        command = python_module("wipdeck", "subtask", "new", SUBTASK, "--prompt", BRIEF)
        subprocess.run(command, capture_output=True)
        self._add(Entry(kind="tool", tool="propose", text=f"subtask {SUBTASK}"))
        return f"I have written a brief for the subtask {SUBTASK}.\nIt starts when you accept it."

    def _edit(self) -> str:
        before = read_text(EDITED) if EDITED.exists() else ""
        if "def csv_report" in before:
            return "The CSV export is there already."
        if not self._console.allowed(f"Edit {EDITED}?"):
            return "I changed nothing. Ask for the CSV export again when you want it."
        imports = "import csv\nimport io\n\nfrom shop"
        write_atomic(EDITED, before.replace("from shop", imports, 1) + read_text(EDIT))
        self._add(Entry(kind="tool", tool="edit", text=str(EDITED), edited=(str(EDITED),)))
        return "I added `csv_report`. Have a look at the diff."

    def _add(self, entry: Entry) -> None:
        self._entries.append(entry)
        title = self._entries[0].text.partition("\n")[0]
        records = [msgspec.structs.replace(self._session, title=title), *self._entries]
        write_atomic(
            self._store.path(self._session.id), msgspec.json.Encoder().encode_lines(records)
        )
        style, sign = {"user": (BOLD, "›"), "tool": (GREEN, "✓")}.get(entry.kind, ("", "●"))
        lines = f"{entry.tool} {entry.text}".strip().split("\n")
        shown = lines if len(lines) <= SHOWN_LINES else [*lines[: SHOWN_LINES - 1], "…"]
        self._console.show("\n".join(shown), style, sign)


if __name__ == "__main__":
    with suppress(KeyboardInterrupt):
        StandIn(*sys.argv[1:]).run()
