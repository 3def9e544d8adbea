"""From a search, in a real terminal, to a real harness."""

import pytest

from tests.stores.recording import PARENT, Recording
from tests.support.harnesses import model  # noqa: F401


@pytest.mark.real
def test_a_hit_is_resumed_with_one_key_and_its_excerpt_is_sent(sandbox, model):  # noqa: F811
    Recording("claude", sandbox, model).turn(PARENT)
    terminal = sandbox.terminal()
    terminal.wait_for("Search")
    terminal.prefixed("6")
    terminal.wait_for("1 recent session")
    terminal.send("Fixed\r")
    terminal.wait_for("copy message")
    terminal.send("r")
    terminal.wait_for("orchestrator")
    sandbox.run("pane", "wait", "orchestrator", "--until", "idle")

    terminal.prefixed("6")
    terminal.wait_for("1 hit")
    terminal.send("\r")
    terminal.wait_for("send to a pane")
    terminal.send("s")
    terminal.wait_for("Send the excerpt to")
    terminal.send("\r")
    request = model.wait_for("> Fixed `total`:")
    assert PARENT in request.prompts[0]
