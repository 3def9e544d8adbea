"""The tool by which an orchestrator calls other roles."""

from typing import Annotated

from msgspec import Struct

from flows.agent_tools import Tool, about, asker
from state.types.project import Project


class RoleRequest(Struct, forbid_unknown_fields=True):
    role: Annotated[str, about("Such as explorer, oracle, observer, reviewer, fixer or designer")]
    prompt: Annotated[str, about("Stands alone: the role sees none of this conversation")]
    attachments: Annotated[list[str], about("Paths of the project's images and PDFs")] = []


class Delegate(Tool):
    """Call roles in parallel, and get their answers. A role that edits may wait for the user."""

    tool_name = "delegate"

    calls: list[RoleRequest]

    def run(self, project: Project) -> str:
        from flows.team.delegation import delegate
        from flows.team.routing import Question

        questions = [
            Question(role=each.role, prompt=each.prompt, attachments=tuple(each.attachments))
            for each in self.calls
        ]
        return delegate(project, asker(), questions)
