"""The main screen: the bars around the stage."""

from typing import ClassVar

from textual._compositor import Compositor, CompositorMap, ReflowResult
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.geometry import Size
from textual.screen import Screen
from textual.widget import Widget

from tui.bars import HintLine, TopBar
from tui.part import Part
from tui.views import VIEWS


class SteadyCompositor(Compositor):
    """Compares each layout with the last one, to find what needs drawing.

    Textual compares it with a map that a look at any widget's region can rebuild early. It then
    finds no change, and what was hidden stays on the screen.
    """

    def __init__(self) -> None:
        super().__init__()
        self._laid_out: CompositorMap = {}

    def reflow(self, parent: Widget, size: Size) -> ReflowResult:
        self._full_map = self._laid_out
        result = super().reflow(parent, size)
        self._laid_out = self._full_map
        return result


class Desk(Part, Screen[None], inherit_bindings=False):
    """The main screen. Its keys work without the prefix wherever a view leaves them free."""

    AUTO_FOCUS = ""
    BLANK = True  # its children cover it, so it need not be drawn
    BINDINGS: ClassVar[list[BindingType]] = [
        *(
            Binding(view.key, f"app.view('{name}')", show=False, id=f"view.{name}")
            for name, view in VIEWS.items()
            if view.key
        ),
        Binding("tab", "focus_step(1)", "next part", show=False, id="view.next"),
        Binding("shift+tab", "focus_step(-1)", "previous part", show=False, id="view.previous"),
        Binding("q", "app.back", "back to the panes", show=False, id="view.back"),
        Binding("colon", "app.palette", "palette", show=False, id="view.palette"),
        Binding("question_mark", "app.help", "keys", id="view.help"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self._compositor = SteadyCompositor()

    def compose(self) -> ComposeResult:
        yield TopBar()
        yield self.shell.stage
        yield HintLine()

    async def on_mount(self) -> None:
        await self.shell.open_workspace()

    async def on_resize(self) -> None:
        await self.shell.stage.arrange_views()

    def on_screen_resume(self) -> None:
        self.shell.state_changed()

    on_screen_suspend = on_screen_resume

    def action_focus_step(self, step: int) -> None:
        view = self.shell.stage.views[self.shell.layout.view]
        chain = [each for each in self.focus_chain if view in each.ancestors_with_self]
        if self.focused in chain:
            self.set_focus(chain[(chain.index(self.focused) + step) % len(chain)])
