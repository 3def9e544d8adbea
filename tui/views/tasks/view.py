"""Shows one of the two panels. The tracker is not asked for anything until its panel is."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from state.types.workspace import Workspace
from tui.views.base import View
from tui.views.tasks.panel import Panel
from tui.views.tasks.tasks import TaskPanel


class TasksView(View):
    DEFAULT_CSS = """
    TasksView.-narrow Panel { layout: vertical; }
    TasksView.-narrow Panel > #side {
        width: 1fr; min-width: 0; max-width: 100%; height: auto;
    }
    TasksView.-narrow Panel #list { height: auto; min-height: 1; max-height: 30vh; }
    TasksView.-narrow Panel.-empty #list { height: 30vh; }
    TasksView.-narrow Panel > #main { height: 1fr; }
    TasksView.-narrow Seam, TasksView.-narrow Panel.-reading > #side { display: none; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("t", "other_list", "tasks or tracker items", show=False, id="tasks.other_list"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.tasks = TaskPanel(self)
        self.panel: Panel = self.tasks
        self._items: Panel | None = None

    def compose(self) -> ComposeResult:
        yield self.tasks

    async def begin(self) -> None:
        await self.tasks.begin()

    def reveal(self, item: str) -> None:
        """`item` is a task's id."""
        self._show(self.tasks)
        self.tasks.go_to(item)

    def workspace_changed(self, workspace: Workspace) -> None:
        self.panel.workspace_changed()

    def shown(self) -> None:
        self.panel.shown()

    async def action_other_list(self) -> None:
        if self._items is None:
            from tui.views.tasks.items import ItemPanel

            self._items = ItemPanel(self)
            await self.mount(self._items)
        self._show(self._items if self.panel is self.tasks else self.tasks)
        self.panel.shown()

    def _show(self, panel: Panel) -> None:
        if panel is not self.panel:
            self.panel.display, panel.display, self.panel = False, True, panel
            self.screen.set_focus(panel.list)
