"""Bytes that bring a terminal to where a pane's own stands, so that its output can follow."""

from harness.host import outer
from harness.host.output_filter import MOUSE_MODES, OutputFilter
from harness.host.pane import LivePane, Size
from state.types.frames import Page, Row, Run

_HOME = "\x1b[?2026h\x1b[?25l\x1b[H"


def repaint(pane: LivePane, history_rows: int = 0) -> bytes:
    """For a terminal of the pane's size. The rows of history go into its scrollback."""
    emulator, (cols, rows) = pane.emulator, pane.size
    top = emulator.history_rows
    page = pane.grid().page(max(0, top - history_rows), top + rows)
    modes = "".join(f"\x1b[?{mode}h" for mode in (6, 45, 69) if emulator.mode(mode))
    pen = OutputFilter().feed(emulator.pen()) or b""
    after: str = "\x1b[?7l" * (not emulator.mode(7)) + "\x1b[4h" * emulator.mode(4, ansi=True)
    before = f"{outer.PLAIN}{_HOME}\x1b[J{_lines(page, cols)}{modes}\x1b[H"
    return before.encode() + pen + (after + _ending(pane)).encode()


def mirror(pane: LivePane, size: Size) -> bytes:
    """For a terminal of another size, which can show a corner but take none of the output."""
    grid, (cols, rows) = pane.grid(), size
    lines = "\r\n".join(f"\x1b[K{_drawn(_cropped(row, cols))}" for row in grid.rows[:rows])
    rest = "\r\n\x1b[J" * (len(grid.rows) < rows)
    cursor = f"\x1b[{grid.cursor.y + 1};{grid.cursor.x + 1}H"
    return f"{outer.PLAIN}{_HOME}\x1b[?7l{lines}{rest}{cursor}{_ending(pane)}".encode()


def _ending(pane: LivePane) -> str:
    emulator = pane.emulator
    mouse = "".join(f"\x1b[?{mode}h" for mode in MOUSE_MODES if emulator.mode(int(mode)))
    visible = "\x1b[?25h" * emulator.mode(25)
    return f"{mouse}\x1b[{pane.grid().cursor.shape} q{visible}\x1b[?2026l"


def _lines(page: Page, cols: int) -> str:
    """A full row runs on into the next, so that the terminal knows them for one line."""
    parts = []
    for row, wrapped, following in zip(page.rows, page.wrapped, page.rows[1:], strict=False):
        runs_on = wrapped and following and sum(len(run.cells) for run in row) == cols
        parts.append(_drawn(row) + ("" if runs_on else "\r\n"))
    return "".join(parts) + _drawn(page.rows[-1])


def _drawn(row: Row) -> str:
    parts, pen = [], ""
    for style, cells in row:
        parts += [outer.restyle(pen, style), cells if isinstance(cells, str) else "".join(cells)]
        pen = style
    return "".join(parts) + outer.restyle(pen, "")


def _cropped(row: Row, cols: int) -> Row:
    runs = []
    for style, cells in row:
        runs.append(Run(style, cells[:cols]))
        cols = max(0, cols - len(cells))
    return tuple(runs)
