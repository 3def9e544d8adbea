"""Routing on the real harnesses, whose user allows everything."""

import pytest

from tests.support.harnesses import NAMES, install, model  # noqa: F401
from tests.support.model_server import Fail, Say, Shell, Write

pytestmark = pytest.mark.real


def fail_unless(server, model_id, failure):
    answer = server.answer
    server.answer = lambda request: answer(request) if model_id in request.model else failure


@pytest.mark.parametrize("name", NAMES)
def test_after_a_500_the_second_model_answers_and_cannot_write(sandbox, model, name):  # noqa: F811
    sandbox.commit({"a.py": ""})
    harness = install(name, sandbox, model)
    second = f"{harness.id}:{harness.other_model}"
    sandbox.configure(f'[presets.default]\noracle = ["{harness.id}", "{second}"]')
    sandbox.configure("[routing]\nretries = 0")
    model.on("Go ahead", Write("new.txt", "x"), Shell("touch other.txt"), Say("Second here."))
    fail_unless(model, harness.other_model.split("/")[-1], Fail(500))

    answer = sandbox.json("ask", "oracle", "Go ahead")
    assert (answer["reply"], answer["model"], answer["attempts"]) == ("Second here.", second, 2)
    assert sandbox.git("status", "--porcelain") == ""
    assert "You are asked when a decision" in model.requests("Go ahead")[-1].text
    assert sandbox.json("calls")[0]["requests"] > 0


def test_a_pane_that_fails_on_its_provider_offers_the_next_model(sandbox, model):  # noqa: F811
    install("claude", sandbox, model)
    sandbox.configure('[presets.default]\nfixer = ["claude", "claude:haiku"]')
    fail_unless(model, "haiku", Fail(400))
    model.on("cut off by a fault", Say("Going on."))
    terminal = sandbox.terminal()
    terminal.wait_for("Nothing is open")
    sandbox.run("subtask", "new", "child", "--role", "fixer", "--prompt", "Mend the total")
    terminal.wait_for("child has failed", "claude:haiku", timeout=60)
    terminal.prefixed("C")
    terminal.wait_for("Carry on with the next model?")
    terminal.send("y")
    terminal.wait_for("Going on.", timeout=60)
    assert "Mend the total" in model.wait_for("cut off by a fault").text
