"""One libghostty-vt terminal, set up as a pane needs it."""

from collections.abc import Callable
from typing import Any

from pyghostty import Terminal, ffi, lib
from pyghostty.core import init_sized, read_buf

from state.types.frames import Colours

HISTORY_ROWS = 10_000
_PAGE_CELLS = 50_000  # at most; history is dropped a page at a time
# Under a limit in rows libghostty allocates each page anew, and under one in bytes it reuses them,
# which is six times faster. So a flood gets the second, for as long as that holds the right rows.
_FLOOD_BYTES, _FLOOD_READ_BYTES = 2 << 20, 1000
MAX_CLIPBOARD_BYTES = 8 << 20
CELL_PIXELS = (8, 16)

GRAPHEMES, THEME_REPORTS = 2027, 2031

_KITTY_FLAGS, _BYTE = lib.GHOSTTY_TERMINAL_DATA_KITTY_KEYBOARD_FLAGS, ffi.new("uint8_t*")
_NAME = ffi.new("uint8_t[]", list(b"wipdeck"))


class Emulator(Terminal):  # type: ignore[misc]
    def __init__(self, cols: int, rows: int, colours: Colours) -> None:
        super().__init__(cols, rows)
        self.handle = self._t[0]
        self.colours = colours
        self._callbacks: list[Any] = []
        self._flooded = 0
        self._reuses_pages = False
        self._set("CLIPBOARD_WRITE_MAX_BYTES", ffi.new("size_t*", MAX_CLIPBOARD_BYTES))
        self._set("CONTINUATION_MAX_BYTES", ffi.new("size_t*", 4096))
        # No frame can carry an image, so no program is told that one would be shown.
        self._set("KITTY_IMAGE_STORAGE_LIMIT", ffi.new("uint64_t*", 0))
        self._set("GLYPH_PROTOCOL", ffi.new("bool*", False))
        self._set("APC_MAX_BYTES", ffi.new("size_t*", 4096))
        self._set("MODE_DEFAULT", ffi.new("GhosttyTerminalModeConfig*", (GRAPHEMES, True)))
        # The one shape that no program can ask for stands for the user's own.
        unasked = lib.GHOSTTY_TERMINAL_CURSOR_STYLE_BLOCK_HOLLOW
        self._set("DEFAULT_CURSOR_STYLE", ffi.new("GhosttyTerminalCursorStyle*", unasked))
        self._on("XTVERSION", "Xtversion", lambda: {"ptr": _NAME, "len": len(_NAME)})
        self._on("SIZE", "Size", self._tell_size)
        self._on("COLOR_SCHEME", "ColorScheme", self._tell_scheme)
        self.resize(cols, rows)
        self.set_colours(colours)

    def feed(self, data: bytes) -> None:
        super().feed(data)
        self._flooded = self._flooded + len(data) if len(data) >= _FLOOD_READ_BYTES else 0
        if self._reuses_pages:
            # Next to none if it was cleared, or on the alternate screen.
            if not self._rows_and_pages(0) <= self.history_rows <= 2 * self._rows_and_pages(3):
                self._limit_by_rows()
        elif self._flooded > _FLOOD_BYTES and self.history_rows >= self._rows_and_pages(2):
            self._limit_by_bytes()

    def resize(self, cols: int, rows: int) -> None:
        self._limit_by_rows()
        super().resize(cols, rows, *CELL_PIXELS)
        self._limit_by_rows()  # a page's rows depend on the width

    def _rows_and_pages(self, pages: int) -> int:
        return HISTORY_ROWS + pages * _PAGE_CELLS // int(self.size[0])

    def _limit_by_rows(self) -> None:
        self._reuses_pages, self._flooded = False, 0
        self._set("SCROLLBACK_MAX_BYTES", ffi.NULL)
        self._set("SCROLLBACK_MAX_LINES", ffi.new("size_t*", self._rows_and_pages(3)))

    def _limit_by_bytes(self) -> None:
        """To just under what the history takes now, which many styles make ten times as much.

        The library does not say how much that is, so the limit comes down until a page goes.
        """
        self._reuses_pages = True
        rows, limit = self.history_rows, ffi.new("size_t*", 4 << 30)
        while self.history_rows == rows and limit[0] > 1 << 20:
            limit[0] -= max(limit[0] >> 8, 1 << 18)
            self._set("SCROLLBACK_MAX_BYTES", limit)
        self._set("SCROLLBACK_MAX_LINES", ffi.NULL)

    def on_bell(self, then: Callable[[], None]) -> None:
        self._on("BELL", "Bell", then)

    def on_title(self, then: Callable[[str], None]) -> None:
        def changed() -> None:
            title = ffi.new("GhosttyString*")
            lib.ghostty_terminal_get(self.handle, lib.GHOSTTY_TERMINAL_DATA_TITLE, title)
            then(_bytes(title).decode(errors="replace"))

        self._on("TITLE_CHANGED", "TitleChanged", changed)

    def on_hold(self, then: Callable[[bool], None]) -> None:
        """Called as a synchronized frame begins and ends."""
        self._on("RENDER_HOLD", "RenderHold", then)

    def on_copy(self, then: Callable[[str], None]) -> None:
        """A program's clipboard writes. Its reads have no handler, and so get no answer."""

        def wrote(write: Any) -> None:
            for content in write.contents[0 : write.contents_len] if write.contents_len else ():
                if _bytes(content.mime).startswith(b"text/plain") and content.data.len:
                    then(_bytes(content.data).decode(errors="replace"))
                    break
            write.reply(write, init_sized("GhosttyClipboardWriteReply"))

        self._on("CLIPBOARD_WRITE", "ClipboardWrite", wrote)

    def set_colours(self, colours: Colours) -> None:
        self.colours = colours
        self._set("COLOR_FOREGROUND", ffi.new("GhosttyColorRgb*", colours.foreground))
        self._set("COLOR_BACKGROUND", ffi.new("GhosttyColorRgb*", colours.background))
        palette = ffi.new("GhosttyColorRgb[256]")
        lib.ghostty_color_palette_default(palette)
        for index, colour in colours.palette.items():
            palette[index] = colour
        self._set("COLOR_PALETTE", palette)

    @property
    def on_alternate_screen(self) -> bool:
        return bool(self.get("active_screen", "int"))

    @property
    def kitty_flags(self) -> int:
        lib.ghostty_terminal_get(self.handle, _KITTY_FLAGS, _BYTE)  # read for every key
        return int(_BYTE[0])

    @property
    def wants_mouse(self) -> bool:
        return bool(self.get("mouse_tracking", "bool"))

    @property
    def history_rows(self) -> int:
        return int(self.get("scrollback_rows", "size_t"))

    def unfinished(self) -> bytes:
        """The start of the sequence that the output has stopped in, if it has."""
        buffer, length = ffi.new("uint8_t[]", 4096), ffi.new("size_t*")
        if lib.ghostty_terminal_continuation_buf(self.handle, buffer, len(buffer), length):
            return b"\x1b_"  # too long to keep, so a string, of which nothing is to be shown
        return bytes(ffi.buffer(buffer, length[0]))

    def pen(self) -> bytes:
        """Gives a terminal that shows this screen its margins, cursor and style."""
        return self._first_cell(with_state=True).removeprefix(self._first_cell(with_state=False))

    def _first_cell(self, *, with_state: bool) -> bytes:
        """The library's formatter gives the state only after some content."""
        cell = init_sized("GhosttySelection")
        cell.start = cell.end = self.ref(0, 0)[0]
        options = init_sized("GhosttyFormatterTerminalOptions")
        options.emit, options.selection = lib.GHOSTTY_FORMATTER_FORMAT_VT, cell
        options.extra.scrolling_region, screen = with_state, options.extra.screen
        screen.cursor = screen.style = screen.hyperlink = screen.charsets = with_state
        made = ffi.new("GhosttyFormatter*")
        lib.ghostty_formatter_terminal_new(ffi.NULL, made, self.handle, options[0])
        formatter = ffi.gc(made[0], lib.ghostty_formatter_free)
        text: str = read_buf(lambda *out: lib.ghostty_formatter_format_buf(formatter, *out))
        return text.encode()

    def _set(self, option: str, value: Any) -> None:
        lib.ghostty_terminal_set(self.handle, getattr(lib, f"GHOSTTY_TERMINAL_OPT_{option}"), value)

    def _on(self, option: str, kind: str, handler: Callable[..., object]) -> None:
        callback = ffi.callback(
            f"GhosttyTerminal{kind}Fn", lambda _terminal, _data, *given: handler(*given)
        )
        self._callbacks.append(callback)
        self._set(option, callback)

    def _tell_size(self, out: Any) -> bool:
        out.columns, out.rows = self.size
        out.cell_width, out.cell_height = CELL_PIXELS
        return True

    def _tell_scheme(self, out: Any) -> bool:
        light = self.colours.light
        out[0] = lib.GHOSTTY_COLOR_SCHEME_LIGHT if light else lib.GHOSTTY_COLOR_SCHEME_DARK
        return True


def _bytes(string: Any) -> bytes:
    return bytes(ffi.buffer(string.ptr, string.len)) if string.len else b""
