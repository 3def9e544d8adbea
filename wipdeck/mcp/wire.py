"""MCP's messages on a pipe: one JSON object to a line."""

import json
import re
import sys
from typing import Any

Json = dict[str, Any]

MAX_MESSAGE_BYTES = 16 << 20
MAX_DEPTH = 64
INVALID_REQUEST = -32600


def decode(line: bytes) -> Json:
    """Empty for what is no JSON object: naming that fault is the SDK's job."""
    try:
        message = json.loads(line, parse_int=lambda digits: int(digits[:30]))
    except ValueError:
        return {}
    except RecursionError:
        return decode(_shallow(line))
    return message if isinstance(message, dict) else {}


def _shallow(line: bytes) -> bytes:
    """With all that lies well past the limit of nesting cut out, so that the id can be read."""
    kept, depth, start = [], 0, 0
    for token in re.finditer(rb'"(?:[^"\\]++|\\.)*+"?|([\[{])|([\]}])', line):
        depth += bool(token[1]) - bool(token[2])
        if token[1] and depth == 2 * MAX_DEPTH:
            kept.append(line[start : token.end()])
        elif token[2] and depth == 2 * MAX_DEPTH - 1:
            start = token.start()
    return b"".join([*kept, line[start:]]) if kept and not depth else b""


def refusal(line: bytes, message: Json) -> str:
    """What the SDK cannot read it leaves unanswered, and the agent would wait for good."""
    if len(line) > MAX_MESSAGE_BYTES:
        return f"the call is over the limit of {MAX_MESSAGE_BYTES >> 20} MB"
    level: list[Any] = [message]
    for _ in range(MAX_DEPTH):
        if any(_is_unreadable(each) for each in level):
            return "the call holds half of a surrogate pair, or a number of 30 digits"
        nested = (each for each in level if isinstance(each, dict | list))
        level = [x for e in nested for x in ([*e, *e.values()] if isinstance(e, dict) else e)]
    return f"the call is nested more than {MAX_DEPTH} deep" if level else ""


def _is_unreadable(value: object) -> bool:
    if isinstance(value, str):
        return value.encode(errors="ignore").decode() != value
    return isinstance(value, int) and len(str(value)) >= 30


def encode(**message: object) -> bytes:
    return json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n"


def request_id(message: Json, field: str = "id") -> int | str | None:
    found = message.get(field)
    return found if type(found) in (int, str) else None


def to_client(line: bytes) -> None:
    """Safe from any thread: a buffered file takes each write whole."""
    sys.stdout.buffer.write(line)
    sys.stdout.buffer.flush()
