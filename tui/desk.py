"""The main screen: the bars around the stage."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.screen import Screen

from tui.bars import HintLine, TopBar
from tui.part import Part
from tui.views import VIEWS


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
