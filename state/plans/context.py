"""What a new session should know of the project, bounded in size."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from state.plans.location import FOCUS, QUIRKS, plans_dir
from state.plans.progress import logs_in, without_marks
from state.plans.reading import text_or_problem
from state.plans.vault import project_notes, vault_dir
from state.types.markdown import only_headings
from state.types.project import Project

NO_CONTEXT = "This project has no focus, quirks or progress yet."
RECENT_DAYS = 3
MOST_NOTES = 10
# In characters.
FOCUS_ROOM = 5_000
QUIRKS_ROOM = 4_000
PROGRESS_ROOM = 12_000
NOTES_ROOM = 6_000
SMALLEST_EXCERPT = 400


def project_context(project: Project, *, quirks: bool = True) -> str:
    """Focus, quirks, the vault's notes and the last days' logs; nothing if there are none."""
    plans, vault = plans_dir(project), vault_dir(project)
    parts = [*_excerpts(plans, [plans / FOCUS], FOCUS_ROOM)]
    parts += _excerpts(plans, [plans / QUIRKS] if quirks else [], QUIRKS_ROOM)
    if vault and vault.is_dir():
        notes = project_notes(vault, project)[:MOST_NOTES]
        parts += _excerpts(vault, notes, NOTES_ROOM, NOTES_ROOM // max(1, min(3, len(notes))))
    elif vault:
        parts.append(f"(Left out: the vault {vault} is not a folder.)")
    logs = [*_excerpts(plans, logs_in(plans)[:RECENT_DAYS], PROGRESS_ROOM)]
    return "\n\n".join([*parts, *reversed(logs)])


def _excerpts(root: Path, paths: Iterable[Path], room: int, each: int = 0) -> Iterator[str]:
    for path in paths:
        text, problem = text_or_problem(root, path)
        text = without_marks(text).strip()
        if problem:
            yield f"(Left out: {problem})"
        elif room >= SMALLEST_EXCERPT and not only_headings(text):
            text = _shortened(text, min(room, each or room))
            room -= len(text)
            yield f"From {path}:\n\n{text}"


def _shortened(text: str, limit: int) -> str:
    """The start says what a file is about, and the end has its latest news."""
    if len(text) <= limit:
        return text
    start, end = text[: limit // 3], text[-(limit - limit // 3) :]
    return f"{start}\n\n[… {len(text) - limit:,} characters left out …]\n\n{end}"
