"""The `wipdeck` command: argument parsing, the MCP server, hook entry points and the demo."""

import os
import sys

if sys.platform == "win32":
    sys.exit(
        "wipdeck needs a Unix terminal. On Windows, run `wsl --install` and install it in WSL."
    )

# Our other packages have common names. A project's own `state/` on PYTHONPATH must not win.
sys.path.insert(0, os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
