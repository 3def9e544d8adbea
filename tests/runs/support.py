"""A project with a tracker, scripted models, and ways to look at what a run did to it."""

import subprocess
import sys
from types import SimpleNamespace

from msgspec import Struct

from flows import runs
from flows.runs.control import create_run
from state.project import find_project
from state.trackers.finding import project_tracker
from state.types.trackers import NewItem
from tests.support.sandbox import WIPDECK
from tests.support.scripted_models import ScriptedModels

MESSAGE = "Write the commit message"


class Blank(Struct):
    pass


def register(monkeypatch, function, request=Blank):
    name = f"flow{len(runs.MODULES)}"
    flow = runs.Flow("Does a thing.", request, function)
    monkeypatch.setitem(sys.modules, name, SimpleNamespace(FLOW=flow))
    monkeypatch.setitem(runs.MODULES, name, name)
    return name


def new_run(monkeypatch, function, limits=None):
    return create_run(find_project(), register(monkeypatch, function), Blank(), "A title", limits)


class Shop:
    def __init__(self, sandbox, checks="true", models=True):
        self.sandbox = sandbox
        sandbox.commit({"cart.py": "total = 0\n"})
        if checks:
            sandbox.configure(f"checks = ['''{checks}''']")
        if models:
            self.models = ScriptedModels(sandbox)
            self.models.on(MESSAGE, "feat: add a part")

    @property
    def tracker(self):
        return project_tracker(find_project())

    def epic(self, *titles):
        """Each item waits for the one before it. They are written last first."""
        items = [
            NewItem(key=title, title=f"Add {title}", parent="epic", blockers=titles[at - 1 : at])
            for at, title in enumerate(titles)
        ]
        return self.tracker.create(NewItem(key="epic", title="Export"), *items[::-1])[0].id

    def builds(self, *titles, **options):
        for title in titles:
            written = {f"{title}.py": f"{title} = 1\n"}
            self.models.on(f"# Add {title}", f"Added {title}.", write=written, **options)

    def states(self):
        return {item.key: item.state for item in self.tracker.items() if item.key != "epic"}

    def commits(self, branch="HEAD"):
        """The files of each commit after the first, oldest first."""
        ids = self.sandbox.git("rev-list", "--reverse", branch).split()[1:]
        return [self.sandbox.git("show", "--format=", "--name-only", id).split() for id in ids]

    def hook(self, name, script):
        self.sandbox.write(f".git/hooks/{name}", f"#!/bin/sh\n{script}\n").chmod(0o755)

    def start(self, *words):
        quiet = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL}
        return subprocess.Popen([WIPDECK, *words], env=self.sandbox.env, **quiet)

    def last_run(self):
        return self.sandbox.json("run", "list")[0]


def _parents():
    """Of each process that is not a zombie."""
    listing = subprocess.check_output(["ps", "-A", "-o", "pid=,ppid=,state="], text=True)
    rows = map(str.split, listing.splitlines())
    return {int(pid): int(parent) for pid, parent, state in rows if state[0] != "Z"}


def is_running(pid):
    return pid in _parents()


def descendants(pid):
    parents, found = _parents(), [pid]
    for each in found:
        found += [child for child, parent in parents.items() if parent == each]
    return found[1:]
