"""An emulator's cells as rows of styled runs.

A call a cell would take 30 ms a screen, so a row's packed cells are decoded as one big integer.
"""

from array import array
from functools import lru_cache
from itertools import groupby
from typing import Any
from urllib.parse import quote

from pyghostty import ffi, lib
from pyghostty._ffi import union_fn
from pyghostty.core import init_sized

from harness.host.emulator import Emulator
from state.types.frames import Cursor, Page, Row, Run

# The packed cell, as `ghostty_type_json` describes it.
_CLUSTER, _FILL = 1, 2  # content tags; a fill is an empty cell with only a background
_CONTENT_AT, _CONTENT = 2, 0xFFFFFF << 2
_STYLE = 0xFFFF << 26
_WIDTH, _TAIL = 3 << 42, 2 << 42
_LINK = 1 << 45

MAX_LINK_BYTES = 2048
MAX_CLUSTER = 32  # code points in one cell
_ATTRIBUTES = {
    "bold": "1",
    "faint": "2",
    "italic": "3",
    "blink": "5",
    "inverse": "7",
    "invisible": "8",
    "strikethrough": "9",
    "overline": "53",
}
# By libghostty's shape: what DECSCUSR calls it when steady. One less blinks.
_SHAPES = {0: 6, 1: 2, 2: 4}
_UNSAFE = dict.fromkeys((*range(0x20), *range(0x7F, 0xA0)), " ")

ffi.cdef("typedef struct { int tag; uint64_t row; uint64_t unused; } ScrollTarget;")
_scroll = union_fn("ghostty_terminal_scroll_viewport", "void(*)(GhosttyTerminal, ScrollTarget)")
_track = union_fn(
    "ghostty_terminal_grid_ref_track",
    "GhosttyResult(*)(GhosttyTerminal, GhosttyPointS, GhosttyTrackedGridRef*)",
)


class Grid:
    """The screen as it stood at the last `capture`."""

    def __init__(self, emulator: Emulator) -> None:
        self.rows: list[Row] = []
        self.cursor = Cursor()
        self._emulator = emulator
        self._state = owned("RenderState", "render_state")
        self._row = owned("RenderStateRowIterator", "render_state_row_iterator")
        self._cells = owned("RenderStateRowCells", "render_state_row_cells")
        self._row_out = ffi.new("GhosttyRenderStateRowIterator*", self._row)
        self._cells_out = ffi.new("GhosttyRenderStateRowCells*", self._cells)
        self._view = ffi.new("GhosttyCellsView*")
        self._cursor = init_sized("GhosttyRenderStateCursor")
        self._style = init_sized("GhosttyStyle")
        self._style_bytes = ffi.buffer(self._style)
        self._y = ffi.new("uint16_t*")
        self._height = ffi.new("uint16_t*")

    def capture(self) -> None:
        self._update()
        lib.ghostty_render_state_get(self._state, lib.GHOSTTY_RENDER_STATE_DATA_ROWS, self._height)
        height = self._height[0]
        rows = self.rows[:height] + [()] * (height - len(self.rows))
        while lib.ghostty_render_state_row_iterator_next_dirty(self._row, self._y):
            rows[self._y[0]] = self._read_row(self._y[0])
        lib.ghostty_render_state_clean(self._state)
        self.rows, self.cursor = rows, self._read_cursor()

    def page(self, start: int, end: int) -> Page:
        """Rows of history and screen together, counted from the oldest."""
        rows: list[Row] = []
        wrapped = []
        packed, wraps = ffi.new("GhosttyRow*"), ffi.new("bool*")
        while start + len(rows) < end:
            top = min(start + len(rows), self._emulator.history_rows)
            _scroll(self._emulator.handle, (lib.GHOSTTY_SCROLL_VIEWPORT_ROW, top, 0))
            self._update()
            y = 0
            while lib.ghostty_render_state_row_iterator_next(self._row):
                if start + len(rows) == top + y < end:
                    rows.append(self._read_row(y))
                    self._of_row(lib.GHOSTTY_RENDER_STATE_ROW_DATA_RAW, packed)
                    lib.ghostty_row_get(packed[0], lib.GHOSTTY_ROW_DATA_WRAP, wraps)
                    wrapped.append(bool(wraps[0]))
                y += 1
            end = min(end, self._emulator.history_rows + y)
        _scroll(self._emulator.handle, (lib.GHOSTTY_SCROLL_VIEWPORT_BOTTOM, 0, 0))
        return Page(rows, wrapped)

    def _update(self) -> None:
        lib.ghostty_render_state_update(self._state, self._emulator.handle)
        iterator = lib.GHOSTTY_RENDER_STATE_DATA_ROW_ITERATOR
        lib.ghostty_render_state_get(self._state, iterator, self._row_out)

    def _of_row(self, what: int, out: Any) -> None:
        lib.ghostty_render_state_row_get(self._row, what, out)

    def _of_cell(self, x: int, what: int, out: Any) -> None:
        lib.ghostty_render_state_row_cells_select(self._cells, x)
        lib.ghostty_render_state_row_cells_get(self._cells, what, out)

    def _read_cursor(self) -> Cursor:
        cursor = self._cursor
        lib.ghostty_render_state_get(self._state, lib.GHOSTTY_RENDER_STATE_DATA_CURSOR, cursor)
        shape = _SHAPES.get(cursor.visual_style, 0)
        shape -= bool(shape and cursor.blinking)
        return Cursor(cursor.viewport_x, cursor.viewport_y, bool(cursor.visible), shape)

    def _read_row(self, y: int) -> Row:
        view = self._view
        self._of_row(lib.GHOSTTY_RENDER_STATE_ROW_DATA_CELLS_RAW, view)
        packed = int.from_bytes(ffi.buffer(view.ptr, view.len * 8), "little")
        if not packed:
            return ()
        count = (packed.bit_length() + 63) // 64
        ones = _ones(count)
        # A fill's content is a colour, which belongs to its look and not to its text.
        colours = packed & (packed >> 1 & ones) * _CONTENT
        points = (packed & ones * _CONTENT ^ colours) >> _CONTENT_AT
        text = points.to_bytes(count * 8, "little").decode("utf-32-le", "replace")[::2]
        text = text.replace("\0", " ")
        if not text.isprintable():
            text = text.translate(_UNSAFE)
        if not packed & ones * ~(_CONTENT | -1 << 46):
            return (Run("", text),)
        self._of_row(lib.GHOSTTY_RENDER_STATE_ROW_DATA_CELLS, self._cells_out)
        looks = packed & ones * (_STYLE | _LINK)
        fills = packed & (packed >> 1 & ones) * 3 | colours
        cells: str | tuple[str, ...] = text
        if (packed ^ fills) & ones * (_WIDTH | _CLUSTER):
            cells = self._clusters(text, _unpacked(packed, count))
        return self._runs(y, cells, _unpacked(looks | fills, count))

    def _clusters(self, text: str, packed: "array[int]") -> tuple[str, ...]:
        cells = list(text)
        for x, cell in enumerate(packed):
            if cell & _WIDTH == _TAIL:
                cells[x] = ""
            elif cell & 3 == _CLUSTER:
                length = ffi.new("uint32_t*")
                self._of_cell(x, lib.GHOSTTY_RENDER_STATE_ROW_CELLS_DATA_GRAPHEMES_LEN, length)
                points = ffi.new("uint32_t[]", length[0])
                self._of_cell(x, lib.GHOSTTY_RENDER_STATE_ROW_CELLS_DATA_GRAPHEMES_BUF, points)
                cluster = ffi.buffer(points)[: MAX_CLUSTER * 4].decode("utf-32-le", "replace")
                cells[x] = cluster.translate(_UNSAFE)
        return tuple(cells)

    def _runs(self, y: int, cells: str | tuple[str, ...], looks: "array[int]") -> Row:
        runs: list[Run] = []
        styles = {0: ""}
        x = 0
        for look, same in groupby(looks):
            end = x + len(list(same))
            if (style := styles.get(look)) is None:
                style = styles[look] = self._sgr(x, look)
            if look & _LINK:
                for link, linked in groupby(self._link(each, y) for each in range(x, end)):
                    start, x = x, x + len(list(linked))
                    runs.append(Run(f"{style} {link}".rstrip(), cells[start:x]))
            else:
                runs.append(Run(style, cells[x:end]))
            x = end
        return tuple(runs)

    def _sgr(self, x: int, look: int) -> str:
        if look & _FILL:
            colour = (look & _CONTENT) >> _CONTENT_AT
            if look & 1:
                return "48;2;{};{};{}".format(*colour.to_bytes(3, "little"))
            return _indexed(40, colour & 0xFF)
        if not look & _STYLE:
            return ""
        self._of_cell(x, lib.GHOSTTY_RENDER_STATE_ROW_CELLS_DATA_STYLE, self._style)
        return _parameters(self._style_bytes[:])

    def _link(self, x: int, y: int) -> str:
        buffer, length = ffi.new("uint8_t[]", MAX_LINK_BYTES), ffi.new("size_t*")
        cell = self._emulator.ref(x, y, "viewport")
        if lib.ghostty_grid_ref_hyperlink_uri(cell, buffer, len(buffer), length):
            return ""
        return _quoted(ffi.buffer(buffer, length[0])[:])


class Bookmark:
    """Keeps its place in the history while the program goes on printing."""

    def __init__(self, emulator: Emulator, row: int) -> None:
        self._emulator = emulator
        self._layout = (emulator.size, emulator.on_alternate_screen)
        self._mark = ffi.new("GhosttyTrackedGridRef*")
        _track(emulator.handle, (lib.GHOSTTY_POINT_TAG_SCREEN, (0, row, 0)), self._mark)

    def take(self) -> int:
        """Its row now, or 0 if the rows above it are no longer the same. Ends its use."""
        point = ffi.new("GhosttyPointCoordinate*")
        tag = lib.GHOSTTY_POINT_TAG_SCREEN
        lost = lib.ghostty_tracked_grid_ref_point(self._mark[0], tag, point)
        lib.ghostty_tracked_grid_ref_free(self._mark[0])
        layout = (self._emulator.size, self._emulator.on_alternate_screen)
        return 0 if lost or layout != self._layout else int(point.y)


def owned(kind: str, name: str) -> Any:
    """A new libghostty object, freed when it is dropped."""
    made = ffi.new(f"Ghostty{kind}*")
    getattr(lib, f"ghostty_{name}_new")(ffi.NULL, made)
    return ffi.gc(made[0], getattr(lib, f"ghostty_{name}_free"))


@lru_cache(1024)
def _ones(count: int) -> int:
    """Times a mask for one cell, this is the mask for a row of `count`."""
    return int.from_bytes((1).to_bytes(8, "little") * count, "little")


def _unpacked(packed: int, count: int) -> "array[int]":
    return array("Q", packed.to_bytes(count * 8, "little"))


@lru_cache(256)
def _quoted(link: bytes) -> str:
    return quote(link, safe="!#$%&'()*+,/:;=?@[]")


@lru_cache(4096)
def _parameters(packed: bytes) -> str:
    style = ffi.from_buffer("GhosttyStyle*", packed)
    parts = [code for name, code in _ATTRIBUTES.items() if getattr(style, name)]
    if style.underline:
        parts.append("4" if style.underline == 1 else f"4:{style.underline}")
    for base, colour in ((30, style.fg_color), (40, style.bg_color), (50, style.underline_color)):
        if colour.tag == lib.GHOSTTY_STYLE_COLOR_PALETTE:
            parts.append(_indexed(base, colour.value.palette))
        elif colour.tag == lib.GHOSTTY_STYLE_COLOR_RGB:
            rgb = colour.value.rgb
            # A terminal without underline colours would take `58;2;1;…` for faint and bold.
            start, then = ("58:2::", ":") if base == 50 else (f"{base + 8};2;", ";")
            parts.append(start + then.join(map(str, (rgb.r, rgb.g, rgb.b))))
    return ";".join(parts)


def _indexed(base: int, index: int) -> str:
    if base == 50:
        return f"58:5:{index}"
    if index < 16:
        return str(base + index + 52 * (index > 7))
    return f"{base + 8};5;{index}"
