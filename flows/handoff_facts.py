"""The part of a handoff that code writes, because a model could get it wrong."""

import os
from collections.abc import Iterator
from contextlib import suppress

from flows.changes.scopes import changed_files
from flows.members import transcript_of
from flows.sessions import family_of
from flows.worktrees.records import worktree_of
from state.errors import WipdeckError
from state.git.facts import commits_since, list_commits
from state.types.sessions import Totals
from state.types.text import capped, money, one_line
from state.types.workspace import Member

MAX_LISTED = 200


def facts_section(member: Member) -> str:
    lines = ["## Facts", ""]
    lines += [f"- Task: {member.task}"] if member.task else []
    lines += [f"- Session: {member.harness} {member.session_id}"] if member.session_id else []
    for fact in (_branch, _files, _commits, _cost):
        with suppress(WipdeckError):  # the summary matters more than its appendix
            lines += fact(member)
    return "\n".join(lines) + "\n"


def _branch(member: Member) -> Iterator[str]:
    """Or the orchestrator would look for the work in its own checkout."""
    if worktree := worktree_of(member):
        left = list_commits(worktree.main, worktree.reference, f"^{worktree.base}")
        yield f"- Worktree: {one_line(worktree.path)}"
        yield f"- Branch: {worktree.branch} (commits not yet in {worktree.base}: {len(left)})"


def _files(member: Member) -> Iterator[str]:
    """From the turns' snapshots; where there are none, from the sessions' edit records."""
    if (changed := changed_files(member)) is not None:
        yield from _listing("Files changed", changed)
    elif family := family_of(member):
        transcripts = (transcript_of(member, node.session.id) for _, node in family.walk())
        edited = {
            os.path.relpath(os.path.join(member.directory, path), member.directory)
            for transcript in filter(None, transcripts)
            for entry in transcript.entries
            for path in entry.edited
        }
        yield from _listing("Files changed", sorted(edited))


def _commits(member: Member) -> Iterator[str]:
    if member.base_commit:
        yield from _listing("Commits", commits_since(member.directory, member.base_commit))


def _cost(member: Member) -> Iterator[str]:
    families = (family_of(member, session) for session in member.sessions)
    totals = sum((family.totals for family in families if family), Totals())
    if totals.cost is not None:
        yield f"- Cost: {money(totals.cost)}{' (estimate)' * totals.cost_is_estimate}"


def _listing(label: str, items: list[str]) -> list[str]:
    if not items:
        return [f"- {label}: none"]
    return [f"- {label}:", *(f"  - {one_line(item)}" for item in capped(items, MAX_LISTED))]
