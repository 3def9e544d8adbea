"""The whole plans folder as one list: what stays on top, then each day, newest first."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import date
from pathlib import Path

from state.errors import WipdeckError
from state.plans.documents import document_folders
from state.plans.handoffs import pending_in
from state.plans.location import COMPLETED, FOCUS, LOGS, PENDING, QUIRKS
from state.plans.log import logged_entries
from state.plans.names import day_of, markdown_files, title_in
from state.plans.quirks import quirks_in
from state.plans.reading import text_or_problem
from state.types.markdown import first_heading, heading, split_front_matter
from state.types.plans import Item

RECENT_FILES = 20

Reader = Callable[[Path, str, str], list[Item]]


class Timeline:
    """Remembers what it has read, so that after a change only that file is read again."""

    def __init__(self) -> None:
        self._known: dict[Path, tuple[tuple[int, int], list[Item]]] = {}

    def read(self, plans: Path, *, recent: bool = False) -> list[Item]:
        """With `recent`, only enough of each folder to fill the first screen."""
        top, dated = [*_standing(plans)], []
        folders = {LOGS: _log, **dict.fromkeys(document_folders(plans), _document)}
        for folder, reader in folders.items():
            with _guarded(plans / folder, top):
                paths = sorted(markdown_files(plans, folder, deep=not recent), key=_name)[::-1]
                for path in paths[:RECENT_FILES] if recent else paths:
                    dated += self._items(plans, path, folder, reader)
        with _guarded(plans / COMPLETED, top):
            months = {f"/{item.day:%Y/%m}" for item in dated[:RECENT_FILES]} if recent else {""}
            for month in months:
                for path in sorted(markdown_files(plans, COMPLETED + month, deep=True), key=_name):
                    dated.append(Item("completed", path, title_in(path.name), day=day_of(path)))
        return top + sorted(dated, key=lambda item: item.day or date.min, reverse=True)

    def _items(self, plans: Path, path: Path, folder: str, reader: Reader) -> list[Item]:
        try:
            status = os.stat(path)
        except OSError:
            return []  # moved meanwhile, or a link to nothing
        stamp = (status.st_mtime_ns, status.st_size)
        if (known := self._known.get(path)) is None or known[0] != stamp:
            text, problem = text_or_problem(plans, path)
            broken = Item("document", path, path.name, folder, day_of(path), problem=problem)
            known = self._known[path] = (stamp, [broken] if problem else reader(path, folder, text))
        return known[1]


@contextmanager
def _guarded(folder: Path, items: list[Item]) -> Iterator[None]:
    """A folder that cannot be read shows as broken, beside the others."""
    try:
        yield
    except (WipdeckError, OSError) as error:
        items.append(Item("document", folder, folder.name, problem=str(error)))


def _name(path: Path) -> str:
    return path.name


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


def _log(path: Path, folder: str, text: str) -> list[Item]:
    day, entries = day_of(path), logged_entries(text)
    items = [Item("entry", path, each.title, each.time, day, each.line) for each in entries]
    return items[::-1] or [Item("entry", path, first_heading(text) or path.name, "log", day)]


def _document(path: Path, folder: str, text: str) -> list[Item]:
    title = first_heading(split_front_matter(text)[1]) or title_in(path.name)
    return [Item("document", path, title, folder, day_of(path))]
