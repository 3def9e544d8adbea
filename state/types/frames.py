"""What a pane shows, as the host sends it to be drawn."""

from typing import Annotated, NamedTuple

from msgspec import Meta, Struct

Byte = Annotated[int, Meta(ge=0, le=255)]
Rgb = tuple[Byte, Byte, Byte]


class Run(NamedTuple):
    """Neighbouring cells of one style."""

    # SGR parameters, then a space and the target if the cells are a link.
    style: str
    # A string holds one character a cell. In a tuple, "" follows each wide cell.
    cells: str | tuple[str, ...]


# Blank cells at the end are left out.
Row = tuple[Run, ...]


def text_of(row: Row) -> str:
    return "".join(cells if isinstance(cells, str) else "".join(cells) for _, cells in row)


class Cursor(Struct, frozen=True, array_like=True):
    x: int = 0
    y: int = 0
    visible: bool = False
    shape: int = 0  # as DECSCUSR numbers it


class Frame(Struct, frozen=True, kw_only=True):
    """How a pane differs from the frame before."""

    cols: int
    rows: int
    changed: dict[int, Row]
    cursor: Cursor
    wants_mouse: bool = False
    alternate_screen: bool = False


class Page(Struct, frozen=True):
    """Neighbouring rows of a pane's history and screen."""

    rows: list[Row]
    wrapped: list[bool]  # whether each row carries on in the next


class Colours(Struct, frozen=True):
    """The user's terminal's own, which programs in panes may ask for."""

    foreground: Rgb = (0xD8, 0xD8, 0xD8)
    background: Rgb = (0, 0, 0)
    palette: dict[Byte, Rgb] = {}

    @property
    def light(self) -> bool:
        red, green, blue = self.background
        return 299 * red + 587 * green + 114 * blue > 127_500
