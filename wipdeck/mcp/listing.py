"""The tools as MCP describes them."""

import msgspec

from flows.agent_tools import Tool, tools
from wipdeck.mcp.wire import Json


def listing(workflow: bool) -> list[Json]:
    return [_described(tool) for tool in tools(workflow=workflow).values()]


def _described(tool: type[Tool]) -> Json:
    schema = msgspec.json.schema(tool)
    own = schema["$defs"].pop(tool.__name__)
    del own["title"]
    return {
        "name": tool.tool_name,
        "description": " ".join(own.pop("description").split()),
        "inputSchema": own | ({"$defs": schema["$defs"]} if schema["$defs"] else {}),
        "annotations": {
            "readOnlyHint": tool.read_only,
            "destructiveHint": False,
            "openWorldHint": False,
        },
    }
