"""The Sessions view: the tree beside the tabbed panes."""

from dataclasses import replace
from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.widget import Widget

from tui.keymap import command
from tui.layout import panes_of
from tui.views.base import View
from tui.views.sessions.sidebar import Sidebar
from tui.views.sessions.tiles import Tiles
from widgets.board import Seam
from widgets.outline import seat_mark
from widgets.tabs import MIDDLE, RIGHT, Tab, TabStrip

# The tree's width, by the least width of the view that has room for it.
SIDEBAR_WIDTHS = ((170, 44), (120, 34), (100, 28), (80, 25))
SHORTEST_WITH_TABS = 5

_HINTED = ("new_subtask", "complete", "resume")
_UNHINTED = (
    *("orchestrator", "log_progress", "edit_handoff", "messages", "proposals", "next_alert"),
    *("shell", "rename", "close", "transcript", "past_sessions", "fork", "restore", "projects"),
)


class Deck(Widget):
    BLANK = True
    DEFAULT_CSS = "Deck { width: 1fr; height: 1fr; layout: vertical; }"


class SessionsView(View):
    BLANK = True
    DEFAULT_CSS = "SessionsView { layout: horizontal; }"
    # While no pane has the keys, these need no prefix.
    BINDINGS: ClassVar[list[BindingType]] = [
        replace(each, action=f"app.perform('{each.action}')", show=name in _HINTED)
        for name in (*_HINTED, *_UNHINTED)
        for each in [command(name)]
    ]

    def __init__(self) -> None:
        super().__init__()
        self.sidebar, self.tiles = Sidebar(), Tiles()
        self._seam, self._tabs = Seam(), TabStrip()
        self._deck = Deck(self._tabs, self.tiles)
        self._in_tree = False
        self._ready = False

    def compose(self) -> ComposeResult:
        yield from (self.sidebar, self._seam, self._deck)

    def on_mount(self) -> None:
        self._ready = True
        self.state_changed()

    def state_changed(self) -> None:
        if not self._ready:
            return
        shell, layout = self.shell, self.shell.layout
        workspace, handoffs = shell.workspace, shell.status.handoffs
        tabs = {
            seat.member.id: Tab(
                seat.member.id, seat.member.name, seat_mark(seat, workspace, handoffs)
            )
            for seat in workspace.seats
        }
        groups = [[tabs[pane] for pane in panes_of(tab)] for tab in layout.tabs]
        self._tabs.show(groups, layout.pane, layout.zoomed)
        self._fit()
        self.sidebar.update()
        had_keys = self.tiles in (self.screen.focused or self).ancestors
        self.tiles.update()
        if had_keys or (self.screen.focused is None and shell.stage.is_current(self)):
            self.take_keys()

    def _fit(self) -> None:
        layout, size = self.shell.layout, self.shell.size
        # Half a screen is the pane's own, unless that is very wide.
        room = size.width if len(self.shell.stage.showing) == 1 else size.width // 2 - 20
        width = next((width for least, width in SIDEBAR_WIDTHS if room >= least), 0)
        alone = self._in_tree and not width
        beside = bool(width) and (self._in_tree or (layout.sidebar and not layout.zoomed))
        self.sidebar.display = alone or (beside and bool(layout.tabs or self._in_tree))
        self.sidebar.styles.width = width or "1fr"
        self._seam.display = self.sidebar.display and not alone
        self._deck.display = not alone
        self._tabs.display = bool(layout.tabs) and size.height > SHORTEST_WITH_TABS

    def on_resize(self, event: events.Resize) -> None:
        self._fit()
        if self._ready:
            self.sidebar.update()

    @property
    def panes_in_view(self) -> list[str]:
        return self.tiles.showing if self.display and self._deck.display else []

    def take_keys(self) -> None:
        self._keys_to(tree=False)

    def go_to_tree(self) -> None:
        self._keys_to(tree=True)

    @property
    def in_tree(self) -> bool:
        return self._in_tree

    def _keys_to(self, *, tree: bool) -> None:
        self._in_tree = tree
        self._fit()
        target = self.sidebar.sessions if tree else self.tiles.current
        self.screen.set_focus(target, scroll_visible=False)
        self.sidebar.update()

    def reveal(self, item: str) -> None:
        self.shell.select(item)
        self.take_keys()

    def on_descendant_focus(self, event: events.DescendantFocus) -> None:
        """Follows the mouse: keys have done all this by now."""
        if event.widget is not self.screen.focused:
            return
        if pane := self.tiles.pane_of(event.widget):
            self.shell.select(pane)
        if (in_tree := event.widget is self.sidebar.sessions) != self._in_tree:
            self._in_tree = in_tree
            self.state_changed()

    def on_tab_strip_clicked(self, event: TabStrip.Clicked) -> None:
        if event.pane:
            self.reveal(event.pane)
        actions = {RIGHT: "panes.menu", MIDDLE: "panes.close"}
        action = actions.get(event.button, "panes.rename" if event.twice else "")
        if action := (action if event.pane else "panes.new_menu"):
            self.shell.call_later(self.shell.perform, action)

    def on_tab_strip_dragged(self, event: TabStrip.Dragged) -> None:
        self.reveal(event.pane)
        layout = self.shell.layout
        places = {pane: index for index, tab in enumerate(layout.tabs) for pane in panes_of(tab)}
        self.shell.change_layout(layout.moved(places[event.onto] - places[event.pane]))
