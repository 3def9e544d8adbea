"""Where the user left a project: its tabs, their splits, and the view on screen."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from state.records import Table

SMALLEST_SHARE = 0.15


class Split(Struct, frozen=True):
    first: "Tile"
    second: "Tile"
    across: bool  # side by side, else one above the other
    share: float = 0.5  # of `first`


Tile = str | Split  # a pane's id, or two tiles


class Layout(Struct, frozen=True, kw_only=True):
    view: str = "sessions"
    beside: str | None = None  # the view that shares the screen with the panes
    tabs: tuple[Tile, ...] = ()
    pane: str | None = None
    zoomed: bool = False
    sidebar: bool = True

    @property
    def order(self) -> list[str]:
        return [pane for tab in self.tabs for pane in panes_of(tab)]

    @property
    def tab(self) -> Tile | None:
        return next((tab for tab in self.tabs if self.pane in panes_of(tab)), None)

    def holding(self, panes: Sequence[str]) -> "Layout":
        """With exactly these panes: new ones get a tab, and the newest takes over if none has."""
        before, layout = self.order, self
        for gone in set(before) - set(panes):
            layout = layout._without(gone)
        layout = replace(layout, tabs=(*layout.tabs, *(p for p in panes if p not in before)))
        if self.pane in panes:
            return layout
        # After a close: a pane of the same tab, else the one before it, else the newest.
        place = before.index(self.pane) if self.pane in before else 0
        near = [*panes_of(self.tab), *reversed(before[:place]), *before[place:]] if self.tab else []
        successor = next((pane for pane in (*near, *reversed(panes)) if pane in panes), None)
        return replace(layout, pane=successor, zoomed=False)

    def split(self, target: str, pane: str, across: bool) -> "Layout":
        """With `pane` moved next to `target`, and taking the keys."""
        if pane == target or target not in self.order:
            return self
        pair = Split(target, pane, across)
        tabs = tuple(_swap(tab, target, pair) for tab in self._without(pane).tabs)
        return replace(self, tabs=tabs, pane=pane, zoomed=False)

    def unsplit(self) -> "Layout":
        if self.pane is None or not isinstance(self.tab, Split):
            return self
        tabs = list(self._without(self.pane).tabs)
        tabs.insert(self.tabs.index(self.tab) + 1, self.pane)
        return replace(self, tabs=tuple(tabs), zoomed=False)

    def moved(self, places: int) -> "Layout":
        if self.tab is None:
            return self
        tabs = [tab for tab in self.tabs if tab != self.tab]
        tabs.insert(max(0, self.tabs.index(self.tab) + places), self.tab)
        return replace(self, tabs=tuple(tabs))

    def shared(self, split: Split, share: float) -> "Layout":
        resized = replace(split, share=max(SMALLEST_SHARE, min(share, 1 - SMALLEST_SHARE)))
        return replace(self, tabs=tuple(_swap(tab, split, resized) for tab in self.tabs))

    def grown(self, amount: float) -> "Layout":
        for split in _splits(self.tab):
            if self.pane in (split.first, split.second):
                sign = 1 if self.pane == split.first else -1
                return self.shared(split, split.share + sign * amount)
        return self

    def _without(self, pane: str) -> "Layout":
        return replace(self, tabs=tuple(filter(None, (_drop(tab, pane) for tab in self.tabs))))


LAYOUTS = Table("layout", Layout)


def panes_of(tile: Tile | None) -> list[str]:
    if isinstance(tile, Split):
        return panes_of(tile.first) + panes_of(tile.second)
    return [tile] if tile else []


def _splits(tile: Tile | None) -> Iterator[Split]:
    if isinstance(tile, Split):
        yield tile
        yield from _splits(tile.first)
        yield from _splits(tile.second)


def _swap(tile: Tile, old: Tile, new: Tile) -> Tile:
    if tile == old:
        return new
    if isinstance(tile, str):
        return tile
    return replace(tile, first=_swap(tile.first, old, new), second=_swap(tile.second, old, new))


def _drop(tile: Tile, pane: str) -> Tile | None:
    if isinstance(tile, str):
        return None if tile == pane else tile
    first, second = _drop(tile.first, pane), _drop(tile.second, pane)
    return replace(tile, first=first, second=second) if first and second else first or second


class Box(NamedTuple):
    x: int
    y: int
    width: int
    height: int


class Placed(NamedTuple):
    tile: Tile
    box: Box  # of a pane, or of a split's dividing line
    whole: Box


def place(tile: Tile, box: Box) -> Iterator[Placed]:
    """Divide `box` among the tile's panes, with a line one cell thick in each split."""
    if isinstance(tile, str):
        yield Placed(tile, box, box)
        return
    x, y, width, height = box
    length = width if tile.across else height
    line = min(1, length)
    near = round((length - line) * tile.share)
    cuts = ((0, near), (near, line), (near + line, length - near - line))
    first, divider, second = (
        Box(x + start, y, size, height) if tile.across else Box(x, y + start, width, size)
        for start, size in cuts
    )
    yield from place(tile.first, first)
    yield Placed(tile, divider, box)
    yield from place(tile.second, second)
