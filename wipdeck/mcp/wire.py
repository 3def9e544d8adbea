"""MCP's messages on a pipe: one JSON object to a line."""

import json
import sys
from typing import Any

Json = dict[str, Any]


def decode(line: bytes) -> Json:
    """Empty for what is no JSON object: naming that fault is the SDK's job."""
    try:
        message = json.loads(line)
    except (ValueError, RecursionError):
        return {}
    return message if isinstance(message, dict) else {}


def encode(**message: object) -> bytes:
    return json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n"


def request_id(message: Json, field: str = "id") -> int | str | None:
    found = message.get(field)
    return found if type(found) in (int, str) else None


def to_client(line: bytes) -> None:
    """Safe from any thread: a buffered file takes each write whole."""
    sys.stdout.buffer.write(line)
    sys.stdout.buffer.flush()
