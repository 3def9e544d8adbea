"""A scripted model on the loopback interface, which every real harness accepts.

    model.on("fix the total", Edit("cart.py", "total = 0", "total = 1"), Say("Fixed."))

A turn follows the newest script whose trigger is in its prompt, and ends with "Done." unless the
script says something last.
"""

from tests.support.model_server.server import DEFAULT_REPLY, ModelServer
from tests.support.model_server.steps import (
    Ask,
    Call,
    Edit,
    Fail,
    Hold,
    Mcp,
    Say,
    Shell,
    Spawn,
    Write,
)

__all__ = [
    "DEFAULT_REPLY",
    "Ask",
    "Call",
    "Edit",
    "Fail",
    "Hold",
    "Mcp",
    "ModelServer",
    "Say",
    "Shell",
    "Spawn",
    "Write",
]
