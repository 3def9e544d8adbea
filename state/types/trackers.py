"""The items of an issue tracker, and what follows from their links."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from graphlib import CycleError, TopologicalSorter
from typing import Literal

from msgspec import Struct

# `on_hold` is an item that someone has set aside. One that only waits for others is `open`.
ItemState = Literal["open", "in_progress", "on_hold", "closed", "broken"]


class Item(Struct, frozen=True, kw_only=True):
    id: str
    title: str
    body: str = ""  # for a broken item, why it cannot be read
    state: ItemState = "open"
    parent: str | None = None
    blockers: tuple[str, ...] = ()  # closed ones too
    priority: int = 0  # lower goes first
    location: str = ""  # its file or URL
    key: str = ""  # the `NewItem.key` that it was made from


class NewItem(Struct, frozen=True, kw_only=True):
    # Unique, and the same when the creation is tried again: a run's id and a number, say.
    key: str
    title: str
    body: str = ""
    # The ids of items, or the keys of others that are created along with this one.
    parent: str | None = None
    blockers: tuple[str, ...] = ()


class Backlog:
    """A tracker's items at one moment, given oldest first."""

    def __init__(self, items: Iterable[Item] = ()) -> None:
        self.items = {each.id: each for each in sorted(items, key=lambda each: each.priority)}
        self._children: dict[str | None, list[Item]] = defaultdict(list)
        for item in self.items.values():
            self._children[item.parent if item.parent in self.items else None].append(item)
        waits = {id: self.waits_for(id) for id in self.items if self._is_open(id)}
        # For each item in a cycle, the ids around it: each waits for the next.
        self.cycles = {id: cycle for cycle in cycles_in(waits) for id in cycle}

    def children(self, item_id: str) -> list[Item]:
        return self._children.get(item_id, [])

    def blocked_by(self, item_id: str) -> list[str]:
        """Its blockers and its parents' that are not closed. One that does not exist counts."""
        line: dict[str, Item] = {}
        item = self.items.get(item_id)
        while item and item.id not in line:
            line[item.id] = item
            item = self.items.get(item.parent or "")
        # A parent that is blocked by its own child only says twice that it waits for it.
        found = (id for each in line.values() for id in each.blockers if self._counts(each, id))
        return list(dict.fromkeys([*filter(self._is_open, line[item_id].blockers), *found]))

    def waits_for(self, item_id: str) -> list[str]:
        children = (each.id for each in self.children(item_id) if each.state != "closed")
        return list(dict.fromkeys([*self.blocked_by(item_id), *children]))

    def ready(self, parent: str | None = None) -> list[Item]:
        """What nobody has claimed and nothing holds up, most urgent first."""
        items = (item for _, item in self.outline(parent))
        free = [each for each in items if each.state == "open" and not self.waits_for(each.id)]
        return sorted(free, key=lambda each: each.priority)

    def outline(self, parent: str | None = None) -> Iterator[tuple[int, Item]]:
        """Everything below `parent`, or everything: parents first, each with its depth."""
        # Items whose parents form a cycle hang from no top, so all the rest are tried last.
        tops = self.children(parent) if parent else [*self._children[None], *self.items.values()]
        pending, seen = [(0, item) for item in reversed(tops)], {parent}
        while pending:
            depth, item = pending.pop()
            if item.id not in seen:
                seen.add(item.id)
                yield depth, item
                pending += [(depth + 1, child) for child in reversed(self.children(item.id))]

    def standing(self, item: Item) -> str:
        """Its state in words, with `open` told apart as ready, blocked or a parent that waits."""
        if item.id in self.cycles:
            return "in a cycle"
        if item.state != "open":
            return item.state.replace("_", " ")
        if self.blocked_by(item.id):
            return "blocked"
        return "open" if self.waits_for(item.id) else "ready"

    def trouble(self, item: Item) -> str:
        """What holds it up, in words."""
        if item.state in ("broken", "closed"):
            return item.body if item.state == "broken" else ""
        if cycle := self.cycles.get(item.id):
            return cycle_text(cycle)
        names = [id + " (no such item)" * (id not in self.items) for id in self.blocked_by(item.id)]
        return f"waits for {', '.join(names)}" if names else ""

    def _counts(self, item: Item, blocker: str) -> bool:
        found = self.items.get(blocker)
        return self._is_open(blocker) and not (found and found.parent == item.id)

    def _is_open(self, item_id: str) -> bool:
        return item_id not in self.items or self.items[item_id].state != "closed"


def cycles_in(waits: Mapping[str, Iterable[str]]) -> Iterator[tuple[str, ...]]:
    """Cycles that share no id, each as ids that wait for the next."""
    left = dict(waits)
    while True:
        try:
            TopologicalSorter(left).prepare()
            return
        except CycleError as error:
            cycle = tuple(reversed(error.args[1][1:]))
        yield cycle
        for id in cycle:
            del left[id]


def cycle_text(cycle: tuple[str, ...]) -> str:
    return " → ".join([*cycle, cycle[0]])
