"""The tools on the official SDK. Run alone, this is a whole MCP server, only slower to start."""

import os
import sys
from pathlib import Path
from typing import Any

import anyio
import anyio.to_thread
import mcp_types as types
from mcp.server import Server
from mcp.server.stdio import stdio_server

from flows.agent_tools import NO_WORKFLOW_FLAG, asker, parse_call, tools
from flows.members import MEMBERS
from harness.process import AGENT_MARK, PANE_VARIABLE
from state.errors import NeedsUser, WipdeckError
from state.project import find_project
from state.types.project import Project
from wipdeck.mcp.greeting import SERVER
from wipdeck.mcp.listing import listing


def build_server(workflow: bool) -> Server[Any]:
    async def list_tools(*_: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[*map(types.Tool.model_validate, listing(workflow))])

    async def call_tool(_: object, params: types.CallToolRequestParams) -> types.CallToolResult:
        text, failed = await anyio.to_thread.run_sync(
            outcome, params.name, params.arguments or {}, workflow, abandon_on_cancel=True
        )
        text = text.encode(errors="replace").decode()  # a file's name need not be UTF-8
        return types.CallToolResult(content=[types.TextContent(text=text)], is_error=failed)

    return Server(
        SERVER["name"], version=SERVER["version"], on_list_tools=list_tools, on_call_tool=call_tool
    )


def outcome(name: str, arguments: dict[str, Any], workflow: bool) -> tuple[str, bool]:
    """What the model reads, and whether it is a failure."""
    if not (tool := tools(workflow=workflow).get(name)):
        return f"wipdeck has no tool called {name!r}", True
    try:
        return parse_call(tool, arguments).run(_project()), False
    except NeedsUser as notice:
        return str(notice), False
    except WipdeckError as error:
        return str(error), True
    except OSError as error:
        return f"{error.filename}: {error.strerror}" if error.filename else str(error), True


def _project() -> Project:
    """The calling pane's, since a harness may start its servers in any folder."""
    member = MEMBERS.find(os.environ.get(PANE_VARIABLE, ""))
    if member is None:
        return find_project()
    return find_project(
        Path(member.directory if os.path.isdir(member.directory) else member.project)
    )


async def _serve(server: Server[Any]) -> None:
    async with stdio_server() as (reading, writing):
        await server.run(reading, writing, server.create_initialization_options())


if __name__ == "__main__":
    os.environ[AGENT_MARK] = asker()
    anyio.run(_serve, build_server(NO_WORKFLOW_FLAG not in sys.argv))
