"""SIGKILLs at random points of handoffs, appends, staging and loops, each followed by an audit."""

import json
import os
import signal
import sqlite3
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

from flows import delivery
from flows.progress import log_progress
from flows.restore import restore_panes
from state.plans.handoffs import completed_handoffs, create_handoff, pending_handoffs
from state.plans.location import plans_dir
from state.plans.progress import logs_in
from state.project import find_project
from state.records import records_path
from state.types.trackers import NewItem
from stress.trial import Trial
from tests.review.support import numbered
from tests.runs.support import Shop
from tests.support.sandbox import WIPDECK
from tests.support.standin import StandIn
from tests.support.terminal import ENTER
from tests.support.waiting import wait_until

KILLS = 200
CASES = [
    *(
        (job, victim)
        for job in ("complete", "resume")
        for victim in ("command", "keeper", "host", "workspace")
    ),
    ("append", "command"),
    ("log", "keeper"),
    ("log", "host"),
    ("stage", "workspace"),
    ("loop", "run"),
    ("loop", "run"),
]
KEYS = {"complete": "c", "resume": "r"}


def run(trial: Trial) -> None:
    bench = Bench(trial)
    for case in dict.fromkeys(CASES):
        bench.play(*case)  # unharmed, to learn how long it takes
    while bench.kills < (trial.size or KILLS):
        job, victim = CASES[bench.round % len(CASES)]
        try:
            bench.play(job, victim)
        except AssertionError as error:
            trial.fault(f"round {bench.round}, {victim} killed in {job}: {error!r}")
        trial.check_logs()


class Bench:
    """Each job is a context: it starts the work, gives a test for its end, and then audits."""

    def __init__(self, trial: Trial) -> None:
        self.trial, self.sandbox = trial, trial.sandbox
        self.round = self.kills = 0
        self.agents, self.shop = StandIn(self.sandbox), Shop(self.sandbox)
        self.sandbox.configure('[presets.default]\ndefault = "scripted"')
        self.sandbox.run("orchestrator", "--harness", "standin", "--prompt", "hello")
        self.agents.subtask("child", "hello", "--harness", "standin")
        self.project = find_project()
        self._seconds: dict[tuple[str, str], float] = {}

    def play(self, job: str, victim: str) -> None:
        self.round += 1
        self.token, self.victim = f"token-{self.round:04}", victim
        self.command, self.ui = None, self._open_workspace() if victim == "workspace" else None
        pid = {"keeper": wait_until(self.sandbox.keeper_pid), "host": self.sandbox.host_pid()}
        usual = self._seconds.get((job, victim))
        with getattr(self, job)() as is_over:
            start = time.monotonic()
            if usual is None:
                wait_until(is_over, 120)
                self._seconds[job, victim] = time.monotonic() - start
            else:
                time.sleep(self.trial.random.uniform(0, usual))
                process = self.ui.process if self.ui else self.command
                when = "after" if is_over() else "during"
                # The load varies, so the window follows how often a kill comes too late.
                self._seconds[job, victim] *= 0.6 if when == "after" else 1.1
                if victim in pid or process.poll() is None:
                    os.kill(pid.get(victim) or process.pid, signal.SIGKILL)
                    self.kills += 1
                    self.trial.counts[f"kills {when} {job}: {victim}"] += 1
            if victim == "host" and usual:
                wait_until(lambda: self.sandbox.host_pid() != pid["host"])
            self._recover()
        with closing(sqlite3.connect(records_path())) as records:
            assert records.execute("PRAGMA integrity_check").fetchall() == [("ok",)]

    def _open_workspace(self):
        ui = self.sandbox.terminal()
        ui.wait_for("Sessions")
        ui.prefixed("1")
        ui.wait_for("orchestrator", "child")
        ui.prefixed("j")
        time.sleep(0.5)
        ui.send(f"child{ENTER}")
        time.sleep(0.5)
        return ui

    def _start(self, *words: str, stdin: str = "") -> None:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
        self.command = subprocess.Popen([WIPDECK, *words], text=True, **pipes)
        self.command.stdin.write(stdin)
        self.command.stdin.close()

    def _ask(self, job: str, *words: str) -> None:
        if self.ui:
            self.ui.prefixed(KEYS[job])
        else:
            self._start("subtask", job, *words)

    def _recover(self) -> None:
        """What the user would do: restore the panes, and send again what did not arrive."""
        if self.command:
            self.command.wait(120)
            assert "Traceback" not in (said := self.command.stderr.read()), said
        if self.ui:
            self.ui.close()
        assert not (problems := restore_panes(self.project).problems), problems
        wait_until(self._settled, 60, lambda: delivery.open_messages(None))
        for name in ("orchestrator", "child"):
            self.agents.wait(name)

    def _settled(self) -> bool:
        for message in (waiting := delivery.open_messages(None)):
            if message.status == "unconfirmed":
                delivery.send_now(message)
                self.trial.counts[f"needed a key: {message.note}"] += 1
                if self.victim != "host":  # only the host knows what it has pasted
                    self.trial.fault(f"a killed {self.victim} left a message that {message.note}")
        return not waiting

    def _replies(self, text: str) -> int:
        store = self.sandbox.home / ".standin" / f"{self.agents.member('child').session_id}.jsonl"
        entries = map(json.loads, store.read_text().splitlines()[1:])
        return sum(each["kind"] == "assistant" and text in each["text"] for each in entries)

    def _logged(self, text: str) -> int:
        return sum(log.read_text().count(text) for log in logs_in(plans_dir(self.project)))

    def _handoffs(self):
        return [*pending_handoffs(self.project), *completed_handoffs(self.project)]

    @contextmanager
    def complete(self) -> Iterator[Callable[[], object]]:
        before, replies = len(self._handoffs()), self._replies("## Outcome")
        self._ask("complete", "child")
        yield lambda: len(self._handoffs()) > before
        written, answered = len(self._handoffs()) - before, self._replies("## Outcome") - replies
        assert written == answered <= 1, f"{answered} replies made {written} handoffs"
        assert not any(each.problem for each in self._handoffs())

    @contextmanager
    def resume(self) -> Iterator[Callable[[], object]]:
        create_handoff(self.project, "note", f"About {self.token}.")
        self._ask("resume")
        yield lambda: not pending_handoffs(self.project)
        if pending_handoffs(self.project):
            self.sandbox.run("subtask", "resume")
        received = "".join(self.agents.prompts("orchestrator")).count(self.token)
        filed = sum(self.token in each.body for each in completed_handoffs(self.project))
        assert (received, filed) == (1, 1), f"received {received} times, filed {filed} times"

    @contextmanager
    def append(self) -> Iterator[Callable[[], object]]:
        before = self._logged("token-")
        entry = json.dumps({"slug": "entry", "content": f"About {self.token}."})
        self._start("progress", "append", "-", stdin=entry)
        yield lambda: self.command.poll() is not None
        added = self._logged(self.token)
        assert added in ((0, 1) if self.command.returncode else (1,)), f"logged {added} times"
        assert self._logged("token-") == before + added, "an earlier entry is gone"

    @contextmanager
    def log(self) -> Iterator[Callable[[], object]]:
        before, replies = self._logged("No file was"), self._replies("Next steps")
        log_progress(self.project, self.agents.member("child"))
        yield lambda: not delivery.open_messages(None)
        written, answered = self._logged("No file was") - before, self._replies("Next") - replies
        assert written == answered <= 1, f"{answered} replies made {written} entries"

    @contextmanager
    def stage(self) -> Iterator[Callable[[], object]]:
        name, old, new = f"{self.token}.txt", numbered(), numbered(l2="early", l28="late")
        self.sandbox.commit({name: old})  # with whatever else had changed
        self.sandbox.write(name, new)
        self.ui.prefixed("3")
        self.ui.wait_for("early", "late")
        self.ui.send("f")
        yield lambda: self.sandbox.git("show", f":{name}") != old
        wait_until(lambda: not (self.sandbox.project / ".git/index.lock").exists())
        assert self.sandbox.git("show", f":{name}") in (old, numbered(l2="early"), new)
        assert (self.sandbox.project / name).read_text() == new
        self.sandbox.run("commit", "--all", "--yes", "--message", "Stage it")
        self.sandbox.git("fsck", "--no-dangling", "--no-progress")

    @contextmanager
    def loop(self) -> Iterator[Callable[[], object]]:
        parts = [f"a{self.round:04}", f"b{self.round:04}"]
        self.shop.builds(*parts)
        items = [NewItem(key=part, title=f"Add {part}", parent=self.token) for part in parts]
        epic = self.shop.tracker.create(NewItem(key=self.token, title="Export"), *items)[0].id
        start = self.sandbox.git("rev-parse", "HEAD").strip()
        self._start("loop", "--auto", "--epic", epic)
        yield lambda: self.command.poll() is not None
        runs = self.sandbox.json("run", "list")
        if runs and runs[0]["status"] != "done":
            self.sandbox.run("run", "resume", runs[0]["run"])
        elif self.shop.states()[parts[0]] != "closed":  # killed before the run was recorded
            self.sandbox.run("loop", "--auto", "--epic", epic)
        made = self.sandbox.git("log", "--format=", "--name-only", f"{start}..").split()
        assert sorted(made) == [f"{part}.py" for part in parts], made
        assert {self.shop.states()[part] for part in parts} == {"closed"}
