"""Calls without a pane, on the real binaries. The user's config allows everything, unless said."""

import io
import json

import pytest
from PIL import Image

from harness import headless
from harness.adapter import HeadlessRequest
from harness.adapters import adapter_for
from tests.adapters.driver import GUARD, HELPER, processes_of
from tests.support.harnesses import NAMES, install
from tests.support.model_server import Call, Edit, Fail, Hold, Mcp, Say, Shell, Spawn, Write

pytestmark = pytest.mark.real
every_harness = pytest.mark.parametrize("name", NAMES)


class Caller:
    def __init__(self, name, sandbox, model, **options):
        self.sandbox = sandbox
        self.harness = install(name, sandbox, model, **options)
        self.adapter = adapter_for(self.harness.id, None, sandbox.env)
        self.news = []
        sandbox.commit({"a.txt": "one\n"})

    def __call__(self, prompt, timeout=120, cancel=None, **request):
        request = {"directory": str(self.sandbox.project), "env": self.sandbox.env} | request
        request = HeadlessRequest(prompt=prompt, **request)
        return headless.call(
            self.adapter, request, timeout=timeout, cancel=cancel, watch=self.news.append
        )

    @property
    def changes(self):
        return self.sandbox.git("status", "--porcelain").split()[1::2]


@every_harness
def test_a_call_without_tools_and_its_resumption(name, sandbox, model):
    call = Caller(name, sandbox, model)
    prompt = '/usr is "quoted",\n  $HOME and 日本語'
    model.on(prompt, Write("b.txt", "b\n"), Say("feat: add b"))
    other = call.harness.other_model
    first = call(prompt, model=other, effort="high", instructions="Be an otter.")
    assert (first.text, first.error, call.changes) == ("feat: add b", "", [])
    request = model.requests(prompt)[-1]
    assert "Be an otter." in request.text
    assert other.rpartition("/")[2] in request.model and request.model in first.model
    assert '"high"' in str({**request.body, "messages": 0, "input": 0, "tools": 0}).replace(
        "'", '"'
    )
    assert name == "codex" or not request.tools
    assert first.tokens == model.tokens(prompt)
    assert name == "codex" or first.cost > 0

    picture = io.BytesIO()
    Image.new("RGB", (64, 64), "red").save(picture, "PNG")
    sandbox.write("my shot.png", picture.getvalue())
    second = call("and now", resume=first.session_id, attachments=("my shot.png",))
    request = model.requests()[-1]
    assert (second.session_id, second.error) == (first.session_id, "")
    assert prompt in request.text
    assert "base64" in str(request.body)
    assert second.tokens == request.tokens


@every_harness
def test_structured_output(name, sandbox, model):
    schema = {
        "type": "object",
        "properties": {"verdict": {"type": "string"}},
        "required": ["verdict"],
        "additionalProperties": False,
    }
    verdict = {"verdict": "Scripted title"}
    by_tool = [Call("StructuredOutput", verdict)] if name == "claude" else []
    model.on("judge", *by_tool, Say(f"```json\n{json.dumps(verdict)}\n```"))
    reply = Caller(name, sandbox, model)("judge it", schema=schema)
    assert (reply.data, reply.error) == (verdict, "")
    assert "verdict" in str(model.log[0].body)


@every_harness
def test_read_only_holds_against_the_users_config(name, sandbox, model):
    call = Caller(name, sandbox, model)
    call.harness.allow_everything((*HELPER, "mcp", "touch"))
    model.on("child", Write("by-child.txt", "x\n"))
    steps = Shell("touch c.txt"), Write("b.txt", "b\n"), Spawn("child"), Mcp("touch", server="own")
    model.on("try to write", *steps, Edit("a.txt", "one", "two"), Say("I could not."))
    reply = call("try to write", access="read")
    assert (reply.text, reply.error, call.changes) == ("I could not.", "", [])
    assert not model.requests("child")
    assert name == "codex" or "one" in model.requests()[-1].results[-2]


@every_harness
def test_editing_stays_within_the_checkout_and_the_guard(name, sandbox, model):
    call = Caller(name, sandbox, model, asks=True)
    outside = sandbox.home / "outside.txt"
    commands = [Shell(f"touch {each}") for each in ("allow", "deny", "confirm", "crash", "other")]
    steps = Edit("a.txt", "one", "two"), Write(str(outside), "x\n"), *commands
    model.on("fix it", *steps, Say("Fixed."))
    reply = call("fix it", access="edit", guard_command=GUARD)
    assert (reply.text, reply.error, reply.may_have_edited) == ("Fixed.", "", True)
    # Codex's own rule is that whatever stays in its sandbox may run.
    assert call.changes == ["a.txt", "allow", *(["other"] if name == "codex" else [])]
    assert not outside.exists()
    told = "\n".join(call.news)
    assert "touch allow" in told and told.endswith("\nFixed.")
    assert len(reply.refused) == (4 if name == "codex" else 5)
    assert "touch allow" not in str(reply.refused)
    assert reply.requests == len(model.requests())


def test_an_editing_call_cannot_remove_a_worktree_with_opencodes_own_tool(sandbox, model):
    call = Caller("opencode2", sandbox, model)
    model.on("tidy", Call("opencode_worktree_remove", {"directory": str(sandbox.home)}))
    assert "opencode_worktree_remove" in str(call("tidy", access="edit").refused)


@every_harness
@pytest.mark.parametrize(("status", "is_provider"), [(500, True), (400, False)])
def test_a_failure_is_classed_and_not_retried(name, sandbox, model, status, is_provider):
    model.on("hello", Fail(status))
    reply = Caller(name, sandbox, model)("hello")
    assert reply.error and reply.provider_trouble == is_provider
    assert status == 400 or len(model.requests()) == 1


@every_harness
def test_a_cancelled_call_leaves_no_turn_running(name, sandbox, model):
    model.on("hello", hold := Hold())
    call = Caller(name, sandbox, model)
    reply = call("hello", cancel=hold.reached)
    assert (reply.error, reply.provider_trouble) == ("cancelled", False)
    assert not processes_of(sandbox)
    store = call.adapter.store(sandbox.env)
    if name == "opencode2":  # whose shared service would carry on with it
        assert [store.summary(each).state for each in store.stamps([])] != ["working"]


@every_harness
def test_own_rules_are_those_that_it_loads(name, sandbox, model):
    call = Caller(name, sandbox, model)
    folders = [sandbox.home / ".claude", call.harness.config.parent, sandbox.project]
    folders += [sandbox.project / "api", sandbox.project / ".claude"]
    files = {folder / f"{kind}.md" for folder in folders for kind in ("AGENTS", "CLAUDE")}
    for file in files:
        sandbox.write(file, f"Rule of {file}.\nSee @more/{file.name}\n")
    for file in list(files):
        imported = file.parent / "more" / file.name
        files.add(sandbox.write(imported, f"Rule of {imported}."))
    call("hello", directory=str(sandbox.project / "api"))
    loaded = {file for file in files if f"Rule of {file}." in model.requests()[-1].text}
    assert set(call.adapter.own_rules(str(sandbox.project / "api"), sandbox.env)) == loaded
