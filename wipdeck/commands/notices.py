"""What a command has to say beside its result."""

import sys

from state.types.text import one_line

MOST_WARNINGS = 10


def warn(problems: list[str]) -> None:
    """On standard error, so that `--json` stays whole."""
    hidden = len(problems) - MOST_WARNINGS
    for line in problems[:MOST_WARNINGS] + [f"and {hidden} more problems"] * (hidden > 0):
        print(f"wipdeck: {one_line(line)}", file=sys.stderr)
