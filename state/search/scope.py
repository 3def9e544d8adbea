"""Which of the index's documents a question is about."""

import os
import sqlite3
from pathlib import Path
from typing import NamedTuple

from state.errors import WipdeckError
from state.project import find_project
from state.search.database import among
from state.search.origins import Origin
from state.types.project import Project
from state.types.search import Query
from state.types.text import printable


def place_of(directory: str) -> str:
    """The main checkout of the repository around a session's folder, else that folder."""
    if not os.path.isabs(directory) or "\0" in directory:
        return directory
    folder = Path(os.path.realpath(directory))
    try:
        project = find_project(next(p for p in (folder, *folder.parents) if os.path.isdir(p)))
    except (OSError, WipdeckError):
        return str(folder)
    return str(project.root if project.git_dir else folder)


class Scope(NamedTuple):
    origins: list[Origin]
    project: Project | None  # None for every project
    # Folders in which the project's panes ran: a worktree that is gone no longer names its project.
    directories: frozenset[str] = frozenset()

    def holds(self, place: str) -> bool:
        if self.project is None or place == self.project.key or place in self.directories:
            return True
        if not place.startswith(os.path.join(self.project.key, "")):
            return False
        now = place_of(place)  # the folder may have become a repository since
        return now == self.project.key or not os.path.exists(os.path.join(now, ".git"))

    def condition(self, index: sqlite3.Connection, query: Query) -> tuple[str, dict[str, object]]:
        """SQL that chooses among `documents`, and its parameters."""
        origins = [each.name for each in self.origins if each.source in query.sources]
        tests = ["+origin IN (SELECT value FROM json_each(:origins))", "+place IS NOT NULL"]
        tests += ["+updated_at >= :since", "created_at < :until"]
        values: dict[str, object] = {"since": query.since, "until": query.until}
        values["origins"] = among(origins)
        if query.harness:
            tests.append("harness = :harness")
            values["harness"] = printable(query.harness.lower())
        if self.project:
            places = index.execute("SELECT DISTINCT place FROM documents WHERE place != ''")
            tests.append("+place IN (SELECT value FROM json_each(:places))")
            # Files have no place: only the project's own folders are among its origins.
            values["places"] = among(["", *(each for (each,) in places if self.holds(each))])
        return " AND ".join(tests), values
