"""The tools that `wipdeck mcp` offers.

To add some, write a module here with subclasses of `Tool` and name it in `MODULES`. Every launch
imports those modules, so they import their flows inside `run`.
"""

import zlib
from importlib import import_module
from pathlib import Path
from typing import Any, ClassVar

import msgspec

from harness.process import calling_agent, python_module
from state.errors import WipdeckError
from state.paths import cache_dir
from state.types.project import Project
from state.types.text import misfit

MODULES = ("workflow", "plans", "memory", "workspace", "team", "runs")
NO_WORKFLOW_FLAG = "--no-workflow"


class Tool(msgspec.Struct, kw_only=True, rename="camel", forbid_unknown_fields=True):
    """A call. The fields are its arguments, and the subclass's docstring is its description."""

    tool_name: ClassVar[str]
    read_only: ClassVar[bool] = False
    in_workflow_plugin: ClassVar[bool] = False

    def run(self, project: Project) -> str:
        """Blocks, on a thread of its own. A WipdeckError is the model's to read."""
        raise NotImplementedError


def about(text: str, **limits: Any) -> msgspec.Meta:
    """For `Annotated`: what an argument means."""
    return msgspec.Meta(description=text, **limits)


def asker() -> str:
    """Who a proposal is from. Whoever speaks MCP is an agent, in one of our panes or not."""
    return calling_agent() or "mcp"


def tools(*, workflow: bool = True) -> dict[str, type[Tool]]:
    """By name. Without `workflow`, those that opencode-workflow has are left out."""
    declared = (
        each for name in MODULES for each in vars(import_module(f"{__name__}.{name}")).values()
    )
    return {
        each.tool_name: each
        for each in declared
        if isinstance(each, type) and issubclass(each, Tool) and hasattr(each, "tool_name")
        if workflow or not each.in_workflow_plugin
    }


def mcp_command(*, workflow: bool = True) -> tuple[str, ...]:
    """`wipdeck mcp`, quicker to start: it keeps its list of tools until a file here changes."""
    sources = sorted(Path(__file__).parent.glob("*.py"))
    stamp = repr([workflow, *((each, each.stat().st_mtime_ns) for each in sources)])
    saved = cache_dir("mcp") / f"{zlib.crc32(stamp.encode()):08x}.json"
    return (*python_module("wipdeck.mcp", str(saved)), *([] if workflow else [NO_WORKFLOW_FLAG]))


def parse_call(tool: type[Tool], arguments: dict[str, Any]) -> Tool:
    """Models send null for what they leave out, and numbers as text."""
    given = {name: value for name, value in arguments.items() if value is not None}
    try:
        return msgspec.convert(given, tool, strict=False)
    except msgspec.ValidationError as error:
        raise WipdeckError(f"{tool.tool_name}: {misfit(error)}") from None
