"""Calling for the user through their terminal, which works over SSH too."""

import os
from collections.abc import Callable, Collection, Mapping
from pathlib import PurePath
from typing import NamedTuple

from state.types.text import one_line
from state.types.workspace import Alert, Message, Proposal, Workspace
from tui.settings import Alerts

SAVE_TITLE, RESTORE_TITLE = "\x1b[22;2t", "\x1b[23;2t"
LONGEST_NOTICE = 200

_WORDS = {"waiting": "needs you", "finished": "finished", "failed": "failed", "exited": "exited"}


class Call(NamedTuple):
    """Something that waits for the user."""

    since: float
    project: str
    pane: str
    text: str
    cause: Alert | Message | Proposal

    @property
    def key(self) -> tuple[str, float]:
        return self.pane, self.since


def calls(workspace: Workspace, in_view: Collection[str] = ()) -> list[Call]:
    """Longest waiting first. Of a pane in view, only a question counts."""
    names = {seat.member.id: seat.member.name for seat in workspace.seats}
    found = [
        Call(each.since, each.project, each.pane, _describe(each), each)
        for each in workspace.alerts
        if each.reason == "waiting" or each.pane not in in_view
    ]
    alerted = {each.pane for each in found}
    for message in workspace.messages:
        if message.needs_user and message.pane not in alerted:
            text = f"a message for {names.get(message.pane, 'a pane')} needs you"
            found.append(Call(message.created_at, message.project, message.pane, text, message))
    for each in workspace.proposals:
        text = f"{names.get(each.asked_by, 'an agent')} proposes: {each.summary}"
        found.append(Call(each.created_at, each.project, each.asked_by, text, each))
    return sorted(found, key=lambda call: call.since)


def _describe(alert: Alert) -> str:
    return f"{alert.name} {_WORDS[alert.reason]}" + (f": {alert.detail}" if alert.detail else "")


def notification(text: str, code: str, env: Mapping[str, str]) -> str:
    """OSC 9 or 777. A terminal that knows both would show the two, so only one is sent."""
    if code == "auto":
        only_777 = env.get("TERM", "").startswith(("foot", "rxvt"))
        code = "777" if only_777 or env.keys() & {"VTE_VERSION", "KONSOLE_VERSION"} else "9"
    text = one_line(text)[:LONGEST_NOTICE].replace(";", ",")
    sequence = f"\x1b]777;notify;wipdeck;{text}\x1b\\"
    if code == "9":
        sequence = f"\x1b]9;wipdeck: {text}\x1b\\"
    if "TMUX" in env:
        return "\x1bPtmux;" + sequence.replace("\x1b", "\x1b\x1b") + "\x1b\\"
    return sequence


class Herald:
    """Announces each call once, and never one whose pane is in view."""

    def __init__(self, settings: Alerts, write: Callable[[str], None], known: list[Call]) -> None:
        self._settings, self._write = settings, write
        self._known = {call.key for call in known}
        self._title = ""

    def announce(self, project: str, workspace: Workspace, in_view: Collection[str]) -> None:
        news = [call for call in calls(workspace) if call.key not in self._known]
        self._known.update(call.key for call in news)
        news = [call for call in news if call.pane not in in_view]
        waiting = calls(workspace, in_view)
        output = "\a" if news and self._settings.bell else ""
        if code := self._settings.desktop:
            for call in news:
                text = f"{PurePath(call.project).name}: {call.text}"
                output += notification(text, "auto" if code is True else code, os.environ)
        title = f"{f'({len(waiting)}) ' if waiting else ''}{one_line(project)} - wipdeck"
        if self._settings.title and title != self._title:
            output += f"{'' if self._title else SAVE_TITLE}\x1b]2;{title}\x1b\\"
            self._title = title
        if output:
            self._write(output)

    def retire(self) -> None:
        """Give the window its title back, and say no more."""
        if self._title:
            self._write(RESTORE_TITLE)
        self._settings, self._title = Alerts(bell=False, title=False, desktop=False), ""
