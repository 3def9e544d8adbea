"""One libghostty-vt terminal, set up as a pane needs it."""

from collections.abc import Callable
from typing import Any

from pyghostty import Terminal, ffi, lib
from pyghostty.core import init_sized, read_buf

from state.types.frames import Colours

HISTORY_ROWS = 10_000
_KEPT_ROWS = HISTORY_ROWS + 1_200  # they are dropped a page at a time
# Under a limit in rows libghostty allocates each page anew, and under one in bytes it reuses them,
# which is six times faster. So a flood gets the second, unless that holds too few of its rows.
_FLOOD_BYTES, _FLOOD_READ_BYTES = 2 << 20, 1000
_HISTORY_BYTES_PER_COLUMN, _HISTORY_SPARE_BYTES = 100_000, 1 << 20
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
        self._reuses_pages, self._may_reuse_pages = False, True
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
        if self._reuses_pages or self._flooded > _FLOOD_BYTES:
            rows = self.history_rows  # next to none if it was cleared, or on the alternate screen
            if self._reuses_pages and self.size[1] < rows < HISTORY_ROWS:
                self._may_reuse_pages = False
            if (reuse := rows >= HISTORY_ROWS and self._may_reuse_pages) != self._reuses_pages:
                self._limit_history(by_bytes=reuse)

    def resize(self, cols: int, rows: int) -> None:
        self._limit_history(by_bytes=False)
        super().resize(cols, rows, *CELL_PIXELS)

    def _limit_history(self, *, by_bytes: bool) -> None:
        self._reuses_pages = by_bytes
        size = ffi.new("size_t*", self.size[0] * _HISTORY_BYTES_PER_COLUMN + _HISTORY_SPARE_BYTES)
        self._set("SCROLLBACK_MAX_BYTES", size if by_bytes else ffi.NULL)
        self._set("SCROLLBACK_MAX_LINES", ffi.NULL if by_bytes else ffi.new("size_t*", _KEPT_ROWS))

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
