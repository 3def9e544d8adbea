"""Each real harness loads what was deployed, and what a role is given."""

import json
import sys
import threading
from http.server import ThreadingHTTPServer
from pathlib import Path

import pytest

from flows.delivery import enqueue
from flows.members import find_member
from state.project import find_project
from tests.config.server import Handler
from tests.config.support import SOURCE, put, source_of
from tests.support.harnesses import NAMES, install, model  # noqa: F401
from tests.support.model_server import Call, Mcp, Shell
from tests.support.waiting import wait_until

pytestmark = pytest.mark.real

COMMAND = json.dumps([sys.executable, "-I", str(Path(__file__).with_name("server.py"))])
# As one that npx has to start.
SLOW = json.dumps(["sh", "-c", 'sleep 1; exec "$@"', "sh", *json.loads(COMMAND)])
KEY = 'it\'s a "k3y" $HOME'


@pytest.fixture
def url():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/mcp"
        server.shutdown()


def read(name, path):
    return {
        "claude": Call("Read", {"file_path": path}),
        "opencode1": Call("read", {"filePath": path}),
        "opencode2": Call("read", {"path": path}),
        "codex": Shell(f"cat {path}"),
        "omp": Call("read", {"i": "Reading", "path": path}),
    }[name]


@pytest.mark.parametrize("name", NAMES)
def test_a_read_only_role_gets_its_tools_and_skill_and_no_others(sandbox, model, url, name):  # noqa: F811
    sandbox.commit({"a.txt": "a\n"})
    install(name, sandbox, model, asks=True)
    put(source_of(sandbox), SOURCE)
    sandbox.env["WEB_KEY"] = "w3b"
    sandbox.configure(f"""
        tools.index = {{command = {SLOW}, env.INDEX_KEY = {json.dumps(KEY)}, roles = ["scout"]}}
        tools.web = {{url = "{url}", headers.Authorization = "Bearer ${{WEB_KEY}}", roles = ["*"]}}
        tools.other = {{command = {COMMAND}, env.INDEX_KEY = "other", roles = ["fixer"]}}
        skills.knots.roles = ["scout"]
    """)
    skill = str(source_of(sandbox) / "skills/knots/SKILL.md")
    looks = [Mcp("look", {}, server) for server in ("index", "web", "other")]
    model.on("go and look", read(name, skill), *looks)

    sandbox.run("ask", "scout", "go and look")
    request = model.requests("go and look")[-1]
    assert f"- knots (`{skill}`): Ties a bowline in any rope" in request.text
    results = "\n".join(request.results).replace('\\"', '"')
    assert "Rabbit, hole" in results, results
    assert f"looked with {KEY}" in results and "looked with Bearer w3b" in results, results
    assert "looked with other" not in results


@pytest.mark.parametrize("name", NAMES)
def test_a_pane_has_what_was_deployed_once_and_its_roles_tool(sandbox, model, name):  # noqa: F811
    sandbox.commit({"a.txt": "a\n"})
    harness = install(name, sandbox, model, asks=True)
    harness.add_own_extras(sandbox)
    put(source_of(sandbox), SOURCE)
    sandbox.env["INDEX_KEY"] = "deployed"
    sandbox.configure(f"""
        tools.shared = {{command = {COMMAND}, env.INDEX_KEY = "${{INDEX_KEY}}"}}
        tools.index = {{command = {COMMAND}, env.INDEX_KEY = "s3cret-value", roles = ["fixer"]}}
    """)
    sandbox.run("config", "deploy", "--yes")
    model.on("Tidy up the loft now.", Mcp("look", {}, "index"))

    def until(condition):
        return wait_until(condition, 90, lambda: sandbox.run("pane", "read", "x").stdout)

    sandbox.run("subtask", "new", "x", "--role", "fixer", "--prompt", "say hello")
    request = until(lambda: [each for each in model.requests("say hello") if each.tools])[-1]
    everything = json.dumps(request.body)
    assert request.text.count("Mind the otter.") == 1
    assert "knots" in everything and "You have these skills" not in everything
    assert "Scouts: far ahead" in everything
    assert "The user's own instructions" in request.text
    for mark in ("own-hook-ran", "listed-deployed", "listed-s3cret-value"):
        until((sandbox.home / mark).exists)

    # Codex has no commands of the user's, and is given a skill instead.
    assert name != "codex" or "tidy/SKILL.md" in everything
    sandbox.run("pane", "wait", "x", "--until", "idle", "--timeout", 60)
    typed = "Tidy up the loft now." if name == "codex" else "/tidy the loft"
    enqueue(find_member(find_project(), "x"), typed)
    until(lambda: "looked with s3cret-value" in str(model.requests()[-1].results))
    ours = (sandbox.home / ".local/state/wipdeck").rglob("*")
    assert not [f for f in ours if f.is_file() and b"s3cret-value" in f.read_bytes()]
    sandbox.run("config", "drift")
