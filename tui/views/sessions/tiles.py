"""The panes of the current tab, placed as its splits say."""

from collections.abc import Iterator

from textual import events
from textual.geometry import NULL_OFFSET, NULL_SPACING, Region, Size
from textual.layout import ArrangeResult, WidgetPlacement
from textual.layout import Layout as Arrangement
from textual.widget import Widget

from tui.layout import Box, Placed, Split, Tile, panes_of, place
from tui.part import Part
from tui.terminal.view import PaneView
from tui.views.sessions.notices import LostPane, Notice, Welcome
from widgets.board import Board, Row, Span
from widgets.palette import MUTED


class Divider(Part, Board):
    """The line in a split. Dragging moves it."""

    placed: Placed

    def rows(self, width: int) -> list[Row]:
        across = isinstance(self.placed.tile, Split) and self.placed.tile.across
        return [[Span("│" if across else "─" * width, MUTED)]] * self.size.height

    def on_mouse_down(self) -> None:
        self.capture_mouse()

    def on_mouse_up(self) -> None:
        self.release_mouse()

    def on_mouse_move(self, event: events.MouseMove) -> None:
        split, line, whole = self.placed
        if self.app.mouse_captured is self and isinstance(split, Split):
            x = event.screen_x - self.region.x + line.x - whole.x
            y = event.screen_y - self.region.y + line.y - whole.y
            share = x / max(1, whole.width - 1) if split.across else y / max(1, whole.height - 1)
            self.shell.change_layout(self.shell.layout.shared(split, share))


class Tiling(Arrangement):
    name = "tiling"

    def arrange(
        self, parent: Widget, children: list[Widget], size: Size, greedy: bool = True
    ) -> ArrangeResult:
        assert isinstance(parent, Tiles)
        return [
            WidgetPlacement(Region(*box), NULL_OFFSET, NULL_SPACING, widget)
            for widget, box in parent.boxes(Box(0, 0, *size))
        ]


class Tiles(Part, Widget):
    """Its widgets are pointed at other panes when the tab changes, which needs no new layout."""

    BLANK = True
    DEFAULT_CSS = "Tiles { width: 1fr; height: 1fr; }"

    def __init__(self) -> None:
        self._welcome = Welcome()
        super().__init__(self._welcome)
        self._tile: Tile | None = None
        self._widgets: dict[str, PaneView | LostPane] = {}
        self._programs: dict[str, int | None] = {}  # the process that each pane on show runs
        self._dividers: list[Divider] = []

    @property
    def layout(self) -> Arrangement:
        return Tiling()

    @property
    def showing(self) -> list[str]:
        return list(self._widgets)

    @property
    def current(self) -> Widget:
        return self._widgets.get(self.shell.layout.pane or "", self._welcome)

    def pane_of(self, widget: Widget) -> str | None:
        return next((pane for pane, each in self._widgets.items() if each is widget), None)

    def update(self) -> None:
        layout, whole = self.shell.layout, Box(0, 0, *self.size)
        before = list(self.boxes(whole))
        self._tile = layout.pane if layout.zoomed else layout.tab
        seats = filter(None, map(self.shell.seat_of, panes_of(self._tile)))
        self._assign({seat.member.id: seat.pane.pid if seat.pane else None for seat in seats})
        while len(self._dividers) < len(self._widgets) - 1:
            self._dividers.append(Divider())
            self.mount(self._dividers[-1])
        self._welcome.display = not self._widgets
        for notice in (self._welcome, *self._widgets.values()):
            if isinstance(notice, Notice) and notice.display:
                notice.redraw()
        if list(self.boxes(whole)) != before:
            self.current.refresh(layout=True)  # only a child can ask for a new arrangement

    def _assign(self, programs: dict[str, int | None]) -> None:
        gone = [pane for pane, pid in self._programs.items() if programs.get(pane, 0) != pid]
        spare = [self._widgets.pop(pane) for pane in gone]
        for pane in [pane for pane in programs if pane not in self._widgets]:
            kind = LostPane if programs[pane] is None else PaneView
            if widget := next((each for each in spare if isinstance(each, kind)), None):
                spare.remove(widget)
                widget.show(pane)
            else:
                self.mount(widget := kind(pane))
            self._widgets[pane] = widget
        for widget in spare:
            widget.display = False
            widget.remove()
        self._programs = programs

    def boxes(self, whole: Box) -> Iterator[tuple[Widget, Box]]:
        if self._tile is None:
            yield self._welcome, whole
            return
        dividers = iter(self._dividers)
        for placed in place(self._tile, whole):
            if isinstance(placed.tile, str):
                yield self._widgets[placed.tile], placed.box
            else:
                divider = next(dividers)
                divider.placed = placed
                yield divider, placed.box
