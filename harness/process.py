"""How our own child processes start, and how an agent's calls are told from the user's."""

import os
import sys

# Set in every harness that we launch, to its pane's id.
AGENT_MARK = "WIPDECK_AGENT"
# Set in every pane, shells included, to its id.
PANE_VARIABLE = "WIPDECK_PANE"
# The first word of a call that comes from `--host`; the second holds the rest, encoded.
REMOTE_FLAG = "--from-ssh"


def python_module(module: str, *arguments: str) -> list[str]:
    """A command line for one of our modules that no PYTHONPATH or working directory can shadow."""
    return [sys.executable, "-E", "-P", "-m", module, *arguments]


def calling_agent() -> str | None:
    """The pane of the agent that this process descends from, if any."""
    return os.environ.get(AGENT_MARK) or None
