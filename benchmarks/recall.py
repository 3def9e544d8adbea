"""How often `recall` finds the answer, on questions about a made-up shop.

A model wrote the project and the questions, and labelled each with words that its answer has.
The held-back half was written before any tuning, and its misses were not looked at.
"""

import csv
import re
import uuid
from collections.abc import Iterator
from pathlib import Path

from benchmarks.support.rows import Row
from benchmarks.support.stores import START, claude_folder, claude_line
from flows.memory.recall import recall
from state.files import write_atomic
from state.plans.location import plans_dir
from state.project import find_project
from state.types.tasks import NewTask
from state.wip.writing import create_task
from tests.support.sandbox import Sandbox

DATA = Path(__file__).with_name("support") / "recall"
DEPTHS = {"first": 1, "in the first three": 3, "within the default budget": None}


def measure(sandbox: Sandbox) -> Iterator[Row]:
    fill(sandbox)
    for half in ("tuning", "held-back"):
        found = [answers(each) for each in questions(half)]
        for place, depth in DEPTHS.items():
            hits = sum(any(each[:depth]) for each in found)
            what = f"`recall`, {len(found)} {half} questions: the answer is {place}"
            yield Row(what, 100 * hits / len(found), "%")


def questions(half: str) -> list[dict[str, str]]:
    lines = (DATA / "questions.tsv").read_text().splitlines()
    return [row for row in csv.DictReader(lines, delimiter="\t") if row["half"] == half]


def answers(question: dict[str, str]) -> list[bool]:
    """For each passage that is recalled, whether it is an answer."""
    passages = recall(find_project(), question["question"]).passages
    return [any(key in each.text for key in question["answer has"].split("|")) for each in passages]


def fill(sandbox: Sandbox) -> None:
    sandbox.configure('vault = "~/notes"')
    project = find_project()
    folders = {"plans": plans_dir(project), "vault": sandbox.home / "notes"}
    _, *parts = re.split(r"^=== (\w+) ?(.*)\n", (DATA / "project.txt").read_text(), flags=re.M)
    for number, (kind, name, text) in enumerate(
        zip(parts[::3], parts[1::3], parts[2::3], strict=True)
    ):
        if kind == "session":
            _session(sandbox, number, text)
        elif kind == "task":
            description, *files = re.split(r"^--- (.*)\n", text, flags=re.M)
            task = create_task(project, NewTask(title=name, description=description))
            for file, body in zip(files[::2], files[1::2], strict=True):
                write_atomic(task.folder / file, body)
        else:
            write_atomic(folders[kind] / name, text)


def _session(sandbox: Sandbox, number: int, text: str) -> None:
    session, start = str(uuid.UUID(int=number)), START + 1000 * number
    lines = [
        claude_line(session, sandbox.project, at, line.startswith("A:"), line[3:])
        for at, line in enumerate(text.splitlines(), start)
    ]
    (claude_folder(sandbox.home, sandbox.project) / f"{session}.jsonl").write_text("".join(lines))
