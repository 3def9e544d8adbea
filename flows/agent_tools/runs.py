"""The tool by which a conversation proposes a flow."""

from typing import Annotated

from flows.agent_tools import Tool, about, asker
from flows.runs import MODULES
from state.types.project import Project


class ProposeFlow(Tool):
    """Propose a flow that the user asked for, as in "tee up #12". It runs if they accept."""

    tool_name = "propose_flow"

    flow: Annotated[str, about(f"One of: {', '.join(MODULES)}")]
    arguments: Annotated[
        str,
        about("Its subject (a ticket, PR, idea or question), or FIELD=VALUE words; ? lists them"),
    ] = ""

    def run(self, project: Project) -> str:
        from flows.runs.hosted import propose_flow
        from flows.runs.requests import described

        if self.arguments.strip() == "?":
            return described(self.flow)
        return propose_flow(project, asker(), self.flow, self.arguments.strip())
