"""What the user's terminal sends, in a form that no keyboard protocol colours."""

from msgspec import Struct

# Modifier bits, as the kitty protocol and xterm number them.
SHIFT, ALT, CTRL, SUPER = 1, 2, 4, 8


class Text(Struct, frozen=True, tag=True):
    """Printable characters, typed or committed by an input method."""

    text: str


class Key(Struct, frozen=True, tag=True):
    """A named key (`enter`, `up`, `f5`), or a character with a modifier other than Shift."""

    name: str
    mods: int = 0
    shifted: str = ""  # the character that Shift makes of it, where known


class Paste(Struct, frozen=True, tag=True):
    data: bytes


class Mouse(Struct, frozen=True, tag=True):
    """An xterm mouse report. Columns and rows count from 0."""

    code: int
    x: int
    y: int
    released: bool = False

    @property
    def button(self) -> int:
        """0 to 2 are left, middle and right; 3 is none; 64 to 67 the wheel, up first."""
        return self.code & ~0b111100

    @property
    def moved(self) -> bool:
        return bool(self.code & 32)

    @property
    def mods(self) -> int:
        return self.code >> 2 & 0b111


class Focus(Struct, frozen=True, tag=True):
    gained: bool


class Report(Struct, frozen=True):
    """The terminal's answer to a query, or any other sequence that is not the user's."""

    data: bytes


Input = Text | Key | Paste | Mouse | Focus


def shows_presence(given: Input) -> bool:
    """Whether the user is at this terminal. A pointer may cross one by chance."""
    if isinstance(given, Focus):
        return given.gained
    return not (isinstance(given, Mouse) and given.moved)
