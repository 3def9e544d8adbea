"""dex. Its file is read directly, since each run of `dex` takes a second; only `dex` writes it."""

import os
import re
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from msgspec import Struct, field

from state.errors import WipdeckError
from state.trackers.rows import read_rows
from state.trackers.tool import Tool
from state.trackers.tracker import Tracker, unmarked
from state.types.trackers import Item, ItemState, NewItem

DEX = Tool("dex", "run `npm install -g @zeeg/dex`")


class _Row(Struct):
    id: str
    # Old rows have their title in `description`, their text in `context`, and a `status`.
    name: str | None = None
    description: str | None = None
    context: str | None = None
    status: str | None = None
    parent_id: str | None = None
    priority: int = 1
    completed: bool = False
    created_at: str = ""
    started_at: str | None = None
    blocked_by: list[str] = field(name="blockedBy", default_factory=list)

    @property
    def state(self) -> ItemState:
        if self.completed or self.status == "completed":
            return "closed"
        return "in_progress" if self.started_at else "open"


class DexTracker(Tracker):
    id = "dex"
    label = "dex"

    def items(self) -> list[Item]:
        rows, broken = read_rows(self._folder / "tasks.jsonl", _Row)
        rows.sort(key=lambda row: row.created_at)
        known = {row.id for row in rows}
        # To dex, a missing blocker has been archived; but it may be on a broken line.
        return [*(_item(row, set(row.blocked_by) if broken else known) for row in rows), *broken]

    def folders(self) -> list[Path]:
        return [self._folder]

    @cached_property
    def _folder(self) -> Path:
        usual = self.project.root / os.environ.get("DEX_STORAGE_PATH", ".dex")
        return usual if usual.is_dir() else Path(self._run("dir").strip())

    def _create(self, new: NewItem) -> str:
        links = _link_options(new.parent, new.blockers, "--blocked-by")
        said = self._run("create", "--name", new.title, "--description", new.body, *links)
        if created := re.search(r"^Created task (\w+)", said, re.MULTILINE):
            return created[1]
        raise WipdeckError("`dex create` did not name the new task")

    def _link(self, item: Item, parent: str | None, blockers: Sequence[str]) -> None:
        self._run("edit", item.id, *_link_options(parent, blockers, "--add-blocker"))

    def _claim(self, item: Item) -> None:
        self._run("start", item.id)

    def _close(self, item: Item, result: str, commit: str | None) -> None:
        link = ("--commit", commit) if commit else ("--no-commit",)
        self._run("complete", item.id, "--result", result, *link)

    def _run(self, *words: str) -> str:
        return DEX.run(self.project.root, *words)


def _item(row: _Row, known: set[str]) -> Item:
    title, text = (row.name, row.description) if row.name else (row.description, row.context)
    body, key = unmarked(text or "")
    return Item(
        id=row.id,
        title=title or "",
        body=body,
        state=row.state,
        parent=row.parent_id,
        blockers=tuple(id for id in row.blocked_by if id in known),
        priority=row.priority,
        key=key,
    )


def _link_options(parent: str | None, blockers: Sequence[str], blocked_by: str) -> list[str]:
    options = {"--parent": parent, blocked_by: ",".join(blockers)}
    return [word for name, value in options.items() if value for word in (name, value)]
