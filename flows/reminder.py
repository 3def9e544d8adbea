"""What a session is told of its brief and its task, at launch and after each compaction."""

from contextlib import suppress

from flows.members import project_of
from flows.prompts import render_prompt
from state.errors import WipdeckError
from state.types.markdown import paragraphs
from state.types.project import Project
from state.types.workspace import Member


def reminder(member: Member) -> str:
    project = project_of(member)
    brief = render_prompt(project, "reminder", brief=member.brief) if member.brief else ""
    return paragraphs(brief, own_task(project, member))


def own_task(project: Project, member: Member) -> str:
    if member.task:
        from flows.tasks.briefing import task_context

        with suppress(WipdeckError):  # a task that is gone or broken must not keep its pane down
            return task_context(project, member.task, files=False)
    return ""
