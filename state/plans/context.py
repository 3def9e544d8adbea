"""What a new session should know of the project, bounded in size."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from state.plans.location import FOCUS, QUIRKS, plans_dir
from state.plans.progress import logs_in, without_marks
from state.plans.quirks import quirks_within
from state.plans.reading import text_or_problem
from state.plans.vault import project_notes, vault_dir
from state.types.markdown import only_headings
from state.types.project import Project

NO_CONTEXT = "This project has no focus, quirks or progress yet."
RECENT_DAYS = 3
MOST_NOTES = 10
# Harnesses cut a tool's result by its bytes. The quirks get all that the other parts leave.
ROOM_BYTES = 27_000
# In characters.
FOCUS_ROOM = 5_000
QUIRKS_ROOM = 4_000  # at least
PROGRESS_ROOM = 12_000
NOTES_ROOM = 6_000
SMALLEST_EXCERPT = 400


def project_context(project: Project, *, quirks: bool = True) -> str:
    """Focus, quirks, the vault's notes and the last days' logs; nothing if there are none."""
    plans, vault = plans_dir(project), vault_dir(project)
    parts = [*_excerpts(plans, [plans / FOCUS], FOCUS_ROOM)]
    rest = [*_notes(vault, project)] if vault else []
    rest += reversed([*_excerpts(plans, logs_in(plans)[:RECENT_DAYS], PROGRESS_ROOM)])
    if quirks:
        room = ROOM_BYTES - len("".join(parts + rest).encode(errors="replace"))
        parts += _excerpts(plans, [plans / QUIRKS], max(room, QUIRKS_ROOM), shortened=_quirks)
    return "\n\n".join(parts + rest)


def _notes(vault: Path, project: Project) -> Iterator[str]:
    if not vault.is_dir():
        yield f"(Left out: the vault {vault} is not a folder.)"
    elif notes := project_notes(vault, project):
        yield from _excerpts(vault, notes[:MOST_NOTES], NOTES_ROOM, NOTES_ROOM // len(notes[:3]))
        if older := len(notes[MOST_NOTES:]):
            yield f"(Left out: older notes in {vault}, {older:,} in all; `recall` finds them.)"


def _quirks(text: str, room_bytes: int, path: Path) -> str:
    return quirks_within(text, max(room_bytes * len(text) // len(text.encode()), QUIRKS_ROOM), path)


def _both_ends(text: str, limit: int, path: Path) -> str:
    """The start says what a file is about, and the end has its latest news."""
    if len(text) <= limit:
        return text
    start, end = text[: limit // 3], text[-(limit - limit // 3) :]
    start, end = start.rpartition("\n")[0] or start, end.partition("\n")[2].rstrip() or end
    first, last = start.count("\n") + 2, text.rstrip().count("\n") - end.rstrip().count("\n")
    where = f"lines {first}-{last}" if first <= last else "the middle"
    return f"{start}\n\n[Left out for length: {where} of {path}]\n\n{end}"


def _excerpts(
    root: Path,
    paths: Iterable[Path],
    room: int,
    each: int = 0,
    shortened: Callable[[str, int, Path], str] = _both_ends,
) -> Iterator[str]:
    for path in paths:
        text, problem = text_or_problem(root, path)
        if problem:
            yield f"(Left out: {problem})"
        elif only_headings(without_marks(text)):
            continue
        elif room < SMALLEST_EXCERPT:
            yield f"(Left out for length: {path})"
        else:
            text = without_marks(shortened(text, min(room, each or room), path)).strip()
            room -= len(text)
            yield f"From {path}:\n\n{text}"
