"""The settings of the terminal that this process runs in."""

import os
import termios
import tty

Modes = list[int | list[bytes | int]]


def enter_raw_mode() -> Modes:
    """Returns the settings to restore. What was typed ahead is kept."""
    modes = termios.tcgetattr(0)
    tty.setraw(0, termios.TCSANOW)
    return modes


def terminal_size() -> tuple[int, int]:
    try:
        cols, rows = os.get_terminal_size(0)
    except OSError:
        cols = rows = 0
    return cols or 80, rows or 24
