"""As `flows.agent_tools.mcp_command` calls it."""

import sys

from wipdeck.mcp.front import serve

saved, *no_workflow = sys.argv[1:]
serve(workflow=not no_workflow, saved=saved)
