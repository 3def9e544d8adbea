"""The space between the bars: one view, or the panes with a view beside them."""

import asyncio
from collections.abc import Callable, Iterable

from textual.app import ComposeResult
from textual.widget import Widget
from textual.widgets import Static

from tui.part import Part
from tui.views import SESSIONS, VIEWS
from tui.views.base import View
from widgets.board import Seam

LEAST_COLUMNS_FOR_TWO = 100


class BrokenView(View, can_focus=True):
    DEFAULT_CSS = "BrokenView { padding: 1 2; color: ansi_red; }"

    def __init__(self, problem: str) -> None:
        super().__init__()
        self._problem = problem

    def compose(self) -> ComposeResult:
        yield Static(f"{self._problem}\n\nOpen the view again to retry.", markup=False)


class Stage(Part, Widget):
    BLANK = True
    DEFAULT_CSS = "Stage { layout: horizontal; width: 1fr; height: 1fr; }"

    def __init__(self) -> None:
        super().__init__()
        self.views: dict[str, View] = {}
        self._seam = Seam()
        self._adding = asyncio.Lock()  # a view is in `views` before it has been mounted

    def compose(self) -> ComposeResult:
        yield self._seam

    @property
    def current(self) -> str:
        return self.shell.layout.view

    def is_current(self, view: View) -> bool:
        return self.views.get(self.current) is view

    @property
    def showing(self) -> tuple[str, ...]:
        layout = self.shell.layout
        roomy = self.shell.size.width >= LEAST_COLUMNS_FOR_TWO and not layout.zoomed
        if layout.beside and roomy and layout.view in (SESSIONS, layout.beside):
            return (SESSIONS, layout.beside)
        return (layout.view,)

    async def arrange_views(self, *, retry: bool = False) -> None:
        """Show what the layout says, and give the keys to its view."""
        async with self._adding:
            showing = self.showing
            for name in (SESSIONS, *showing):
                if retry and name in showing and isinstance(self.views.get(name), BrokenView):
                    await self.views.pop(name).remove()
                if name not in self.views:
                    await self._add(name)
                await self._begin(name)
        self._seam.display = len(showing) > 1
        for name, view in self.views.items():
            view.display = name in showing
            if view.display:
                view.call_after_refresh(view.wake)
            else:
                view.rest()
        self.shell.state_changed()
        current = self.views[self.current]
        if not self.screen.focused or current not in self.screen.focused.ancestors_with_self:
            current.take_keys()

    async def mount_ahead(self, names: Iterable[str]) -> None:
        """Mounting and styling are much of a first opening. Nothing is read until that comes."""
        for name in names:
            async with self._adding:
                if name not in self.views:
                    await self._add(name)

    async def _begin(self, name: str) -> None:
        if not (view := self.views[name]).has_begun:
            view.has_begun = True
            try:
                await view.begin()
            except Exception as error:
                self.shell.contain(error, view)

    async def _add(self, name: str, problem: str = "") -> None:
        try:
            view = BrokenView(problem) if problem else VIEWS[name].load()()
        except Exception as error:
            view = BrokenView(self.shell.explain(error))
        self.views[name] = view
        view.display = name in self.showing
        await (self.mount(view, before=0) if name == SESSIONS else self.mount(view))

    def tell(self, call: Callable[[View], object], *, on_screen: bool = False) -> None:
        """Pass news to each view. One that cannot take it keeps it from none of the others."""
        for view in list(self.views.values()):
            try:
                if view.is_mounted and (view.display or not on_screen):
                    call(view)
            except Exception as error:
                self.shell.report(error)

    def name_of(self, widget: Widget) -> str | None:
        around = widget.ancestors_with_self
        return next((name for name, view in self.views.items() if view in around), None)

    async def give_up(self, name: str, problem: str) -> None:
        """Put a notice in place of a view that can no longer run."""
        if not isinstance(view := self.views[name], BrokenView):
            view.rest()
            view.display = False
            view.remove()
            await self._add(name, problem)
            await self.arrange_views()

    def on_descendant_focus(self) -> None:
        name = self.name_of(self.screen.focused) if self.screen.focused else None
        if name and name != self.current and name in self.showing:
            self.shell.change_layout(view=name)
