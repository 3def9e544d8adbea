"""Scopes, parts of diffs, and agents whose turns a test plays by hand."""

import os
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import msgspec

from flows.changes.reader import Reader
from flows.members import MEMBERS, store_of
from flows.turns import close_turn, open_turn
from state.project import find_project
from state.types.diff import Part, Scope, text_diff
from state.types.sessions import Entry, Session
from state.types.workspace import Member
from wipdeck.demo.project import install_stand_in


def numbered(count=30, **changed):
    """`numbered(5, l2="two")` is five lines, with the second replaced."""
    return "".join(changed.get(f"l{n}", f"line {n}") + "\n" for n in range(1, count + 1))


def read(kind="unstaged", subject="", turn=0, **options):
    return Reader(find_project(), Scope(kind, subject, turn)).read(**options)


def changed_lines(review):
    return {
        file.path: [line.sign + line.text for line in file.lines() if line.sign in "+-"]
        for file in review.files
    }


def part(review, path, *texts):
    """The lines that read as `texts`, signs included; without any, the file."""
    file = next(each for each in review.files if each.path == path)
    lines = tuple(line for line in file.lines() if line.sign + line.text in texts)
    assert len(lines) == len(texts)
    return Part(file, lines or None)


def whole(review):
    return [Part(file) for file in review.files]


def staged(sandbox, path):
    return subprocess.check_output(["git", "cat-file", "blob", f":0:{path}"], cwd=sandbox.project)


class Agent:
    """A pane's record with a stand-in's store, and no program."""

    def __init__(self, name, directory=None, **fields):
        project = find_project()
        install_stand_in(Path(os.environ["PATH"].split(os.pathsep)[0]))
        self.id, self.folder = f"id-{name}", Path(directory or project.checkout)
        self.member = Member(
            id=self.id,
            project=project.key,
            name=name,
            kind="subtask",
            directory=str(self.folder),
            created_at=time.time(),
            harness="standin",
            session_id=name,
            store_env={"HOME": os.environ["HOME"]},
            **fields,
        )
        MEMBERS.put(project.key, self.id, self.member)
        self._store = store_of(self.member).path(name)
        self._store.parent.mkdir(exist_ok=True)
        self._record(Session(id=name, harness="standin"))

    def _record(self, row):
        with self._store.open("ab") as file:
            file.write(msgspec.json.encode(row) + b"\n")

    @contextmanager
    def turn(self):
        open_turn(self.member)
        yield
        close_turn(self.member)

    def edit(self, path, old, new):
        """As an edit tool does it, leaving a record."""
        file = self.folder / path
        before = file.read_text() if file.exists() else ""
        after = before.replace(f"{old}\n", f"{new}\n") if old else f"{new}\n"
        file.write_text(after)
        diff = f"--- {path}\n+++ {path}\n{text_diff(path, before, after).hunks.decode()}"
        self._record(
            Entry(kind="tool", text="edit", at=time.time(), edited=(str(file),), diff=diff)
        )

    def close(self):
        MEMBERS.update(self.member.project, self.id, closed=True)

    def review(self, turn=0):
        return read("turn" if turn else "pane", self.id, turn)
