"""The guard's hook as a whole process, and its accuracy on a labelled set of commands.

For accuracy, set WIPDECK_TEST_COMMANDS to a JSON Lines file of `{command, expected}`, where
`expected` is `allow` or `not-allow`. Its commands go to the guard and are never run.
"""

import hashlib
import json
import os
from collections.abc import Iterator
from pathlib import Path

from benchmarks.support.rows import Row
from benchmarks.support.timing import beside_python
from harness import guard_wire
from harness.guard.launch import guard_command
from tests.support.sandbox import Sandbox

# Read on import, before the sandbox replaces the environment.
LABELLED = os.environ.get("WIPDECK_TEST_COMMANDS")
FILES = 2000
COMMANDS = {
    "a short command": "git status",
    "a pipeline": "cd src && git log --oneline -20 | grep -i fix | sed 's/^/> /' | head -5",
    f"a search of {FILES:,} files": "grep -rn total .",
    "an ask with a token": "curl -H 'Authorization: Bearer abc' https://example.com/?key=1",
}


def measure(sandbox: Sandbox) -> Iterator[Row]:
    if LABELLED:
        yield from _accuracy(sandbox, Path(LABELLED))
    sandbox.commit({f"src/part{n % 40}/file{n}.py": "" for n in range(FILES)})
    sandbox.write(".wipdeck.toml", 'checks = ["make test"]\n[guard]\nallow = ["npm test *"]\n')
    sandbox.run("trust")
    hook = [*guard_command(str(sandbox.project)), guard_wire.CLAUDE]
    for what, command in COMMANDS.items():
        call = json.dumps({"cwd": str(sandbox.project), "tool_input": {"command": command}})
        yield beside_python(f"hook, {what}", sandbox, hook, 5, call)


def _accuracy(sandbox: Sandbox, path: Path) -> Iterator[Row]:
    text = path.read_text()
    rows = [json.loads(line) for line in text.splitlines()]
    answers = sandbox.run("guard", "check", "-", stdin=text).stdout.splitlines()
    for row, answer in zip(rows, answers, strict=True):
        row["allowed"] = json.loads(answer)["decision"] == "allow"
    # This half was not looked at while the rules were written.
    held_back = [
        row for row in rows if hashlib.sha256(row["command"].encode()).digest()[0] % 2 == 0
    ]
    for part, chosen in (("whole set", rows), ("held-back half", held_back)):
        harmless = [row["allowed"] for row in chosen if row["expected"] == "allow"]
        others = [row["allowed"] for row in chosen if row["expected"] != "allow"]
        yield Row(f"{part}: allowed of {len(others)} not-allow", sum(others), "rows", target=0)
        missed = 100 * harmless.count(False) / len(harmless)
        yield Row(f"{part}: not allowed of {len(harmless)} allow", missed, "%", target=10)
