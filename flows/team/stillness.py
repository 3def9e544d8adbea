"""Checking that a read-only call has left its checkout as it was."""

import os
import time
from pathlib import Path

from flows.hosting import live_panes
from flows.members import MEMBERS
from flows.team.calls import calls_of
from state.git.facts import fingerprint, head_commit
from state.types.project import Project

MAX_FILES_OUTSIDE_GIT = 200_000


class TreeWatch:
    """Remembers a checkout as it is now."""

    def __init__(self, project: Project, directory: str) -> None:
        self._project, self._directory = project, directory
        self._since = time.time()
        self._before = _state(directory)

    def has_moved(self) -> bool:
        return _state(self._directory) != self._before

    def other_writers(self, caller: str) -> list[str]:
        """The agents that have been at work in the checkout meanwhile, less the one that asked."""
        members = {each.id: each for each in MEMBERS.all(self._project.key)}
        names = [
            pane.name
            for pane in live_panes()
            if (member := members.get(pane.id)) and member.directory == self._directory
            if member.harness and pane.id != caller
            if pane.state in ("working", "waiting")
            or (pane.turns_started and pane.state_since >= self._since)
        ]
        return names + [
            call.role
            for call in calls_of(self._project.key)
            if call.edits and call.directory == self._directory
            if call.state == "working" or call.ended_at >= self._since
        ]


def _state(directory: str) -> object:
    if content := fingerprint(directory):
        return content, head_commit(directory)
    files = {}
    for folder, _, names in os.walk(directory):
        for path in (Path(folder, name) for name in names):
            try:
                files[path] = (status := path.lstat()).st_size, status.st_mtime_ns
            except OSError:
                continue  # removed just now
        if len(files) > MAX_FILES_OUTSIDE_GIT:
            break
    return files
