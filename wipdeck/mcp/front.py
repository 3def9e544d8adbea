"""The process that a harness holds for as long as it runs.

The SDK takes most of a second and 70 MB to import, and a harness waits for its servers. So this
answers the greeting alone, and passes all else to the SDK's server, which runs only while in use.
"""

import json
import sys
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from wipdeck.mcp.greeting import greeting
from wipdeck.mcp.wire import INVALID_REQUEST, Json, decode, encode, refusal, request_id, to_client

if TYPE_CHECKING:
    from wipdeck.mcp.relay import Relay


def serve(*, workflow: bool, saved: str = "") -> None:
    """Speak MCP on standard input and output, until the input ends.

    `saved` names a file that keeps the list of tools from one launch to the next.
    """
    listing = partial(_listing, workflow, saved)
    handshake: Json | None = None
    relay: Relay | None = None
    with suppress(KeyboardInterrupt, BrokenPipeError):
        for line in filter(bytes.strip, sys.stdin.buffer):
            message = decode(line)
            method, params = message.get("method"), message.get("params", {})
            is_request = request_id(message) is not None and isinstance(params, dict)
            result = greeting(method, params, listing, bool(handshake)) if is_request else None
            if result is not None:
                to_client(encode(id=message["id"], result=result))
            elif is_request and (why := refusal(line, message)):
                to_client(encode(id=message["id"], error={"code": INVALID_REQUEST, "message": why}))
            elif relay or not method or "id" in message:
                relay = relay or _relay(workflow)
                relay.forward(line, message, handshake)
            if method == "initialize" and is_request:
                handshake = params
        if relay:
            relay.finish()


def _listing(workflow: bool, saved: str) -> object:
    with suppress(OSError, ValueError), open(saved, "rb") as file:
        return json.load(file)

    from pathlib import Path

    from state.files import write_atomic
    from wipdeck.mcp.listing import listing

    listed = listing(workflow)
    if saved:
        with suppress(OSError):
            write_atomic(Path(saved), json.dumps(listed))
    return listed


def _relay(workflow: bool) -> "Relay":
    from wipdeck.mcp.relay import Relay

    return Relay(workflow)
