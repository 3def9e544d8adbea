"""Orchestrators and their subtasks: new ones, and sessions that were started elsewhere."""

import os
from pathlib import Path

from msgspec.structs import replace

from flows.delivery import check_prompt, enqueue
from flows.members import MEMBERS, ORCHESTRATOR, default_orchestrator, find_member
from flows.panes import choosing_names, close_pane, free_name, new_member, open_pane, seat_of
from flows.restore import restart_pane
from flows.team.roles import role_named
from flows.team.seating import seated
from state.errors import Refused, WipdeckError
from state.git.facts import head_commit
from state.types.project import Project
from state.types.sessions import Session
from state.types.workspace import Kind, Member, Seat, SubtaskRequest
from state.wip.reading import read_task


def open_orchestrator(
    project: Project,
    harness: str | None = None,
    model: str | None = None,
    prompt: str | None = None,
    *,
    new: bool = False,
) -> Seat:
    """The project's orchestrator, started if there is none; with `new`, a further one."""
    if prompt is not None:
        check_prompt(prompt)
    with choosing_names(project):
        existing = None if new else default_orchestrator(project)
        if existing is None:
            member = new_member(project, free_name(project, ORCHESTRATOR), "orchestrator")
            member = seated(project, replace(member, role=ORCHESTRATOR), harness, model)
            return open_pane(project, member, prompt)
    wanted = seated(project, existing, harness or existing.harness, model)
    if wanted.harness != existing.harness or (model and wanted.model != existing.model):
        raise WipdeckError(
            f"{existing.name} is already open on another harness or model; close it or add --new"
        )
    seat = seat_of(existing)
    if seat.state == "exited":
        seat = restart_pane(project, existing)
    if prompt is not None:
        enqueue(seat.member, prompt)
    return seat


def new_subtask(project: Project, request: SubtaskRequest) -> Seat:
    """Start a child session with the request's prompt as its brief."""
    check_prompt(request.prompt)
    return _open_subtask(project, request, request.prompt)


def empty_subtask(project: Project, request: SubtaskRequest) -> Seat:
    """As `new_subtask`, for a caller that queues the first message itself."""
    return _open_subtask(project, request, None)


def _open_subtask(project: Project, request: SubtaskRequest, prompt: str | None) -> Seat:
    member = replace(
        new_member(project, request.name, "subtask"),
        role=request.role and role_named(project, request.role).name,
        parent=_parent(project, request.parent),
        task=request.task and read_task(project, request.task).id,
        brief=request.prompt,
        base_commit=head_commit(project.checkout),
    )
    member = seated(project, member, request.harness, request.model)
    if not request.worktree:
        return open_pane(project, member, prompt)
    from flows import worktrees

    worktree = worktrees.create_worktree(project, request.name)
    try:
        member = replace(member, directory=str(worktree.path), base_commit=worktree.base_commit)
        return open_pane(project, member, prompt)
    except WipdeckError:
        worktrees.remove_worktree(worktree)
        raise


def _parent(project: Project, name: str | None) -> str | None:
    parent = find_member(project, name, "orchestrator") if name else default_orchestrator(project)
    return parent.id if parent else None


def close_subtask(member: Member, *, remove_worktree: bool = False) -> str:
    """Says what came of it. If its worktree holds unsaved work, nothing is closed or removed."""
    if not remove_worktree:
        close_pane(member)
        return f"closed {member.name}"
    from flows import worktrees

    if (worktree := worktrees.worktree_of(member)) is None:
        raise WipdeckError(f"{member.name} has no worktree that wipdeck made; close it plainly")
    worktrees.check_removable(worktree)
    close_pane(member)
    return f"closed {member.name}; {worktrees.remove_worktree(worktree)}"


def pick_up(
    project: Project,
    session: Session,
    kind: Kind = "subtask",
    name: str | None = None,
    *,
    fork: bool = False,
    parent: str | None = None,
) -> Seat:
    """Carry a stored session on in a pane; with `fork`, in a copy that leaves it as it is."""
    earlier = [m for m in MEMBERS.all(project.key) if m.session_id == session.id]
    holder = next((m for m in earlier if not m.closed), None)
    if holder and not fork:
        seat = seat_of(holder)
        return restart_pane(project, holder) if seat.state == "exited" else seat
    if not os.path.isdir(session.directory):
        raise Refused(f"that session ran in {session.directory}, which is gone")
    stem = ORCHESTRATOR if kind == "orchestrator" else _short_name(session, holder)
    member = replace(
        new_member(project, name or free_name(project, stem), kind),
        harness=session.harness,
        role=ORCHESTRATOR if kind == "orchestrator" else None,
        directory=session.directory,
        session_id=session.id,
        has_talked=not fork,
        store_env=earlier[-1].store_env if earlier else {},
        task=earlier[-1].task if earlier else None,
        parent=_parent(project, parent) if kind == "subtask" else None,
        base_commit=head_commit(Path(session.directory)),
    )
    return open_pane(project, member, fork=fork)


def _short_name(session: Session, holder: Member | None) -> str:
    if holder:
        return holder.name
    words = ("".join(filter(str.isalnum, word)) for word in session.title.lower().split())
    return "-".join([word for word in words if word][:3])[:24] or session.harness
