"""Random terminal output, and what an emulator's public accessors say that it shows."""

from hypothesis import strategies as st

from harness.host.emulator import Emulator
from harness.host.grid import Grid
from state.types.frames import Colours
from tui.terminal.cells import line_of_row

TEXTS = ["a", "word ", "a longer line of text ", "中文", "e\u0301", "⚠️", "👨‍👩‍👧", "🙂", " " * 12]
STYLES = ["0", "1", "2", "3;31", "4:3", "7", "44", "102", "38;5;200", "48;2;1;2;3", "58;5;9;4"]
MOVES = ["\r\n", "\n\n\n", "\x1b[H\x1bM", "\x1b[K", "\x1b[2;5H", "\x1b[5G", "\x1b[2P", "\x1b[L"]
LINKS = ["\x1b]8;;http://a/b\x1b\\", "\x1b]8;;\x1b\\"]
PIECES = [*TEXTS * 2, *(f"\x1b[{style}m" for style in STYLES), *MOVES, *LINKS]

outputs = st.lists(st.sampled_from(PIECES), max_size=30).map("".join)


def emulator_of(output="", size=(30, 8)):
    emulator = Emulator(*size, Colours())
    emulator.feed(output)
    return emulator


def lines_of(emulator):
    grid = Grid(emulator)
    cols, rows = emulator.size
    top = emulator.history_rows
    return [line_of_row(row, cols) for row in grid.page(top, top + rows).rows]
