"""Presets, the advisor and delegated calls, by keys."""

from tests.support.scripted_models import ScriptedModels
from tests.support.terminal import ENTER


def test_preset_advice_and_a_delegated_call_show_beside_the_pane(sandbox, standin):
    sandbox.configure('harness = "standin"')
    ScriptedModels(sandbox, sol="openai").on("my turn", "It ran no [/] test.")
    sandbox.configure('[presets.cheap]\nreviewer = "sol"\nexplorer = "sol"')
    pane = standin.subtask("child")["id"]
    terminal = sandbox.terminal()
    terminal.wait_for("I follow a script")
    terminal.prefixed("P")
    terminal.wait_for("The preset is now cheap", "reviewer: sol")

    sandbox.run("ask", "explorer", "Where?", env={"WIPDECK_AGENT": pane})
    terminal.wait_for("explorer: Where?")
    terminal.prefixed("V")
    terminal.wait_for("The advisor is on")
    terminal.send(f"my turn{ENTER}")
    terminal.wait_for("Advisor: It ran no [/]")
