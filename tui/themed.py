"""An app that draws in ANSI colours, which a line filter turns into a theme's."""

import os

from rich.color_triplet import ColorTriplet
from textual.app import App
from textual.filter import LineFilter
from textual.theme import Theme as TextualTheme
from textual.widget import Widget

from harness.host.outer import ASK_COLOURS
from tui.terminal.app import BackgroundKnown, TerminalApp
from tui.themes import Paint, Theme, terminal_colours

ANSI = TextualTheme(
    name="wipdeck",
    ansi=True,
    primary="ansi_blue",
    secondary="ansi_cyan",
    accent="ansi_blue",
    warning="ansi_yellow",
    error="ansi_red",
    success="ansi_green",
    foreground="ansi_default",
    background="ansi_default",
    variables={
        "ansi-background": "ansi_default",
        "ansi-foreground": "ansi_default",
        "border": "ansi_blue",
        "border-blurred": "ansi_bright_black",
        "input-selection-foreground": "ansi_black",
    },
)


class ThemedApp(TerminalApp):
    def __init__(self, theme: Theme, background: ColorTriplet | None) -> None:
        super().__init__(ansi_color=True)
        self.register_theme(ANSI)
        self.set_reactive(App.theme, ANSI.name)  # assigning it would parse all CSS a second time
        self.stylesheet.set_variables(self.get_css_variables())
        self.animation_level = "none"
        self._colours, self._background = theme, background
        self._has_colour = not os.environ.get("NO_COLOR")
        self._paint = self._new_paint()
        self._undoing = ""

    def get_line_filters(self) -> list[LineFilter]:
        return [self._paint]

    def use_theme(self, theme: Theme) -> None:
        self._colours = theme
        self.lend_colours()
        self._repaint()

    def on_background_known(self, event: BackgroundKnown) -> None:
        self._background = ColorTriplet(*event.rgb)
        self._repaint()

    def lend_colours(self) -> None:
        setting, undoing = terminal_colours(self._colours if self._has_colour else {})
        if setting or self._undoing:  # asked again, so that programs are told the new ones
            self.write_terminal(self._undoing + setting + ASK_COLOURS)
        self._undoing = undoing

    def give_colours_back(self) -> None:
        self.write_terminal(self._undoing)
        self._undoing = ""

    def _repaint(self) -> None:
        self._paint = self._new_paint()
        for screen in self.screen_stack:
            for widget in screen.walk_children(Widget, with_self=True):
                widget.refresh()

    def _new_paint(self) -> Paint:
        truecolor = self.console.color_system == "truecolor"
        return Paint(self._colours, self._background, colour=self._has_colour, truecolor=truecolor)
