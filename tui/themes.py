"""Themes. Everything is drawn in ANSI colours, and one line filter turns those into the theme's."""

import re
from dataclasses import dataclass
from functools import lru_cache

from rich.color import Color, blend_rgb
from rich.color_triplet import ColorTriplet
from rich.segment import Segment
from rich.style import Style
from textual.filter import LineFilter

from state.errors import WipdeckError
from tui.settings import Settings
from widgets import palette

TERMINAL = "terminal"
INKS = ("black", "red", "green", "yellow", "blue", "magenta", "cyan", "white")
SLOTS = ("foreground", "background", *INKS)
BRIGHT_SLOTS = tuple(f"bright_{ink}" for ink in INKS)
THEMES = {
    "dark": "d4d8e0 15171c 3b4048 e5747c 8fbf7a e0b25c 6aa5f0 c58ae0 5cbcc8 c8ccd4",
    "light": "24292f ffffff 24292f c8323c 1f7a37 946200 0f62c8 8248cc 14787f 8c939c",
    "ember": "e6d9bf 231f1c 45403a f0705e b0b85a eeb84e 86aaa0 d48ca0 90bf88 cfc2a8",
    "paper": "3d3833 f8f3e6 3d3833 b5362c 5a7a1c 966408 2a6a9c 92487c 2a7a6c 9a9184",
}


@dataclass(frozen=True)
class Tint:
    toward: tuple[int, int, int]
    strength: float
    # Of the 256 colours, on a dark and on a light background.
    indexed: tuple[int, int]
    # What stands in when the background is unknown, or colour is off.
    plain: Style = palette.PLAIN


_BLUE, _GREY, _GREEN, _RED = (80, 140, 240), (128, 134, 146), (46, 170, 75), (240, 75, 70)
_TINTS = {
    palette.CURSOR.bgcolor: Tint(_BLUE, 0.26, (238, 153), Style(reverse=True, dim=False)),
    palette.CURSOR_BLURRED.bgcolor: Tint(_GREY, 0.18, (236, 254), Style(bold=True)),
    palette.SELECTED.bgcolor: Tint(_BLUE, 0.16, (237, 189), Style(reverse=True)),
    palette.SURFACE.bgcolor: Tint(_GREY, 0.1, (235, 255)),
    palette.ADDED.bgcolor: Tint(_GREEN, 0.15, (22, 194)),
    palette.ADDED_WORD.bgcolor: Tint(_GREEN, 0.38, (28, 157), Style(underline=True)),
    palette.REMOVED.bgcolor: Tint(_RED, 0.14, (52, 224)),
    palette.REMOVED_WORD.bgcolor: Tint(_RED, 0.35, (88, 217), Style(underline=True)),
}

Theme = dict[str, ColorTriplet]


def theme_names(settings: Settings) -> list[str]:
    return list(dict.fromkeys([TERMINAL, *THEMES, *settings.themes]))


def load_theme(name: str, settings: Settings) -> Theme:
    """The colours that a theme sets, by slot. Those that it leaves out stay the terminal's."""
    name = name if name in settings.themes else name.casefold()
    if name not in theme_names(settings):
        raise WipdeckError(f"no theme `{name}`; choose from {', '.join(theme_names(settings))}")
    own = dict(settings.themes.get(name, {}))
    base = own.pop("base", name if name in THEMES else TERMINAL)
    if base not in (TERMINAL, *THEMES):
        raise WipdeckError(f"themes.{name}.base must be one of {TERMINAL}, {', '.join(THEMES)}")
    for slot, value in own.items():
        if slot not in SLOTS + BRIGHT_SLOTS:
            raise WipdeckError(f"themes.{name}.{slot} is none of {', '.join(SLOTS)}, bright_…")
        if not re.fullmatch("#?[0-9a-fA-F]{6}", value):
            raise WipdeckError(f'themes.{name}.{slot} must be a colour like "#1a2b3c"')
    colours = dict(zip(SLOTS, THEMES.get(base, "").split(), strict=False)) | own
    return {slot: ColorTriplet(*bytes.fromhex(code.lstrip("#"))) for slot, code in colours.items()}


def terminal_colours(theme: Theme) -> tuple[str, str]:
    """What gives the terminal, and so the panes, the theme's colours; and what undoes that."""
    slots = {"foreground": ("10", "110"), "background": ("11", "111")}
    slots |= {ink: (f"4;{at}", f"104;{at}") for at, ink in enumerate(INKS + BRIGHT_SLOTS)}
    setting = undoing = ""
    for slot, (code, reset) in slots.items():
        if colour := theme.get(slot):
            setting += f"\x1b]{code};rgb:{bytes(colour).hex('/')}\x1b\\"
            undoing += f"\x1b]{reset}\x1b\\"
    return setting, undoing


class Paint(LineFilter):
    """Applies a theme, and fits the palette's tints to the background."""

    def __init__(
        self, theme: Theme, background: ColorTriplet | None, *, colour: bool, truecolor: bool
    ) -> None:
        super().__init__()
        self.theme = theme
        self._background = theme.get("background", background)
        self._colour = colour
        self._truecolor = truecolor
        self._restyle = lru_cache(4096)(self._painted)

    def apply(self, segments: list[Segment], background: object) -> list[Segment]:
        restyle = self._restyle
        return [Segment(text, restyle(style)) for text, style, _ in segments]

    def _painted(self, style: Style | None) -> Style:
        style = style or palette.PLAIN
        ink, paper = style.color, style.bgcolor
        if tint := _TINTS.get(paper):
            paper = self._tinted(tint)
            if paper is None:
                style += tint.plain
                ink = None if tint.plain.reverse else ink
        if not self._colour:
            return style.without_color
        ink, paper = self._themed(ink, "foreground"), self._themed(paper, "background")
        return style + Style.from_color(ink, paper)

    def _tinted(self, tint: Tint) -> Color | None:
        if not self._colour or self._background is None:
            return None
        if self._truecolor:
            toward = ColorTriplet(*tint.toward)
            return Color.from_triplet(blend_rgb(self._background, toward, tint.strength))
        return Color.from_ansi(tint.indexed[sum(self._background) > 384])

    def _themed(self, colour: Color | None, default: str) -> Color:
        colour = colour or Color.default()
        if colour.is_default:
            triplet = self.theme.get(default)
        elif colour.number is not None and colour.number < 16:
            slot = (INKS + BRIGHT_SLOTS)[colour.number]
            triplet = self.theme.get(slot) or self.theme.get(INKS[colour.number % 8])
        else:
            return colour
        return Color.from_triplet(triplet) if triplet else colour
