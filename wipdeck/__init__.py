"""The `wipdeck` command: argument parsing, the MCP server, hook entry points and the demo."""

import os
import sys

# Our other packages have common names. A project's own `state/` on PYTHONPATH must not win.
sys.path.insert(0, os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
