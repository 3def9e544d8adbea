"""Tools for the plans folder: context, progress, handoffs and documents."""

from typing import Annotated

from flows.agent_tools import Tool, about
from flows.agent_tools.paging import Page, page_of
from state.types.project import Project

DocumentType = Annotated[str, about("feature, arch, research or issue")]
Title = Annotated[str, about("A title of a few words")]
Markdown = Annotated[str, about("Markdown")]
Count = Annotated[int, about("How many", ge=1, le=100)]


class Context(Tool):
    """Give the project's focus, quirks, notes and recent progress."""

    tool_name = "context"
    read_only = True

    def run(self, project: Project) -> str:
        from state.plans.context import NO_CONTEXT, project_context

        return project_context(project) or NO_CONTEXT


class ProgressAppend(Tool):
    """Add an entry to today's progress log, when the user asks for one. Don't read the log."""

    tool_name = "progress_append"

    slug: Title
    content: Markdown
    next_steps: Annotated[tuple[str, ...], about("All of them; leave out to keep the last")] = ()
    completed: tuple[str, ...] = ()

    def run(self, project: Project) -> str:
        from state.plans.progress import append_entry
        from state.types.plans import ProgressEntry

        entry = ProgressEntry(self.slug, self.content, self.next_steps, self.completed)
        return f"Logged in {append_entry(project, entry)}"


class ProgressList(Tool):
    """List the newest progress logs, with the titles of their entries."""

    tool_name = "progress_list"
    read_only = True

    count: Count = 3

    def run(self, project: Project) -> str:
        from state.plans.progress import logs_text, recent_logs

        return logs_text(recent_logs(project, self.count))


class HandoffCreate(Tool):
    """Leave a handoff for the orchestrator, when the user asks for one."""

    tool_name = "handoff_create"

    slug: Title
    content: Annotated[str, about("Markdown", min_length=1)]

    def run(self, project: Project) -> str:
        from flows.plans import leave_handoff

        return f"Written to {leave_handoff(project, self.slug, self.content)}"


class HandoffList(Tool):
    """List the pending handoffs."""

    tool_name = "handoff_list"
    read_only = True

    def run(self, project: Project) -> str:
        from state.plans.handoffs import pending_handoffs

        lines = (f"{h.path}  {h.problem or h.title}" for h in pending_handoffs(project))
        return "\n".join(lines) or "No handoffs."


class HandoffConsume(Tool):
    """Take in your pending handoffs and file them as completed, when the user asks for that."""

    tool_name = "handoff_consume"

    def run(self, project: Project) -> str:
        from flows.members import calling_member
        from flows.plans import consume_handoffs, handoffs_text
        from flows.slash import run_typed

        # In a pane they go by Resume, which files none until it is seen to have arrived.
        if (member := calling_member(project)) and member.harness:
            return run_typed(project, "subtask-resume")
        return handoffs_text(project, consume_handoffs(project))


class DocCreate(Tool):
    """Save a dated document, such as a plan or research, in the plans folder, outside the repo."""

    tool_name = "doc_create"

    type: DocumentType
    slug: Title
    content: Markdown = ""

    def run(self, project: Project) -> str:
        from state.plans.documents import create_document

        return f"Written to {create_document(project, self.type, self.slug, self.content)}"


class DocList(Tool):
    """List the newest documents of a type in the plans folder."""

    tool_name = "doc_list"
    read_only = True

    type: DocumentType
    count: Count = 10

    def run(self, project: Project) -> str:
        from state.plans.documents import list_documents

        paths = list_documents(project, self.type)[: self.count]
        return "\n".join(map(str, paths)) or "No documents."


class DocRead(Tool):
    """Read a document, log or handoff of the plans folder."""

    tool_name = "doc_read"
    read_only = True

    path: Annotated[str, about("As another tool gave it, or relative to the plans folder")]
    page: Page = 1

    def run(self, project: Project) -> str:
        from state.files import read_text
        from state.plans.location import inside, plans_dir

        return page_of(read_text(inside(plans_dir(project), self.path)), self.page)
