"""What an agent asks for but only the user may do. It waits here for a key."""

import os
import shlex
import time
from typing import NoReturn

from msgspec.structs import replace

from flows.hosting import announce, announcing
from flows.members import MEMBERS
from harness.process import python_module
from state.errors import NeedsUser, Refused, WipdeckError
from state.records import Table, transaction
from state.types.project import Project
from state.types.workspace import Proposal, SubtaskRequest

PROPOSALS = Table("proposal", Proposal)

MAX_PROPOSALS = 50


def propose_subtask(project: Project, agent: str, request: SubtaskRequest) -> Proposal:
    asker = MEMBERS.get(project.key, agent)
    if asker and request.parent is None:
        request = replace(request, parent=asker.id if asker.kind == "orchestrator" else None)
    return _file(replace(_blank(project, agent, f"start subtask {request.name}"), subtask=request))


def propose_command(project: Project, agent: str, words: list[str], stdin: str = "") -> NoReturn:
    """Keep `wipdeck WORDS` for the user, and tell the caller so."""
    raise NeedsUser(waiting_notice(command_proposal(project, agent, words, stdin)))


def command_proposal(project: Project, agent: str, words: list[str], stdin: str = "") -> Proposal:
    blank = _blank(project, agent, f"wipdeck {shlex.join(words)}")
    return _file(replace(blank, arguments=tuple(words), directory=os.getcwd(), stdin=stdin))


def waiting_notice(proposal: Proposal) -> str:
    return f"only the user can do that: proposal {proposal.id} now waits for them; do not retry"


def _blank(project: Project, agent: str, summary: str) -> Proposal:
    # Shown where the agent's pane is, even if the agent has changed to another project's folder.
    asker = MEMBERS.find(agent)
    home = asker.project if asker else project.key
    return Proposal(id="", project=home, asked_by=agent, summary=summary, created_at=0)


def _file(proposal: Proposal) -> Proposal:
    with announcing(proposal.project), transaction():
        waiting = PROPOSALS.all(proposal.project)
        for each in waiting:
            if replace(each, id="", created_at=0) == proposal:
                return each
        if len(waiting) >= MAX_PROPOSALS:
            raise Refused(f"{MAX_PROPOSALS} proposals already wait for the user")
        proposal = replace(proposal, id=os.urandom(3).hex(), created_at=time.time())
        return PROPOSALS.put(proposal.project, proposal.id, proposal)


def find_proposal(project: Project, proposal_id: str) -> Proposal:
    if proposal := PROPOSALS.get(project.key, proposal_id):
        return proposal
    raise WipdeckError(f"no proposal has the id {proposal_id!r}; see `wipdeck proposal list`")


def accept(project: Project, proposal: Proposal) -> str:
    """Do it, as the user may have edited it, and say what came of it. One that is bad stays."""
    with transaction():  # taken first, so that two windows cannot both run it
        find_proposal(project, proposal.id)
        PROPOSALS.delete(proposal.project, proposal.id)
    try:
        return _carry_out(project, proposal)
    except (WipdeckError, OSError):
        PROPOSALS.put(proposal.project, proposal.id, proposal)
        raise
    finally:
        announce(proposal.project)


def _carry_out(project: Project, proposal: Proposal) -> str:
    import subprocess

    from flows.subtasks import new_subtask

    if proposal.subtask:
        return f"started {new_subtask(project, proposal.subtask).member.name}"
    done = subprocess.run(
        python_module("wipdeck", *proposal.arguments),
        cwd=proposal.directory if os.path.isdir(proposal.directory) else project.root,
        input=proposal.stdin,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    said = (done.stderr or done.stdout).strip().removeprefix("wipdeck: ")
    if done.returncode == WipdeckError.exit_code:
        raise WipdeckError(said)
    return said or "done"


def decline(proposal: Proposal) -> None:
    with announcing(proposal.project):
        PROPOSALS.delete(proposal.project, proposal.id)
