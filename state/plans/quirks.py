"""`QUIRKS.md`: dated things to remember about a project."""

import re
from pathlib import Path

from state.errors import WipdeckError
from state.files import locked, write_atomic
from state.plans.documents import TEMPLATES
from state.plans.location import QUIRKS, inside, plans_dir
from state.plans.names import working_day
from state.plans.reading import read_inside
from state.types.markdown import blocks
from state.types.memory import Level
from state.types.project import Project

LEVELS = {"critical": "🔴", "important": "🟡", "note": "🟢"}

_LABEL = re.compile(r"^\W*(?:critical|important|note)[* ]*(?:\([^)]*\))?\**[:—]+[* ]*", re.I)


def quirks_in(text: str) -> list[str]:
    """Each top-level list item or paragraph, on one line."""
    return [block for _, block in blocks(text)]


def without_label(quirk: str) -> str:
    return _LABEL.sub("", quirk)


def add_quirk(project: Project, text: str, level: Level = "note") -> Path:
    if not text.strip():
        raise WipdeckError("the quirk is empty; give it some text")
    plans = plans_dir(project)
    label = f"{LEVELS[level]} **{level.capitalize()}** ({working_day()})"
    with locked(path := inside(plans, QUIRKS)):
        before = (read_inside(plans, QUIRKS).strip() or TEMPLATES[QUIRKS]).rstrip()
        gap = "\n" if before.rpartition("\n")[2].startswith("- ") else "\n\n"
        if (entry := f"- {label}: {' '.join(text.split())}") not in before.split("\n"):
            write_atomic(path.resolve(), f"{before}{gap}{entry}\n")
    return path
