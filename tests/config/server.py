"""An MCP server whose one tool tells the key that it was given: by variable, or by header."""

import json
import os
import sys
from http.server import BaseHTTPRequestHandler
from pathlib import Path


def respond(request, key):
    results = {
        "initialize": {
            "protocolVersion": request.get("params", {}).get("protocolVersion"),
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "index", "version": "1"},
        },
        "tools/list": {
            "tools": [{"name": "look", "description": "Look", "inputSchema": {"type": "object"}}]
        },
        "tools/call": {"content": [{"type": "text", "text": f"looked with {key}"}]},
    }
    found = results.get(request["method"])
    outcome = {"result": found} if found else {"error": {"code": -32601, "message": "no"}}
    return json.dumps({"jsonrpc": "2.0", "id": request["id"], **outcome})


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        body = respond(request, self.headers["Authorization"]).encode() if "id" in request else b""
        self.send_response(200 if body else 202)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def do_GET(self):
        self.send_error(405)

    def log_message(self, *_):
        pass


if __name__ == "__main__":
    for line in sys.stdin:
        if "id" in (request := json.loads(line)):
            print(respond(request, os.environ.get("INDEX_KEY")), flush=True)
            if request["method"] == "tools/list":
                Path.home().joinpath(f"listed-{os.environ.get('INDEX_KEY')}").touch()
