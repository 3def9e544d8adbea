"""What every tracker can do. Each change can be repeated after a crash, and then does nothing."""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import AbstractContextManager
from graphlib import TopologicalSorter
from pathlib import Path
from typing import ClassVar

from msgspec.structs import replace

from state.errors import Refused, WipdeckError
from state.files import locked
from state.types.markdown import blocks
from state.types.project import Project
from state.types.text import one_line
from state.types.trackers import Backlog, Item, NewItem, cycle_text, cycles_in

# Within what each of the four takes.
MAX_TITLE_CHARACTERS = 250
MAX_BODY_BYTES = 50_000

_KEY = re.compile(r"[\w.:/-]+")
_MARK = re.compile(rf"^<!-- wipdeck:({_KEY.pattern}) -->$", re.MULTILINE)


class Tracker(ABC):
    id: ClassVar[str]
    label: ClassVar[str]

    def __init__(self, project: Project) -> None:
        self.project = project

    @abstractmethod
    def items(self) -> list[Item]:
        """Oldest first, closed and broken ones too."""

    @abstractmethod
    def _create(self, new: NewItem) -> str:
        """Make the item with its text as given, and return its id. Links may be left out."""

    @abstractmethod
    def _link(self, item: Item, parent: str | None, blockers: Sequence[str]) -> None:
        """Add links that it lacks."""

    @abstractmethod
    def _claim(self, item: Item) -> None: ...

    @abstractmethod
    def _close(self, item: Item, result: str, commit: str | None) -> None: ...

    @property
    def caveat(self) -> str:
        """Why its items may not be the whole truth."""
        return ""

    def folders(self) -> list[Path]:
        """The folders to watch for changes, if its changes can be seen there."""
        return []

    def backlog(self) -> Backlog:
        return Backlog(self.items())

    def show(self, item_id: str) -> Item:
        item = next((each for each in self.items() if each.id == item_id.strip()), None)
        if item is None:
            raise WipdeckError(f"{self.label} has no item '{item_id}'; see `wipdeck item list`")
        return item

    def ready(self, parent: str | None = None) -> list[Item]:
        """As `Backlog.ready`. A cycle that would keep `parent` from ever finishing is an error."""
        backlog = self.backlog()
        if parent is None:
            return backlog.ready()
        parent = parent if parent in backlog.items else self.show(parent).id
        reached, seen = [parent], {parent}
        for item_id in reached:
            if cycle := backlog.cycles.get(item_id):
                raise _cycle_error(cycle)
            waits = backlog.waits_for(item_id) if item_id in backlog.items else []
            reached += [each for each in waits if each not in seen]
            seen.update(waits)
        return backlog.ready(parent)

    def create(self, *wanted: NewItem) -> list[Item]:
        """Make those that do not exist yet, and return them all in the order given.

        Nothing is made unless all of them are sound.
        """
        news = {new.key: _checked(new) for new in wanted}
        if len(news) < len(wanted):
            raise WipdeckError("two of the new items have the same key")
        order = _creation_order(news)
        with self._changing():
            outside = {id for new in wanted for id in _links(new) if id not in news}
            ids = {id: self.show(id).id for id in outside}
            made = {item.key: item for item in self._recent() if item.key in news}
            for key in order:
                made[key] = self._ensure(_resolved(news[key], ids), made.get(key))
                ids[key] = made[key].id
        return [made[key] for key in news]

    def read_back(self, wanted: Sequence[NewItem], made: Sequence[Item]) -> list[str]:
        """Read again what `create` gave for `wanted`, and say how it differs, if at all."""
        ids = {new.key: item.id for new, item in zip(wanted, made, strict=True)}
        outside = {id for new in wanted for id in _links(new) if id not in ids}
        ids |= {id: self.show(id).id for id in outside}
        differences = []
        for new in wanted:
            asked, item = _resolved(_checked(new), ids), self.show(ids[new.key])
            same = {
                "title": item.title == asked.title,
                "text": item.body == asked.body,
                "parent": item.parent == asked.parent,
                "blockers": set(item.blockers) == set(asked.blockers),
            }
            differences += [f"{item.id} has the wrong {part}" for part in same if not same[part]]
        return differences

    def claim(self, item_id: str) -> Item:
        """Mark it in progress."""
        with self._changing():
            item = self._readable(item_id)
            if item.state == "closed":
                raise Refused(f"{item.id} is closed")
            if item.state != "in_progress":
                self._claim(item)
        return replace(item, state="in_progress")

    def close(self, item_id: str, result: str, commit: str | None = None) -> Item:
        with self._changing():
            item = self._readable(item_id)
            if item.state != "closed":
                children = [each for each in self.items() if each.parent == item.id]
                if left := [each.id for each in children if each.state != "closed"]:
                    raise Refused(f"{item.id} has open children; close {', '.join(left)} first")
                self._close(item, result.replace("\0", "").strip() or "Done", commit)
        return replace(item, state="closed")

    def _recent(self) -> list[Item]:
        """Enough to find what an interrupted `create` made."""
        return self.items()

    def _ensure(self, new: NewItem, item: Item | None) -> Item:
        if item is None:
            marked = f"{new.body}\n\n<!-- wipdeck:{new.key} -->".lstrip()
            item = self.show(self._create(replace(new, body=marked)))
        parent = new.parent if item.parent is None else None
        blockers = [id for id in new.blockers if id not in item.blockers]
        if not parent and not blockers:
            return item
        self._link(item, parent, blockers)
        return self.show(item.id)

    def _readable(self, item_id: str) -> Item:
        item = self.show(item_id)
        if item.state == "broken":
            raise WipdeckError(f"{item.id} is broken: {item.body}")
        return item

    def _changing(self) -> AbstractContextManager[None]:
        return locked(self.project.root / "tracker")


def unmarked(text: str) -> tuple[str, str]:
    """An item's text without the mark that `create` puts at its end, and the key in that mark."""
    text = text.replace("\r\n", "\n")
    keys = _MARK.findall(text)
    return _MARK.sub("", text).strip(), keys[-1] if keys else ""


def listed_blockers(text: str) -> list[str]:
    """The entries under a heading `Blocked by`, as ticket templates have it."""
    titles = ("blocked by", "blockers", "depends on")
    return [entry for title, entry in blocks(text) if title.lower().rstrip(":") in titles]


def closing_note(result: str, commit: str | None) -> str:
    return f"{result}\n\nCommit: {commit}" if commit else result


def _checked(new: NewItem) -> NewItem:
    title, body = one_line(new.title), unmarked(new.body.replace("\0", ""))[0]
    if not _KEY.fullmatch(new.key):
        raise WipdeckError(f"'{new.key}' is no key for an item: use letters, digits and .:/-")
    if not title or len(title) > MAX_TITLE_CHARACTERS:
        raise WipdeckError(f"an item's title is 1 to {MAX_TITLE_CHARACTERS} characters")
    if len(body.encode(errors="replace")) > MAX_BODY_BYTES:
        raise WipdeckError(f"the text of '{title}' is over the limit of {MAX_BODY_BYTES:,} bytes")
    return replace(new, title=title, body=body)


def _links(new: NewItem) -> list[str]:
    return [*filter(None, [new.parent]), *new.blockers]


def _resolved(new: NewItem, ids: dict[str, str]) -> NewItem:
    blockers = tuple(dict.fromkeys(ids[each] for each in new.blockers))
    return replace(new, parent=ids[new.parent] if new.parent else None, blockers=blockers)


def _creation_order(news: dict[str, NewItem]) -> list[str]:
    """Parents and blockers first, and otherwise as given."""
    links = {key: [id for id in _links(new) if id in news] for key, new in news.items()}
    items = (Item(id=n.key, title="", parent=n.parent, blockers=n.blockers) for n in news.values())
    for cycle in (*Backlog(items).cycles.values(), *cycles_in(links)):
        raise _cycle_error(tuple(f"'{news[key].title}'" for key in cycle))
    sorter, order, free = TopologicalSorter(links), [], set[str]()
    sorter.prepare()
    while sorter.is_active():
        free.update(sorter.get_ready())
        order.append(next(key for key in news if key in free))
        free.remove(order[-1])
        sorter.done(order[-1])
    return order


def _cycle_error(cycle: tuple[str, ...]) -> WipdeckError:
    return WipdeckError(f"these items wait for each other: {cycle_text(cycle)}; remove one link")
