"""The project switcher: this machine's projects, and those of the hosts in config."""

import os
import subprocess
from asyncio import to_thread
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path, PurePath
from typing import NamedTuple

from flows.machines import MachineFollower, machines
from flows.members import MEMBERS
from flows.workspace import machine_status
from harness.process import python_module
from state.errors import WipdeckError
from state.project import find_project
from state.types.machines import MachineStatus
from state.types.workspace import Alert
from tui.dialogs import Choice, Choose, Form, Line
from tui.part import Part
from widgets.outline import UNSEEN
from widgets.palette import BAD, MUTED, PLAIN, STATE_MARKS


class Place(NamedTuple):
    host: str = ""
    directory: str = ""  # with no host either, it is asked for


def _known_projects() -> dict[str, bool]:
    """Those that still exist, newest first, each with whether it has a pane open."""
    members = MEMBERS.all()
    busy = {member.project for member in members if not member.closed}
    folders = dict.fromkeys(member.project for member in reversed(members))
    return {folder: folder in busy for folder in folders if os.path.isdir(folder)}


def _choice(place: Place, is_open: bool, alerts: Sequence[Alert]) -> Choice[Place]:
    calling = [alert for alert in alerts if alert.project == place.directory]
    name = f"{place.host}: " * bool(place.host) + PurePath(place.directory).name
    if calling:
        asking = any(alert.reason != "finished" for alert in calling)
        who = dict.fromkeys(alert.name for alert in calling)
        detail = f"{', '.join(who)} need{'s' * (len(who) == 1)} you"
        return Choice(name, place, detail, STATE_MARKS["waiting"] if asking else UNSEEN)
    home = str(Path.home())
    folder = place.directory.replace(f"{home}/", "~/", not place.host)
    return Choice(name, place, folder, ("○", PLAIN) if is_open else ("·", MUTED))


class Switcher(Choose[Place]):
    """Hosts are asked only while it is open, each on a thread, so none can delay it."""

    def __init__(self, local: list[Choice[Place]], hosts: Sequence[str]) -> None:
        super().__init__("Projects", [])
        self._local = local
        self._statuses: dict[str, MachineStatus | None] = dict.fromkeys(hosts)
        self._followers: list[MachineFollower] = []
        self.offer(list(self._places()))

    def on_mount(self) -> None:
        for host in self._statuses:
            self._followers.append(
                MachineFollower(host, partial(self.shell.soon, self._heard, host))
            )

    def on_unmount(self) -> None:
        for follower in self._followers:
            follower.stop()

    def _heard(self, host: str, status: MachineStatus) -> None:
        self._statuses[host] = status
        if self.is_attached:
            self.offer(list(self._places()))

    def _places(self) -> Iterator[Choice[Place]]:
        yield from self._local
        for host, status in self._statuses.items():
            if status is None:
                yield Choice(host, Place(host), "connecting", STATE_MARKS["starting"])
            elif status.problem:
                yield Choice(host, Place(host), f"offline: {status.problem}", ("✗", BAD))
            elif not status.projects:
                yield Choice(host, Place(host), "no panes", ("·", MUTED))
            else:
                yield from (
                    _choice(Place(host, each), True, status.alerts) for each in status.projects
                )
        yield Choice("Another folder…", Place(), mark=("+", MUTED))


async def projects(part: Part) -> None:
    alerts = (await to_thread(machine_status)).alerts
    known = await to_thread(_known_projects)
    known.pop(part.project.key, None)
    calling = {alert.project for alert in alerts}
    order = sorted(known, key=lambda folder: (folder not in calling, not known[folder]))
    local = [_choice(Place("", folder), known[folder], alerts) for folder in order]
    try:
        hosts = list(await to_thread(machines))
    except WipdeckError as error:
        hosts = []
        part.shell.report(error)
    part.ask(Switcher(local, hosts), partial(_go, part))


def _go(part: Part, place: Place) -> None:
    if place.host:
        _visit(part, place)
    elif place.directory:
        part.shell.depart(_checkout({"folder": place.directory}))
    else:
        folder = Line("folder", "Folder", hint="~/code/shop", required=True)
        part.ask(Form("Open a project", [folder], submit=_checkout), part.shell.depart)


def _checkout(values: dict[str, str]) -> Path:
    return find_project(Path(os.path.expanduser(values["folder"]))).checkout


def _visit(part: Part, place: Place) -> None:
    """The other machine's workspace takes the terminal, and leaving it comes back here."""
    command = python_module("wipdeck", f"--host={place.host}", *filter(None, [place.directory]))
    run = partial(subprocess.run, command, stderr=subprocess.PIPE, text=True, errors="replace")
    done = part.shell.step_aside(run)
    if done.returncode not in (0, 130, -2):  # Ctrl+C gives up on a link that is down
        cause = done.stderr.strip().rpartition("\n")[2].removeprefix("wipdeck: ")
        raise WipdeckError(cause or f"that failed; `wipdeck --host {place.host}` shows why")
