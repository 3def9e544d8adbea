"""The part of a handoff that code writes, because a model could get it wrong."""

import os
from collections.abc import Iterator
from pathlib import Path

from flows.members import store_of
from state.errors import WipdeckError
from state.git.facts import commits_since
from state.types.sessions import Transcript
from state.types.text import one_line
from state.types.workspace import Member

MAX_LISTED = 200


def facts_section(member: Member) -> str:
    try:
        transcripts = list(_family(member))
    except WipdeckError:
        transcripts = []  # the summary matters more than its appendix
    edited = {
        os.path.relpath(os.path.join(member.directory, path), member.directory)
        for transcript in transcripts
        for entry in transcript.entries
        for path in entry.edited
    }
    base = member.base_commit
    lines = ["## Facts", ""]
    lines += [f"- Task: {member.task}"] if member.task else []
    lines += [f"- Session: {member.harness} {member.session_id}"] if member.session_id else []
    lines += _listing("Files changed", sorted(edited)) if transcripts else []
    lines += _listing("Commits", commits_since(Path(member.directory), base)) if base else []
    lines += _cost(transcripts)
    return "\n".join(lines) + "\n"


def _family(member: Member) -> Iterator[Transcript]:
    store = store_of(member)
    ids = [member.session_id] if member.session_id else []
    for session_id in ids:
        if store and (transcript := store.transcript(session_id)):
            ids += [child for child in store.children(session_id) if child not in ids]
            yield transcript


def _listing(label: str, items: list[str]) -> list[str]:
    if not items:
        return [f"- {label}: none"]
    more = [f"and {len(items) - MAX_LISTED} more"] if len(items) > MAX_LISTED else []
    return [f"- {label}:", *(f"  - {one_line(item)}" for item in items[:MAX_LISTED] + more)]


def _cost(transcripts: list[Transcript]) -> list[str]:
    sessions = [each.session for each in transcripts]
    costs = [session.cost for session in sessions if session.cost is not None]
    if not costs:
        return []
    estimate = " (estimate)" if any(session.cost_is_estimate for session in sessions) else ""
    return [f"- Cost: ${sum(costs):.2f}{estimate}"]
