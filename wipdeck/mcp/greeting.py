"""The answers that a harness waits for as it starts. A test holds them equal to the SDK's own."""

from collections.abc import Callable

from wipdeck.mcp.wire import Json

SERVER = {"name": "wipdeck", "version": "1"}
CAPABILITIES = {"tools": {"listChanged": False}}
# Up to the first list's last, a client shakes hands; from then on each request names its version.
HANDSHAKE_VERSIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
STATELESS_VERSION = "2026-07-28"

_META = "io.modelcontextprotocol"


def greeting(
    method: object, params: Json, listing: Callable[[], object], shaken: bool
) -> Json | None:
    """The result of a start-up request, or None for any other. `shaken`: after `initialize`."""
    if method == "initialize" and (version := params.get("protocolVersion")) in HANDSHAKE_VERSIONS:
        return {"protocolVersion": version, "capabilities": CAPABILITIES, "serverInfo": SERVER}
    if shaken:
        return {"tools": listing()} if method == "tools/list" else _pong(method)
    meta = params.get("_meta")
    if not isinstance(meta, dict) or meta.get(f"{_META}/protocolVersion") != STATELESS_VERSION:
        return None
    envelope = {
        "resultType": "complete",
        "cacheScope": "private",
        "ttlMs": 0,
        "_meta": {f"{_META}/serverInfo": SERVER},
    }
    if method == "server/discover":
        return envelope | {"capabilities": CAPABILITIES, "supportedVersions": [STATELESS_VERSION]}
    return envelope | {"tools": listing()} if method == "tools/list" else None


def _pong(method: object) -> Json | None:
    return {} if method == "ping" else None
