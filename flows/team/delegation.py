"""An agent's calls to roles: at once where that is safe or allowed, else as proposals."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from msgspec.structs import replace

from flows.members import MEMBERS, transcript_of
from flows.proposals import propose_command
from flows.team.models import Team
from flows.team.roles import role_named
from flows.team.routing import Answer, Question, ask
from state.errors import WipdeckError
from state.types.project import Project
from state.types.workspace import Member

MAX_AT_ONCE = 8


def delegate(project: Project, agent: str, questions: Sequence[Question]) -> str:
    """Every answer, or why there is none, under its role's name."""
    if not 0 < len(questions) <= MAX_AT_ONCE:
        raise WipdeckError(f"delegate takes 1 to {MAX_AT_ONCE} calls at once")

    def outcome(question: Question) -> str:
        try:
            answer = ask_for_agent(project, agent, question)
        except WipdeckError as error:
            return f"## {question.role}: no answer\n\n{error}"
        return report(question.role, answer)

    with ThreadPoolExecutor(len(questions)) as pool:
        return "\n\n".join(pool.map(outcome, questions))


def ask_for_agent(project: Project, agent: str, question: Question) -> Answer:
    """Editing needs the user's key unless `auto_delegate` says so; outside files always do.

    An agent that may not edit has no other role do it unasked.
    """
    role, member = role_named(project, question.role), MEMBERS.find(agent)
    edits = not member or not member.role or role_named(project, member.role).access == "edit"
    allowed = [name.casefold() for name in Team(project).settings.auto_delegate if edits]
    here = Path(member.directory if member else project.checkout).resolve()
    files = [(here / path).resolve() for path in question.attachments]
    question = replace(question, attachments=tuple(map(str, files)))
    reaches_out = not all(file.is_relative_to(here) for file in files)
    if reaches_out or (role.access == "edit" and role.name not in allowed):
        words = ["ask", role.name, "-", *(f"--attach={path}" for path in question.attachments)]
        words += ["--reply-to", member.id] if member else []
        propose_command(project, agent, words, question.prompt)
    return ask(project, on_behalf_of(project, member, question) if member else question)


def on_behalf_of(project: Project, member: Member, question: Question) -> Question:
    """In the member's checkout, shown under it, and with its model as the author."""
    family = question.author_family or author_family(project, member)
    return replace(question, directory=member.directory, asked_by=member.id, author_family=family)


def author_family(project: Project, member: Member) -> str | None:
    if member.harness is None:
        return None
    transcript = None if member.model else transcript_of(member)
    model = member.model or (transcript and transcript.session.model) or None
    return Team(project).running(member.harness, model).family


def report(role: str, answer: Answer) -> str:
    notes = [f"Note: {note}" for note in answer.notes]
    return "\n\n".join([f"## {role} ({answer.model.name})", answer.reply, *notes])
