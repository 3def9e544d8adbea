"""A slash command for each flow."""

from flows.runs import MODULES
from flows.slash import Slash
from harness.process import calling_agent
from state.types.project import Project
from state.types.tasks import STEPS
from state.types.workspace import Member


def _command(flow: str) -> Slash:
    def typed(project: Project, arguments: str) -> str:
        """It reaches us through the model, so it is only a proposal."""
        from flows.runs.hosted import propose_flow

        return propose_flow(project, calling_agent() or "mcp", flow, arguments)

    def chosen(project: Project, _: Member, arguments: str) -> None:
        from flows.runs.hosted import start_in_pane
        from flows.runs.requests import typed_values

        start_in_pane(project, flow, typed_values(flow, arguments))

    name = f"run-{flow}" if flow in STEPS else flow
    return Slash(name, f"Start the {flow} flow", typed, chosen, "its subject, or FIELD=VALUE …")


COMMANDS = [_command(flow) for flow in MODULES]
