"""Logging progress from a pane: the model writes the entry, and code files it."""

import re

from flows.handoff import ask_for_summary
from flows.members import project_of
from state.plans.progress import append_entry
from state.types.plans import ProgressEntry
from state.types.project import Project
from state.types.workspace import Member, Message

MAX_TITLE_LENGTH = 80
NEXT_STEPS = re.compile(r"^[#* ]*next steps[:* ]*$", re.IGNORECASE | re.MULTILINE)
LIST_ITEM = re.compile(r"\s*(?:[-*+]|\d+[.)])\s+(.*\S)")


def log_progress(project: Project, member: Member, topic: str = "") -> Message:
    return ask_for_summary(project, member, "progress", "`wipdeck progress append`", topic)


def write_progress(member: Member, reply: str, *, once: str | None = None) -> str:
    """Append `reply` to today's log, and return the log's path."""
    return str(append_entry(project_of(member), parse_entry(reply, member.name), once=once))


def parse_entry(reply: str, default_title: str) -> ProgressEntry:
    """A title line, a body, and perhaps a closing list of next steps. No other text is dropped."""
    text, next_steps = _split_next_steps(reply.strip())
    first, _, rest = text.partition("\n")
    title = first.strip("#* \t")
    if title and rest.strip() and len(title) <= MAX_TITLE_LENGTH and not first.startswith("```"):
        return ProgressEntry(title, rest.strip(), next_steps)
    return ProgressEntry(default_title, text, next_steps)


def _split_next_steps(text: str) -> tuple[str, tuple[str, ...] | None]:
    for heading in list(NEXT_STEPS.finditer(text))[-1:]:
        before, after = text[: heading.start()].strip(), text[heading.end() :]
        items = [LIST_ITEM.match(line) for line in after.splitlines() if line.strip()]
        if before and items and all(items):
            return before, tuple(item[1] for item in items if item)
    return text, None
