"""The styles that line-drawn widgets use.

Ink is one of the 16 ANSI colours, so that it is the user's own. The tints are stand-ins: the app's
line filter swaps each for a blend with the real background, or for something else without colour.
"""

from rich.style import Style

from state.types.panes import PaneState

PLAIN = Style()
STRONG = Style(bold=True)
MUTED = Style(dim=True)
ACCENT = Style(color="blue")
HEADING = Style(color="blue", bold=True)
KEY = Style(color="cyan")
GOOD = Style(color="green")
WARNING = Style(color="yellow")
BAD = Style(color="red")
SPECIAL = Style(color="magenta")
MATCH = Style(color="yellow", reverse=True)

# Tints: backgrounds that leave any ink readable.
CURSOR = Style(bgcolor="#283a55")  # the cursor's row, in a widget that has the keys
CURSOR_BLURRED = Style(bgcolor="#292c33")
SELECTED = Style(bgcolor="#222e42")  # a range of rows
SURFACE = Style(bgcolor="#1f2228")  # code blocks, headers of hunks
ADDED = Style(bgcolor="#1a2e21")
ADDED_WORD = Style(bgcolor="#21512d")
REMOVED = Style(bgcolor="#351e22")
REMOVED_WORD = Style(bgcolor="#63282b")

STATE_MARKS: dict[PaneState, tuple[str, Style]] = {
    "starting": ("◌", MUTED),
    "working": ("●", ACCENT),
    "waiting": ("!", WARNING + STRONG),
    "idle": ("○", PLAIN),
    "failed": ("✗", BAD),
    "exited": ("■", MUTED),
    "unknown": ("?", MUTED),
}
