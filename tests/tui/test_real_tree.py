"""The tree over real harnesses, whose live reports and stores must agree on each subagent."""

import re

import pytest

from tests.support.harnesses import NAMES, install, model  # noqa: F401
from tests.support.model_server import Hold, Say, Spawn
from tests.support.terminal import ENTER, PREFIX

pytestmark = pytest.mark.real

SLOW = 120


def child_marks(screen):
    return [m[1] for row in screen.split("\n") if (m := re.match(r".[├└] (\S) ", row))]


@pytest.mark.parametrize("name", NAMES)
def test_a_subagent_shows_once_at_work_and_then_finished_with_its_tokens(sandbox, model, name):  # noqa: F811
    sandbox.commit({})
    harness = install(name, sandbox, model)
    model.on("delegate it", Spawn("count the otters"), Say("All counted."))
    model.on("count the otters", hold := Hold(), Say("Seven otters."))
    sandbox.run("orchestrator", "--harness", harness.id, "--prompt", "delegate it")
    terminal = sandbox.terminal(cols=140, rows=40)
    hold.wait_reached()
    terminal.wait_until(lambda screen: child_marks(screen) == ["●"], SLOW)
    hold.release()
    # Only the store knows the child's tokens, and so the total: by then both sources have it.
    terminal.wait_until(lambda screen: child_marks(screen) == ["·"] and "in all" in screen, SLOW)
    terminal.send(f"{PREFIX}wj{ENTER}")
    terminal.wait_until(lambda screen: "Seven otters." in screen and "Sessions" not in screen)
