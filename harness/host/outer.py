"""The user's own terminal: the modes that we set in it, and what it tells us of its colours."""

import re

from msgspec.structs import replace

from state.types.frames import Colours, Rgb

# Kitty flags 1 and 4. Flag 8, which reports every key, makes some terminals lose composed text.
KEYS_ON = "\x1b[>5u\x1b[>4;2m"
KEYS_OFF = "\x1b[<u\x1b[>4m"
# Pastes, focus, light and dark switches, the SGR mouse format, and whole graphemes in a cell.
REPORTS_ON = "\x1b[?2004h\x1b[?1004h\x1b[?2031h\x1b[?1006h\x1b[?2027h"
REPORTS_OFF = "\x1b[?2004l\x1b[?1004l\x1b[?2031l\x1b[?1006l"
MOUSE_OFF = "\x1b[?1003l\x1b[?1002l\x1b[?1000l"
# Whatever a program, or a client that was killed, may have left on. The cursor stays in place.
PLAIN = (
    f"{MOUSE_OFF}\x1b[?1016l\x1b[?2026l\x1b7\x1b[?6l\x1b[?69l\x1b[r\x1b8"
    "\x1b[?7h\x1b[4l\x1b[0m\x1b]8;;\x1b\\\x1b(B\x0f\x1b[0 q\x1b[?25h"
)
ASK_COLOURS = "".join(
    f"\x1b]{which};?\x1b\\" for which in ("10", "11", *(f"4;{index}" for index in range(16)))
)

_COLOUR = re.compile(rb"\x1b\](10|11|4;(\d\d?));rgba?:" + rb"/".join([rb"([\da-fA-F]{1,4})"] * 3))


def with_reported_colour(colours: Colours, report: bytes) -> Colours | None:
    """`colours` with the one that `report` gives, if it is an answer to ASK_COLOURS."""
    if not (found := _COLOUR.match(report)):
        return None
    red, green, blue = (int(each, 16) * 255 // (16 ** len(each) - 1) for each in found.groups()[2:])
    colour: Rgb = (red, green, blue)
    if found[2]:
        return replace(colours, palette=colours.palette | {int(found[2]): colour})
    return replace(colours, **{"foreground" if found[1] == b"10" else "background": colour})


def is_theme_switch(report: bytes) -> bool:
    return report.startswith(b"\x1b[?997;")


def restyle(before: str, after: str) -> str:
    """The sequences that lead from one run's style to another's."""
    (old, _, old_link), (new, _, link) = before.partition(" "), after.partition(" ")
    pen = "" if old == new else f"\x1b[{'0;' * bool(old and new)}{new}m"
    return pen if link == old_link else f"{pen}\x1b]8;;{link}\x1b\\"
