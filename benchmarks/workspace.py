"""Opening the workspace, switching tabs and views, and showing a change of state."""

import sys
from collections.abc import Iterator
from statistics import median

from benchmarks.support.probe import Probe, fresh_letter
from benchmarks.support.rows import Row
from tests.support.sandbox import WIPDECK, Sandbox
from tests.support.terminal import PREFIX

RUNS = 9
PANES = 20
EMPTY_APP = """
from textual.app import App
from textual.widgets import Static
class Empty(App):
    def compose(self):
        yield Static("drawn")
Empty().run()
"""
# A screenful of coloured words that are this pane's alone, then an echo of each key.
FULL_SCREEN = r"""
stty raw -echo
for row in $(seq 45); do
  for word in $(seq 14); do printf '\033[3%dm%s-%d ' $((word % 7)) "$1" $((row * word)); done
  printf '\r\n'
done
printf '\033[mEND%sEND' "$1"
exec cat
"""
REPORTER = r"""while read -r state; do printf '\033]7501;state=%s\033\\' "$state"; done"""


def measure(sandbox: Sandbox) -> Iterator[Row]:
    sandbox.commit({"notes.txt": "one\n"})
    sandbox.run("pane", "new", "--name", "reporter", "--", "sh", "-c", REPORTER)
    marks = [fresh_letter() * 4 for _ in range(PANES - 1)]
    for number, mark in enumerate(marks):
        sandbox.run("pane", "new", "--name", f"p{number}", "--", "sh", "-c", FULL_SCREEN, "", mark)
    yield _launch(sandbox)
    changed = fresh_letter() * 8
    sandbox.write("notes.txt", f"{changed}\n" * 60)
    with Probe(sandbox, [WIPDECK]) as ui:
        ui.ms_until(marks[-1])
        ui.read(2)
        there_and_back = ((f"{PREFIX}h", marks[-2]), (f"{PREFIX}l", marks[-1]))
        yield Row("Switching tab, 200x50", _switching(ui, there_and_back), target=30)
        there_and_back = ((f"{PREFIX}3", changed), (f"{PREFIX}1", marks[-1]))
        yield Row("Switching view, 200x50", _switching(ui, there_and_back), target=30)
        ui.send(f"{PREFIX}l")
        ui.settle()
        times = []
        for _ in range(RUNS):
            times.append(ui.ms_after("error\r", "✗"))
            ui.send("idle\r")
            ui.settle()
        yield Row("A change of state to the screen", median(times), target=100)


def _launch(sandbox: Sandbox) -> Row:
    ours, empty = [], []
    for _ in range(RUNS):
        with Probe(sandbox, [sys.executable, "-c", EMPTY_APP]) as app:
            empty.append(app.ms_until("drawn"))
        with Probe(sandbox, [WIPDECK]) as ui:
            ui.ms_until("Sessions")
            ui.send(letter := fresh_letter())
            ours.append(ui.ms_until(letter))
    what = f"Launch to first echoed key, {PANES} panes"
    return Row(what, median(ours), "ms", "an empty Textual app", median(empty), 1.5)


def _switching(ui: Probe, steps: tuple[tuple[str, str], ...]) -> float:
    """The slower direction's median, leaving out the first visit."""
    rounds: list[list[float]] = []
    for _ in range(RUNS + 1):
        rounds.append([])
        for keys, text in steps:
            rounds[-1].append(ui.ms_after(keys, text))
            ui.settle(0.15)
    return max(map(median, zip(*rounds[1:], strict=True)))
