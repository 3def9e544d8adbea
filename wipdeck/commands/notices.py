"""What a command has to say beside its result."""

import sys
from collections.abc import Callable
from typing import TypeVar

from state.types.text import one_line

MOST_WARNINGS = 10

Value = TypeVar("Value")


def warn(problems: list[str]) -> None:
    """On standard error, so that `--json` stays whole."""
    hidden = len(problems) - MOST_WARNINGS
    for line in problems[:MOST_WARNINGS] + [f"and {hidden} more problems"] * (hidden > 0):
        print(f"wipdeck: {one_line(line)}", file=sys.stderr)


def with_progress(work: Callable[[], Value]) -> Value:
    """Show what slow work reports: on one line of a terminal, else line by line."""
    from flows.effort import Effort

    def show(line: str) -> None:
        sys.stderr.write(form.format(one_line(line)))
        sys.stderr.flush()

    on_terminal = sys.stderr.isatty()
    form = "\r\x1b[K\x1b[?7l{}\x1b[?7h" if on_terminal else "{}\n"  # unwrapped, so it stays one
    try:
        return Effort(show).run(work)
    finally:
        if on_terminal:
            show("")
