"""Tools for what was said and decided before. They see the caller's own project only."""

from typing import Annotated

from flows.agent_tools import Tool, about, asker
from flows.agent_tools.paging import Page, page_of
from state.errors import WipdeckError
from state.types.project import Project


class Recall(Tool):
    """Find cited passages on a question in earlier sessions, plans, tasks and notes."""

    tool_name = "recall"
    read_only = True

    question: str
    budget: Annotated[int, about("The most tokens to return", ge=100, le=10_000)] = 2000

    def run(self, project: Project) -> str:
        from flows.memory.recall import recall, recalled_text

        return recalled_text(recall(project, self.question, self.budget))


class SearchSessions(Tool):
    """List the project's sessions, on any harness, that contain some words or match a pattern."""

    tool_name = "search_sessions"
    read_only = True

    query: str
    regex: bool = False
    limit: Annotated[int, about("The most sessions to list", ge=1, le=100)] = 20

    def run(self, project: Project) -> str:
        from datetime import date

        from flows.search import find
        from state.types.search import Query

        query = Query(self.query, regex=self.regex, sources=("sessions",), limit=self.limit)
        found, hits = find(project, query), []
        for hit in found.hits:
            day = date.fromtimestamp(hit.updated_at)
            hits.append(f"{hit.id} ({hit.harness}, {day}) {hit.title}\n  {hit.snippet}")
        more = ["More sessions match; narrow the query."] if found.more else []
        return "\n".join([*(hits or ["No session matches."]), *more, *found.problems[:3]])


class ReadSession(Tool):
    """Read one of the project's sessions as Markdown, without tool traffic."""

    tool_name = "read_session"
    read_only = True

    id: Annotated[str, about("A session's id, or the name of a pane")]
    page: Page = 1

    def run(self, project: Project) -> str:
        from flows.sessions import own_transcript
        from state.stores.export import markdown

        return page_of(markdown(own_transcript(project, self.id)), self.page)


class ReloadSession(Tool):
    """Read this session's own whole transcript, with what a compaction took from your context."""

    tool_name = "reload_session"
    read_only = True

    page: Page = 1

    def run(self, project: Project) -> str:
        from flows.members import calling_member, transcript_of
        from flows.reload import transcript_text

        member = calling_member(project)
        if not (transcript := member and transcript_of(member)):
            raise WipdeckError("this session is not known; use search_sessions and read_session")
        return page_of(transcript_text(transcript), self.page)


class ProposeDecisions(Tool):
    """Propose decisions from finished work for the user's vault. They accept or drop them."""

    tool_name = "propose_decisions"

    title: str
    decisions: Annotated[str, about("Markdown: what was chosen, and why", max_length=20_000)]

    def run(self, project: Project) -> str:
        from flows.members import calling_member
        from flows.memory.learnings import propose_decisions

        member = calling_member(project)
        origin = member.name if member else asker()
        proposed = propose_decisions(project, self.title, self.decisions, origin)
        return f"{proposed.id} is {proposed.status}; the user answers it in the Progress view"
