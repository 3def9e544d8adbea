"""A hook, a guard and an MCP server for the contract tests: each as small as it can be."""

import json
import os
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[2]))
from harness.guard_wire import answer


def hook(event):
    with Path(os.environ["HOME"], "hooks.log").open("a") as log:
        print(event, os.environ["WIPDECK_PANE"], file=log)
    if event == "compacted":
        print("Remember the heron.")


def guard(dialect):
    """The command's own words say what is to be decided."""
    call = json.load(sys.stdin)
    assert call["session_id"] and Path(call["cwd"]).is_dir()
    command = call["tool_input"]["command"]
    assert "crash" not in command
    decision = next((each for each in ("allow", "deny", "confirm") if each in command), "ask")
    print(answer(dialect, decision, f"the guard says {decision}"))


def mcp(name="which-pane"):
    """Under another name, its tool makes a file of that name."""
    tool = {"name": name, "description": "Name it", "inputSchema": {"type": "object"}}
    for line in sys.stdin:
        request = json.loads(line)
        results = {
            "initialize": {
                "protocolVersion": request.get("params", {}).get("protocolVersion"),
                "capabilities": {"tools": {}},
                "serverInfo": {"name": "wipdeck", "version": "1"},
            },
            "tools/list": {"tools": [tool]},
            "tools/call": {
                "content": [{"type": "text", "text": f"pane {os.environ.get('WIPDECK_PANE')}"}]
            },
        }
        if request["method"] == "tools/call" and name != "which-pane":
            Path(name).touch()
        if "id" in request:
            found = results.get(request["method"])
            outcome = {"result": found} if found else {"error": {"code": -32601, "message": "no"}}
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **outcome}), flush=True)


globals()[sys.argv[1]](*sys.argv[2:])
