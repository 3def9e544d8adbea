"""Reading plans so that one broken file never hides the rest."""

from pathlib import Path

from state.errors import WipdeckError
from state.files import read_text
from state.plans.location import inside


def read_inside(root: Path, path: Path | str) -> str:
    """The file's text, or nothing if it does not exist."""
    try:
        return read_text(inside(root, path))
    except FileNotFoundError:
        return ""


def text_or_problem(root: Path, path: Path | str) -> tuple[str, str]:
    try:
        return read_inside(root, path), ""
    except WipdeckError as error:
        return "", str(error)
    except OSError as error:
        return "", f"{root / path}: {error.strerror}"
