"""What a search is narrowed to. Each filter steps through its choices."""

import time
from collections.abc import Callable
from functools import partial

from state.stores.known import STORES
from state.types.search import SOURCES, Query
from widgets import palette
from widgets.board import Board, Row, Span, clickable, spread

DAY = 86400
PERIODS = {"any time": 0, "past day": DAY, "past week": 7 * DAY, "past month": 31 * DAY}
CHOICES = {
    "project": ("this project", "all projects"),
    "source": ("anything", *SOURCES),
    "harness": ("any harness", *STORES),
    "date": tuple(PERIODS),
    "regex": ("words", "regex"),
}


class Filters(Board):
    DEFAULT_CSS = "Filters { height: 1; }"

    def __init__(self, step: Callable[[str], None]) -> None:
        super().__init__()
        self._step = step
        self._chosen = dict.fromkeys(CHOICES, 0)
        self.note = ""

    def advance(self, name: str) -> None:
        self._chosen[name] = (self._chosen[name] + 1) % len(CHOICES[name])
        self.redraw()

    def ask_for(self, text: str, limit: int) -> Query:
        chosen = self._chosen
        period = PERIODS[CHOICES["date"][chosen["date"]]]
        return Query(
            text,
            regex=bool(chosen["regex"]),
            everywhere=bool(chosen["project"]),
            sources=(SOURCES[chosen["source"] - 1],) if chosen["source"] else SOURCES,
            harness=CHOICES["harness"][chosen["harness"]] if chosen["harness"] else None,
            since=time.time() - period if period else 0,
            limit=limit,
        )

    def rows(self, width: int) -> list[Row]:
        spans = [Span(" ")]
        for name, at in self._chosen.items():
            style = palette.HEADING if at else palette.MUTED
            spans += clickable([Span(CHOICES[name][at], style)], partial(self._step, name))
            spans.append(Span(" · ", palette.MUTED))
        note = [Span(f" {self.note} ", palette.MUTED)] if width >= 72 else []
        return [spread(spans[:-1], note, width)]
