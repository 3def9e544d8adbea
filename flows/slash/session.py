"""The slash commands that keep a session's thread: context, progress, handoffs and reloading."""

from flows.members import calling_member
from flows.prompts import render_prompt
from flows.slash import Chosen, Slash
from state.errors import WipdeckError
from state.types.project import Project
from state.types.workspace import Member

TOPIC = "a topic, or nothing"


def _context(project: Project, _: str) -> str:
    from state.plans.context import NO_CONTEXT, project_context

    return render_prompt(project, "context", context=project_context(project) or NO_CONTEXT)


def _progress(project: Project, member: Member, topic: str) -> None:
    from flows.progress import log_progress

    log_progress(project, member, topic)


def _complete(project: Project, member: Member, topic: str) -> None:
    from flows.handoff import complete

    if member.kind == "orchestrator":
        raise WipdeckError(f"{member.name} is an orchestrator; only a subtask has a handoff")
    complete(project, member, topic)


def _resume(project: Project, member: Member, _: str) -> None:
    from flows.handoff import resume

    if member.kind == "subtask":
        raise WipdeckError(f"{member.name} is a subtask; handoffs go to an orchestrator")
    resume(project, member)


def _reload(project: Project, member: Member, _: str) -> None:
    from flows.reload import reload_session

    reload_session(member)


def _queued(name: str, description: str, chosen: Chosen, tool: str, hint: str = "") -> Slash:
    """A command that ends in a message to its own pane. Outside a pane, `tool` does its job."""

    def typed(project: Project, arguments: str) -> str:
        member = calling_member(project)
        if member is None or member.harness is None:
            text = render_prompt(project, "slash-unhosted", tool=tool, job=description)
            if hint and arguments:
                text += f"\n\n{render_prompt(project, 'topic', topic=arguments)}"
            return text
        chosen(project, member, arguments)
        return render_prompt(project, "slash-queued")

    return Slash(name, description, typed, chosen, hint)


COMMANDS = [
    Slash("context", "Load the project's focus, quirks and recent progress", _context),
    _queued("progress", "Log this session's progress", _progress, "progress_append", TOPIC),
    _queued("subtask-complete", "Write this subtask's handoff", _complete, "handoff_create", TOPIC),
    _queued("subtask-resume", "Take in the pending handoffs", _resume, "handoff_consume"),
    _queued("session-reload", "Read this session's whole transcript", _reload, "reload_session"),
]
