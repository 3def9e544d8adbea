"""What a new session should know of the project: its focus and its recent progress."""

from pathlib import Path

from state.plans.location import FOCUS, plans_dir
from state.plans.names import day_of
from state.plans.progress import ONCE_PREFIX, logs_in
from state.plans.reading import text_or_problem
from state.types.markdown import heading
from state.types.project import Project

RECENT_DAYS = 3
FOCUS_CHARACTERS = 6_000
PROGRESS_CHARACTERS = 14_000


def project_context(project: Project) -> str:
    """The focus and the last days' logs, oldest first, or nothing if there are none."""
    plans = plans_dir(project)
    parts = [excerpt(plans, plans / FOCUS, FOCUS_CHARACTERS)]
    room = PROGRESS_CHARACTERS
    for log in logs_in(plans)[:RECENT_DAYS]:
        if room > 500:
            parts.insert(1, part := excerpt(plans, log, room, from_end=True))
            room -= len(part)
    return "\n\n".join(filter(None, parts))


def excerpt(root: Path, path: Path, limit: int, *, from_end: bool = False) -> str:
    """A file under its path, cut to `limit` characters. Nothing if it has only headings."""
    text, problem = text_or_problem(root, path)
    if problem:
        return f"(Left out: {problem})"
    text = without_comments(text)
    if all(heading(line)[0] for line in text.split("\n") if line.strip()):
        return ""
    if len(text) > limit and from_end:
        text = f"(The log of {day_of(path)}, without its start.)\n…{text[-limit:]}"
    elif len(text) > limit:
        text = f"{text[:limit]}…\n(The file goes on.)"
    return f"From {path}:\n\n{text}"


def without_comments(text: str) -> str:
    """`text` less our marks and the hints in our templates."""
    lines = text.strip().split("\n")
    return "\n".join(line for line in lines if not line.startswith(ONCE_PREFIX))
