"""The code that a check or a review saw."""

from contextlib import suppress
from pathlib import Path

from state.errors import WipdeckError


def tree_of(directory: Path | str) -> str:
    """Empty where it cannot be told, as outside git. That must not keep a step from its record."""
    from state.git.facts import fingerprint  # most gates never need git

    with suppress(WipdeckError):
        return fingerprint(directory) or ""
    return ""
