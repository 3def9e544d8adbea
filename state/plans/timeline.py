"""The whole plans folder as one list: what stays on top, then each day, newest first."""

import os
from collections.abc import Iterator, Set
from contextlib import contextmanager
from datetime import date
from heapq import nlargest
from pathlib import Path

from state.errors import WipdeckError
from state.plans.documents import document_folders
from state.plans.handoffs import pending_in
from state.plans.location import ARCHIVE, COMPLETED, FOCUS, HANDOFFS, LOGS, PENDING, QUIRKS, inside
from state.plans.log import logged_entries
from state.plans.names import day_of, is_markdown, markdown_files, title_in, working_day
from state.plans.quirks import quirks_in
from state.plans.reading import text_or_problem
from state.types.markdown import first_heading, heading, split_front_matter
from state.types.plans import Item

RECENT_FILES = 20

_Stamp = tuple[int, int]


class Timeline:
    """Remembers what it has read, so that after a change only that file is read again."""

    def __init__(self) -> None:
        self._files: dict[Path, tuple[_Stamp, list[Item]]] = {}
        self._broken_folders: list[Item] = []
        self._whole: Path | None = None  # the plans folder, once all of it has been read

    def read(self, plans: Path, changed: Set[Path] | None = None) -> list[Item]:
        """`changed` is every path that has changed since the last read, if that is known."""
        visible = {path for path in changed or () if not path.name.startswith(".")}
        is_known = changed is not None and self._whole == plans
        if not (is_known and all(_is_one_file(plans, path) for path in visible)):
            self._scan(plans, recent=False)
            self._whole = plans
        else:
            if any(path.parent == plans / PENDING for path in visible):
                with _guarded(plans / COMPLETED, []):
                    visible.update(markdown_files(plans, f"{COMPLETED}/{working_day():%Y/%m/%d}"))
            for path in visible:
                if path.parent not in (plans, plans / PENDING):
                    self._update(plans, path)
        return self._items(plans)

    def first_screen(self, plans: Path) -> list[Item]:
        """Only the newest files of each folder."""
        self._scan(plans, recent=True)
        return self._items(plans)

    def _scan(self, plans: Path, recent: bool) -> None:
        self._broken_folders, found = [], []
        for folder in (LOGS, *document_folders(plans)):
            with _guarded(plans / folder, self._broken_folders):
                found += (
                    _newest(plans, folder) if recent else markdown_files(plans, folder, deep=True)
                )
        with _guarded(plans / COMPLETED, self._broken_folders):
            month = f"/{working_day():%Y/%m}" if recent else ""
            found += markdown_files(plans, COMPLETED + month, deep=True)
        self._files = {path: self._files[path] for path in found if path in self._files}
        for path in found:
            self._update(plans, path)

    def _update(self, plans: Path, path: Path) -> None:
        if path in self._files and self._files[path][1][0].kind == "completed":
            return  # its row comes from its name alone
        try:
            status = os.stat(path)
            stamp = (status.st_mtime_ns, status.st_size)
            if path not in self._files or self._files[path][0] != stamp:
                self._files[path] = (stamp, _items_of(plans, path))
        except OSError:
            self._files.pop(path, None)  # moved, or a link to nothing

    def _items(self, plans: Path) -> list[Item]:
        """Within a day: its entries, then its handoffs, then its documents."""
        files = sorted(self._files.values(), key=_place, reverse=True)
        return [*_standing(plans), *self._broken_folders, *(i for _, items in files for i in items)]


def watched_folders(plans: Path) -> Iterator[Path]:
    """Where people and agents write. Archives change only along with one of these."""
    yield from (plans, plans / LOGS, plans / PENDING)
    for folder in document_folders(plans):
        for parent, folders, _ in os.walk(plans / folder):
            folders[:] = [name for name in folders if name != ARCHIVE and not name.startswith(".")]
            yield Path(parent)


def _is_one_file(plans: Path, path: Path) -> bool:
    """A dated file that has gone may have been archived, and a folder may hold anything."""
    is_there = path.parent == plans / PENDING or path.is_file()
    return is_there and is_markdown(path.name) and path.is_relative_to(plans)


def _place(file: tuple[_Stamp, list[Item]]) -> tuple[date, bool, bool, int]:
    (changed_at, _), (item, *_) = file
    return item.day or date.min, item.kind == "entry", item.kind == "completed", changed_at


def _items_of(plans: Path, path: Path) -> list[Item]:
    folder, day = path.parts[len(plans.parts)], day_of(path)
    if folder == HANDOFFS:
        return [Item("completed", path, title_in(path.name), day=day)]
    text, problem = text_or_problem(plans, path)
    if problem:
        return [Item("document", path, path.name, folder, day, problem=problem)]
    if folder == LOGS:
        entries = [Item("entry", path, e.title, e.time, day, e.line) for e in logged_entries(text)]
        return entries[::-1] or [Item("entry", path, first_heading(text) or path.name, "log", day)]
    title = first_heading(split_front_matter(text)[1]) or title_in(path.name)
    return [Item("document", path, title, folder, day)]


@contextmanager
def _guarded(folder: Path, items: list[Item]) -> Iterator[None]:
    """A folder that cannot be read shows as broken, beside the others."""
    try:
        yield
    except (WipdeckError, OSError) as error:
        items.append(Item("document", folder, folder.name, problem=str(error)))


def _newest(plans: Path, folder: str) -> list[Path]:
    names = os.listdir(inside(plans, folder)) if (plans / folder).exists() else []
    return [plans / folder / name for name in nlargest(RECENT_FILES, filter(is_markdown, names))]


def _standing(plans: Path) -> list[Item]:
    focus, problem = text_or_problem(plans, FOCUS)
    lines = split_front_matter(focus)[1].split("\n")
    gist = next((line for line in lines if line.strip() and not heading(line)[0]), "")
    items = [Item("focus", plans / FOCUS, gist.strip("-*> "), problem=problem)]
    quirks, problem = text_or_problem(plans, QUIRKS)
    items.append(Item("quirks", plans / QUIRKS, str(len(quirks_in(quirks)) or ""), problem=problem))
    with _guarded(plans / PENDING, items):
        items += (Item("pending", h.path, h.title, problem=h.problem) for h in pending_in(plans))
    return items
