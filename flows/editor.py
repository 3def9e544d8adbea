"""The user's editor."""

import os
import shlex

from state.errors import WipdeckError


def editor_command() -> list[str]:
    """The file's name goes after it."""
    named = os.environ.get("VISUAL", "").strip() or os.environ.get("EDITOR", "").strip() or "vi"
    try:
        return shlex.split(named)
    except ValueError as error:
        raise WipdeckError(f"cannot read the editor's command: {str(error).lower()}") from None
