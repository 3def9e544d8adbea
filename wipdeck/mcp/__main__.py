import sys

from flows.agent_tools import NO_WORKFLOW_FLAG
from wipdeck.mcp.front import serve

serve(workflow=NO_WORKFLOW_FLAG not in sys.argv)
