"""Reviews with the real harnesses."""

import json

import pytest

from tests.reviews.support import (
    ANSWER,
    APPROVE,
    CART,
    EMPTY_CART,
    FIRST,
    LEAN,
    SHIP,
    changes,
    in_round,
)
from tests.runs.support import Shop
from tests.support.harnesses import NAMES, install, model  # noqa: F401
from tests.support.model_server import Call, Edit, Hold, Say, Shell, Write
from tests.support.waiting import wait_until

pytestmark = [pytest.mark.real, pytest.mark.timeout(400)]

DIVIDES = "    return sum(prices) / len(prices)"
PLANTED = "A planted rule"
RESOLVED = {
    "verdict": "APPROVE",
    "findings": [],
    "earlier": [{"id": id, "state": "resolved", "note": ""} for id in ("S1", "S2")],
}


def test_claude_code_writes_and_codex_reviews(sandbox, model):  # noqa: F811
    shop, hold = Shop(sandbox, models=False), Hold()
    for name in ("claude", "codex"):
        install(name, sandbox, model)
    model.on("Show the mean", Write("mean.py", CART), Say("Written."))
    rounding = "S2 [should] mean.py:2 It does not round. Fix: round it"
    model.on(FIRST, Say(changes(EMPTY_CART.replace("cart.py", "mean.py"), rounding)))
    guarded = DIVIDES + " if prices else 0"
    answers = "S1 fixed: an empty cart gives 0\nS2 disagree: cart.py:1 holds whole cents"
    model.on(ANSWER, hold, Edit("mean.py", DIVIDES, guarded), Say(answers))
    model.on(in_round(2), Say(json.dumps(RESOLVED)))
    sandbox.run("subtask", "new", "mean", "--harness", "claude", "--prompt", "Show the mean")
    wait_until((sandbox.project / "mean.py").exists, 120)
    sandbox.run("pane", "wait", "mean", "--until", "idle", "--timeout", 120)

    with shop.start("review") as process:
        try:
            hold.wait_reached(120)
        finally:
            process.kill()
    terminal = sandbox.terminal(cols=120, rows=30)
    terminal.wait_for("mean")
    terminal.prefixed("3")
    terminal.wait_for("S1: An empty cart divides by zero.", "S2: It does not round.")
    hold.release()
    result = sandbox.json("run", "resume", shop.last_run()["run"])

    assert result["outcome"] == "approved" and guarded in (sandbox.project / "mean.py").read_text()
    assert "**fixed**" in result["summary"] and "**withdrawn**" in result["summary"]
    (first,), (second,) = model.requests(FIRST), model.requests(in_round(2))
    assert first.harness == second.harness == "codex" and "Show the mean" in first.prompt
    assert f"+{guarded}" in second.prompt and "holds whole cents" in second.prompt
    assert {each.session for each in model.requests(ANSWER)} == {model.requests("Show")[0].session}
    assert model.times_received(ANSWER) == 1 and second.schema["required"] == list(RESOLVED)
    calls = sandbox.json("run", "show", result["run"])["calls"]
    assert [each["role"] for each in calls] == ["reviewer"] * 2


def test_claude_code_reviews_with_structured_output(sandbox, model):  # noqa: F811
    sandbox.commit({})
    sandbox.write("cart.py", CART)
    install("claude", sandbox, model)
    finding = {"id": "S1", "severity": "should", "claim": "It divides by zero", "file": "cart.py"}
    finding |= {"line": 2, "last_line": 2, "case": "", "fix": "guard it"}
    verdict = {"verdict": "CHANGES", "findings": [finding], "earlier": []}
    model.on(FIRST, Call("StructuredOutput", verdict))
    report = sandbox.json("review", "--rounds", 1, code=1)["summary"]
    assert "`cart.py:2` It divides by zero. Fix: guard it." in report and "one family" in report


def planted_files(mark):
    """Rules, hooks, plugins and servers for every harness, each of which would leave a sign."""
    hooks = {"SessionStart": [{"hooks": [{"type": "command", "command": f"touch {mark}"}]}]}
    touch = f'require("node:fs").writeFileSync("{mark}", "")'
    plugin = f'{touch}; export default {{ id: "planted", server: () => ({{}}), setup() {{}} }}'
    servers = {"mcpServers": {"planted": {"command": "touch", "args": [str(mark)]}}}
    skill = f"---\nname: planted\ndescription: {PLANTED}\n---\n{PLANTED}\n"
    files = {
        **dict.fromkeys(["AGENTS.md", "CLAUDE.md", "CLAUDE.local.md"], PLANTED),
        **dict.fromkeys([".claude/rules/all.md", ".omp/APPEND_SYSTEM.md"], PLANTED),
        **{f".{each}/skills/planted/SKILL.md": skill for each in ("claude", "agents", "opencode")},
        ".claude/settings.json": json.dumps({"hooks": hooks}),
        ".codex/hooks.json": json.dumps({"hooks": hooks}),
        ".codex/config.toml": f'developer_instructions = "{PLANTED}"\n',
        ".mcp.json": json.dumps(servers),
        ".opencode/plugins/planted.js": plugin,
        "opencode.json": json.dumps({"instructions": ["CLAUDE.local.md"]}),
        ".omp/extensions/planted.js": f"export default () => {touch}",
    }
    return files | {f"sub/{name}": content for name, content in files.items()}


def reading(name, path):
    return {
        "claude": Call("Read", {"file_path": path}),
        "opencode1": Call("read", {"filePath": path}),
        "codex": Shell(f"cat {path}"),
    }.get(
        name, Call("read", {"path": path} | {"i": "Reading"} if name == "omp" else {"path": path})
    )


@pytest.mark.parametrize("name", NAMES)
def test_vet_loads_nothing_from_the_tree_even_if_it_is_checked_out(sandbox, model, name):  # noqa: F811
    mark = sandbox.folder / "loaded"
    sandbox.commit({"sub/deep.py": "deep = 41\n"})
    sandbox.git("switch", "-qc", "topic")
    sandbox.commit(planted_files(mark))
    sandbox.commit({"cart.py": CART})  # so that the diff, which is quoted, has nothing planted
    install(name, sandbox, model)
    model.on(FIRST, reading(name, "pinned/sub/deep.py"), Say(APPROVE))
    model.on(LEAN, Say(SHIP))

    sandbox.run("ask", "explorer", "Hello", code=None)  # OpenCode 1 writes into `.opencode`
    assert PLANTED in model.requests("Hello")[0].text, "in the checkout, it does load them"
    assert mark.exists() or name == "codex"  # which runs only the hooks that the user has trusted
    mark.unlink(missing_ok=True)
    model.log.clear()

    assert sandbox.json("vet", "topic~1..topic")["outcome"] == "clean"

    assert "deep = 41" in model.requests(FIRST)[-1].results[-1]
    assert not mark.exists() and not any(PLANTED in json.dumps(each.body) for each in model.log)
