"""`wipdeck mcp`."""

from flows.agent_tools import NO_WORKFLOW_FLAG
from wipdeck.command import Call, Result, arg, command
from wipdeck.mcp.front import serve


@command(
    "mcp",
    arg(NO_WORKFLOW_FLAG, action="store_true", help="leave out the five workflow-* tools"),
    example=NO_WORKFLOW_FLAG,
    for_agents=True,
)
def mcp(call: Call) -> Result:
    """Serve wipdeck's tools over MCP, on standard input and output."""
    serve(workflow=not call.no_workflow)
    raise SystemExit  # nothing else may be printed there
