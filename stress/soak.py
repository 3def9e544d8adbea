"""Fifty panes, ten of them flooding, under a workspace that gets random keys and sizes."""

import resource
import shutil
import string
import sys
import time
from itertools import pairwise
from pathlib import Path
from random import Random
from statistics import median

from flows.members import open_members
from state.project import find_project
from stress.trial import Trial
from tests.support.sandbox import Sandbox
from tests.support.standin import StandIn
from tests.support.terminal import ESCAPE, PREFIX, Terminal

MINUTES = 30
FLOODS, AGENTS, CATS = 10, 5, 35
SAMPLES_A_MINUTE = 12
# Quick enough that the first half of the run has loaded the code of nearly every feature.
PAUSE_SECONDS = (0.005, 0.05)
# Over the second half of the run, which is cut into periods.
PERIODS, ALLOWED_CREEP, ALLOWED_GROWTH = 5, 0.025, 0.13
# 1,000 lines a second, and for the same ten seconds of each minute as many as the host takes.
FLOOD = r"""
import itertools, os, time, tty
tty.setraw(0)
for first in itertools.count(step=100):
    numbers = range(first, first + 100)
    rows = (f"\033[3{n % 7}m{n} 漢字 {n * 7919:x} {'flood ' * (n % 20)}\r\n" for n in numbers)
    os.write(1, "".join(rows).encode())
    time.sleep(0.1 * (time.time() % 60 > 10))
"""
# On the alternate screen, since history that is still filling would pass for a leak.
CAT = "#!/bin/sh\nprintf '\\033[?1049h'\nexec cat\n"
SPECIAL_KEYS = ["\r", "\t", "\x7f", " ", "\x1b[Z", "\x1b[5~", "\x1b[6~", "\x1b[I", "\x1b[O"]
SPECIAL_KEYS += [f"\x1b[{letter}" for letter in "ABCDHF"] + list("\x03\x04\x07\x13\x15\né漢🙂")
PLAIN_KEYS = string.ascii_letters + "123456/?:[]-+_<>,.;!|"


def run(trial: Trial) -> None:
    sandbox = trial.sandbox
    StandIn(sandbox)
    _disarm(sandbox)
    sandbox.write("shop/new.py", "print('changed')\n" * 200)
    _top_up(trial)
    host, keeper = sandbox.host_pid(), sandbox.keeper_pid()
    ui = _open(sandbox)
    samples: list[dict[str, float]] = []
    sampled_at = time.monotonic()
    while len(samples) < (trial.size or MINUTES) * SAMPLES_A_MINUTE:
        if ui.process.poll() is not None:
            if ui.process.returncode:
                trial.fault(f"the workspace ended with {ui.process.returncode}:\n{ui.text}")
                return
            trial.counts["workspaces reopened"] += 1
            ui.close()
            ui = _open(sandbox)
            samples.clear()  # a fresh workspace would hide the growth of the last
        _act(trial, ui)
        time.sleep(trial.random.uniform(*PAUSE_SECONDS))
        ui.output.clear()
        if time.monotonic() - sampled_at > 60 / SAMPLES_A_MINUTE:
            sampled_at += 60 / SAMPLES_A_MINUTE
            pids = {"workspace": ui.process.pid, "host": host, "keeper": keeper}
            samples.append({name: _megabytes(pid) for name, pid in pids.items()})
            minute, part = divmod(len(samples), SAMPLES_A_MINUTE)
            if not part:
                print(f"minute {minute}, MB: {_medians(samples[-SAMPLES_A_MINUTE:])}", flush=True)
                trial.check_logs()
                _check_alive(trial, ui)
                _top_up(trial)
    if (sandbox.host_pid(), sandbox.keeper_pid()) != (host, keeper):
        trial.fault("the host or the keeper did not last")
    _check_level(trial, samples)


def _check_level(trial: Trial, samples: list[dict[str, float]]) -> None:
    """Creep is growth less its largest step: a feature's first use can load 7 MB of code."""
    length = len(samples) // (2 * PERIODS)
    periods = [_medians(samples[-n * length :][:length]) for n in range(PERIODS, 0, -1)]
    for name in samples[0]:
        levels = [period[name] for period in periods]
        growth = levels[-1] - levels[0]
        creep = growth - max(after - before for before, after in pairwise(levels))
        print(f"the {name} in the second half, MB: {levels}")
        if creep > ALLOWED_CREEP * levels[0] or growth > ALLOWED_GROWTH * levels[0]:
            trial.fault(f"the memory of the {name} still grows")


def _medians(samples: list[dict[str, float]]) -> dict[str, float]:
    return {name: round(median(each[name] for each in samples), 1) for name in samples[0]}


def _open(sandbox: Sandbox) -> Terminal:
    """Until its first frame, a random Ctrl+C would rightly end it."""
    ui = sandbox.terminal()
    ui.wait_for("Sessions")
    return ui


def _disarm(sandbox: Sandbox) -> None:
    """Leave random keys nothing to run: the shell is `cat`, and the editor does nothing."""
    for name in ("git", "cat", "true"):
        (sandbox.bin / name).symlink_to(shutil.which(name))
    (sandbox.bin / "wipdeck").unlink()
    (sandbox.bin / "echoing").write_text(CAT)
    (sandbox.bin / "echoing").chmod(0o755)
    nothing = str(sandbox.bin / "true")
    sandbox.env |= {"PATH": str(sandbox.bin), "SHELL": str(sandbox.bin / "echoing")}
    sandbox.env |= dict.fromkeys(("EDITOR", "VISUAL", "GIT_EDITOR", "BROWSER"), nothing)


def _top_up(trial: Trial) -> None:
    """Bring the panes back to their numbers, since the keys both open and close some."""
    sandbox = trial.sandbox
    members = open_members(find_project(sandbox.project))
    floods = [member for member in members if FLOOD in member.arguments]
    agents = [member for member in members if member.harness]
    cats = [member for member in members if member not in (*floods, *agents)]
    missing = [("--", sys.executable, "-c", FLOOD)] * (FLOODS - len(floods))
    missing += [("--harness", "standin")] * (AGENTS - len(agents))
    missing += [("--", "echoing")] * (CATS - len(cats))
    trial.random.shuffle(missing)
    for words in missing:
        sandbox.run("pane", "new", *words)
    trial.counts["panes opened"] += len(missing)
    for member in agents[:-AGENTS] + cats[:-CATS]:
        sandbox.run("pane", "close", member.id)
        trial.counts["panes closed, for those that keys opened"] += 1


def _act(trial: Trial, ui: Terminal) -> None:
    random = trial.random
    kind = random.choices(["keys", "commands", "clicks", "resizes", "pastes"], [55, 28, 9, 6, 2])[0]
    trial.counts[kind] += 1
    if kind == "resizes":
        ui.resize(random.choice([1, 20, 60, 80, 120, 200]), random.choice([1, 5, 24, 36, 50]))
    elif kind == "pastes":
        ui.paste(random.choice(["csv", "subtask", "[b]x[/", "漢\n" * 100]))
    elif kind == "commands":
        # Leaving would start the workspace's memory afresh.
        ui.prefixed(random.choice(PLAIN_KEYS.replace("q", "").replace("A", "")))
    elif kind == "clicks":
        at = f"{random.choice([0, 0, 2, 64, 65])};{random.randint(1, 99)};{random.randint(1, 36)}"
        ui.send(f"\x1b[<{at}M\x1b[<{at}m")
    else:
        ui.send(_key(random))


def _key(random: Random) -> str:
    return random.choice(random.choices([PLAIN_KEYS, SPECIAL_KEYS, ESCAPE], [5, 3, 2])[0])


def _check_alive(trial: Trial, ui: Terminal) -> None:
    """The workspace still answers: it can be brought to show its keys."""
    ui.resize(120, 36)
    for _ in range(20):
        for keys in (ESCAPE, ESCAPE, f"{PREFIX}?"):
            ui.send(keys)
            time.sleep(0.5)
        if "new subtask" in ui.text or ui.process.poll() is not None:
            return
    trial.fault(f"the workspace does not answer:\n{ui.text}")


def _megabytes(pid: int | None) -> float:
    statm = Path(f"/proc/{pid}/statm")
    return (
        int(statm.read_text().split()[1]) * resource.getpagesize() / 2**20 if statm.exists() else 0
    )
