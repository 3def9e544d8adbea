"""What can be done with a hit: carry its session on, or hand the excerpt to an agent."""

from flows.delivery import check_prompt, enqueue
from flows.members import default_orchestrator
from flows.prompts import render_prompt
from flows.sessions import locate, read_transcript
from flows.subtasks import pick_up
from state.types.markdown import block_quote
from state.types.project import Project
from state.types.sessions import Session
from state.types.text import one_line, printable
from state.types.workspace import Kind, Member, Message, Seat


def root_session(project: Project, session_id: str) -> Session:
    """The session, or for a subagent, which cannot be driven, the one that it worked for."""
    store, session_id = locate(project, session_id)
    session, seen = read_transcript(store, session_id).session, {session_id}
    while session.parent_id and session.parent_id not in seen:
        seen.add(session.parent_id)
        session = read_transcript(store, session.parent_id).session
    return session


def resume_session(project: Project, session_id: str) -> Seat:
    """As the orchestrator if there is none, else as a subtask. One that is open is left so."""
    kind: Kind = "subtask" if default_orchestrator(project) else "orchestrator"
    return pick_up(project, root_session(project, session_id), kind)


def send_excerpt(project: Project, member: Member, origin: str, text: str) -> Message:
    check_prompt(text)
    quotation = block_quote(printable(text))
    message = render_prompt(project, "excerpt", origin=one_line(origin), quotation=quotation)
    return enqueue(member, message)
