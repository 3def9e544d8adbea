"""Errors as one line for the user, with the unexpected ones logged in full."""

import time
import traceback
from contextlib import suppress

from textual.widget import Widget

from state.errors import WipdeckError
from state.paths import state_dir

MAX_LOG_BYTES = 1 << 20
_DRAWING = ("render_lines", "get_content_height", "get_content_width")


def is_expected(error: BaseException) -> bool:
    return isinstance(error, (WipdeckError, OSError))


def explain(error: BaseException) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    if is_expected(error):
        return str(error)
    return f"wipdeck hit a fault: {type(error).__name__}: {error}. See {_log(error)}"


def _log(error: BaseException) -> str:
    path = state_dir() / "workspace.log"
    with suppress(OSError):
        full = path.exists() and path.stat().st_size > MAX_LOG_BYTES
        with path.open("w" if full else "a", errors="backslashreplace") as log:
            print(time.strftime("%F %T"), *traceback.format_exception(error), file=log)
    return str(path)


def failed_to_draw(error: BaseException) -> Widget | None:
    """The widget whose drawing raised, which the screen would ask to draw again and again."""
    for frame, _ in traceback.walk_tb(error.__traceback__):
        widget = frame.f_locals.get("self")
        if frame.f_code.co_name in _DRAWING and isinstance(widget, Widget):
            return widget
    return None
