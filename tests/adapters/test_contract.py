"""What every built-in adapter must do, shown on the real binaries through the real host."""

import os
from unittest import mock

import pytest

from tests.adapters.driver import INSTRUCTIONS, Driver, processes_of, unique
from tests.support.harnesses import NAMES, install
from tests.support.model_server import (
    Ask,
    Fail,
    Hold,
    Mcp,
    ModelServer,
    Say,
    Shell,
    Spawn,
    Write,
)
from tests.support.sandbox import Sandbox

pytestmark = pytest.mark.real


class Bench:
    """One pane for many tests, since a harness is slow to start. A failed test gets it replaced."""

    def __init__(self, name, folder):
        self.sandbox, self.model = Sandbox(folder / "box"), ModelServer()
        self.harness = install(name, self.sandbox, self.model, asks=True)
        self.harness.add_own_extras(self.sandbox)
        self.sandbox.commit({"a.txt": "one\n"})
        self.config = self.harness.config.read_bytes()
        self.driver = None

    def start(self, **request):
        with mock.patch.dict(os.environ, self.sandbox.env, clear=True):
            return Driver(self.sandbox, self.harness, self.model, **request)

    def close(self):
        self.model.close()
        self.sandbox.close()


@pytest.fixture(scope="module", params=NAMES)
def bench(request, tmp_path_factory):
    bench = Bench(request.param, tmp_path_factory.mktemp("contract"))
    yield bench
    bench.close()


@pytest.fixture
def agent(bench, request):
    failures = request.session.testsfailed
    if bench.driver and bench.failures != failures:
        bench.driver.close()
        bench.driver = None
    bench.driver, bench.failures = bench.driver or bench.start(), failures
    bench.driver.until_ready()
    return bench.driver


def hook_calls(agent, event):
    log = agent.sandbox.home / "hooks.log"
    return log.read_text().count(f"{event} {agent.id}") if log.exists() else 0


def test_version_is_a_tested_one(agent):
    assert agent.adapter.version(agent.sandbox.env) in agent.adapter.tested_versions


def test_a_turn_is_worked_on_stored_and_finished(agent):
    prompt, hold = unique("plain turn"), Hold()
    prompts_hooked = hook_calls(agent, "prompt")
    agent.send(prompt, hold, Say("Shall I go on? Do you want to proceed? (y/n)"))
    hold.wait_reached()
    assert agent.pane.state == "working"
    assert hook_calls(agent, "prompt") > prompts_hooked  # Oh My Pi can ask twice as its tools load
    hold.release()
    request = agent.finish()
    assert INSTRUCTIONS in request.text
    assert agent.pane.state == "idle"
    asked, answered = agent.until_stored("Shall I go on?")[-2:]
    assert (asked.kind, asked.text.strip(), answered.kind) == ("user", prompt, "assistant")


@pytest.mark.parametrize(
    "text",
    [
        "\n".join(f"line {number} of 日本語 `code` $HOME" for number in range(200)),
        "/etc/hosts is a path\nand this is prose",
        "!touch typed-by-mistake",
        "# A heading\nlook at @a",
        "$ is a sign, and so is \\",
    ],
    ids=["long", "slash", "bang", "heading-mention", "dollar-backslash"],
)
def test_a_prompt_arrives_as_text_exactly_once(agent, text):
    assert text in agent.turn(text).prompt
    assert agent.model.times_received(text) == 1
    assert not (agent.sandbox.project / "typed-by-mistake").exists()
    agent.until_stored(text)


def test_the_input_box_tells_a_draft_and_a_menu(agent):
    agent.keys("ab")
    agent.until(lambda: agent.box == "filled")
    end = agent.screen.cursor
    agent.keys("\x01")  # to the start of the line
    agent.until(lambda: agent.screen.cursor == (end[0] - 2, end[1]))
    assert agent.box == "filled"
    agent.keys("\x05\x7f\x7f")
    agent.type(agent.harness.menu, lambda: agent.box == "hidden")
    agent.press_until("\x1b", lambda: agent.box == "empty")


def test_a_permission_waits_for_the_user(agent):
    agent.send(unique("write it"), Write("made.txt", "made\n"))
    assert agent.until_state("waiting").detail == "permission"
    agent.approve()
    agent.finish()
    assert (agent.sandbox.project / "made.txt").read_text() == "made\n"


def test_a_question_waits_for_the_user(agent):
    agent.send(unique("ask me"), Ask("Which colour?"))
    assert agent.until_state("waiting").detail == "question"
    agent.until(lambda: "Blue" in agent.text)
    agent.press_until("\r", lambda: agent.pane.state != "waiting")
    assert "Red" in agent.finish().results[-1]


def test_an_interrupted_turn_ends(agent):
    hold = Hold()
    # After a first step, since Claude Code would otherwise put the prompt back in the box.
    agent.send(unique("take long"), Shell("echo allow"), hold)
    hold.wait_reached()
    agent.press_until("\x1b", lambda: agent.pane.state == "idle", every=25)
    hold.release()


def test_a_failed_turn_is_not_idle(agent):
    agent.turn(unique("break"), Fail())
    assert agent.pane.state == "failed"
    agent.turn(unique("recover"))
    assert agent.pane.state == "idle"


def test_a_subagent_keeps_its_pane_working(agent):
    job, hold = unique("child job"), Hold()
    agent.model.on(job, hold, Say("Child done."))
    agent.send(unique("delegate"), Spawn(job, background=agent.harness.has_background))
    if agent.harness.asks_to_spawn:
        agent.approve()
    hold.wait_reached()
    session = agent.session_id
    if agent.harness.has_background:
        agent.until(lambda: agent.store.summary(session).state == "idle")
    agent.until(lambda: [each for each in agent.pane.subagents if each.state == "working"])
    assert agent.pane.state == "working"
    hold.release()
    agent.finish()
    assert agent.session_id == session
    assert len(agent.store.children(session)) == 1


def test_a_subagent_that_needs_permission_makes_its_pane_wait(agent):
    if agent.harness.asks_to_spawn:
        pytest.skip("its subagents never ask")
    job = unique("child writes")
    agent.model.on(job, Write("by-child.txt", "child\n"))
    agent.send(unique("delegate"), Spawn(job, "scribe"))
    assert agent.until_state("waiting").detail.startswith("permission")
    agent.approve()
    agent.finish()
    assert (agent.sandbox.project / "by-child.txt").exists()


def test_our_tools_run_unasked_in_the_panes_environment(agent):
    assert f"pane {agent.id}" in agent.turn(unique("call it"), Mcp("which-pane")).results[-1]


@pytest.mark.parametrize("name", ["progress", "review"])
def test_slash_commands_expand(agent, name):
    command = agent.adapter.slash_command(name, str(agent.sandbox.project), agent.sandbox.env)
    if command is None:
        pytest.skip("it takes no commands")
    assert command in (f"/{name}", f"/wipdeck:{name}")
    request = agent.turn(f"{command} the cart")
    assert f"{name} of the cart." in request.text
    assert "Log: what was done" not in request.text  # they are the user's, and cost no tokens


def test_a_compacted_session_is_reminded(agent):
    agent.turn(unique("fill it"))
    agent.turn(unique("fill it"))
    served = len(agent.model.log)
    agent.type("/compact", lambda: len(agent.model.log) > served)
    agent.until(lambda: "compaction" in [each.kind for each in agent.until_stored("")])
    agent.send(prompt := unique("what now"))
    request = agent.model.wait_for(prompt)
    assert "Remember the heron." in request.text
    assert INSTRUCTIONS in request.text


def test_the_guard_allows_and_denies(agent):
    request = agent.turn(
        unique("run both"), Shell("sh -c 'echo allow-$((6*7))'"), Shell("touch deny")
    )
    allowed, denied = request.results[-2:]
    assert "allow-42" in allowed
    assert "the guard says deny" in denied
    assert not (agent.sandbox.project / "deny").exists()


def test_a_crashed_guard_forces_a_prompt_or_else_denies(agent):
    agent.send(unique("run it"), Shell("touch crash"))
    if agent.harness.takes_confirm:
        assert agent.until_state("waiting").detail == "permission"
        agent.approve()
    agent.finish()
    assert (agent.sandbox.project / "crash").exists() == agent.harness.takes_confirm


def test_the_users_own_extras_work_and_their_config_is_unchanged(agent, bench):
    assert "The user's own instructions" in agent.turn(unique("anything")).text
    agent.until((agent.sandbox.home / "own-hook-ran").exists)
    assert agent.harness.config.read_bytes() == bench.config
    assert agent.harness.config.is_symlink()


def test_a_new_conversation_has_a_new_id(agent):
    agent.turn(unique("before"))
    before = agent.session_id
    agent.type(agent.harness.clear, lambda: agent.box == "empty" and "Done." not in agent.text)
    request = agent.turn(prompt := unique("after"))
    agent.until_stored(prompt)
    assert agent.session_id != before
    assert INSTRUCTIONS in request.text


def test_resume_and_fork(agent, bench):
    agent.turn(first := unique("first"))
    agent.until_stored(first)
    original = agent.session_id
    agent.send(unique("left unfinished"), hold := Hold())
    hold.wait_reached()
    agent.close()
    bench.driver = None
    assert not processes_of(agent.sandbox)  # such as a shared service
    if agent.harness.name == "opencode2":  # whose service would carry on with the turn
        assert agent.store.summary(original).state != "working"

    fork = bench.start(resume=original, fork=True, model=agent.harness.other_model)
    request = fork.turn(forked := unique("forked"))
    assert first in request.text
    assert agent.harness.other_model.rpartition("/")[2] in request.model
    fork.until_stored(forked)
    assert fork.session_id != original
    fork.close()

    bench.driver = resumed = bench.start(resume=original)
    request = resumed.turn(again := unique("again"))
    assert first in request.text and forked not in request.text
    resumed.until_stored(again)
    assert resumed.session_id == original
