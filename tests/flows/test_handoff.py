"""New, Complete and Resume by command, on the stand-in agent."""

import os
import random
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from tests.support.waiting import wait_until


def plans(sandbox):
    return Path(sandbox.json("info")["plans"])


def handoffs(sandbox, folder):
    return sorted((plans(sandbox) / "subtask-handoffs" / folder).rglob("*.md"))


def times_received(standin, text):
    return sum(prompt.count(text) for prompt in standin.prompts("orchestrator"))


def test_a_whole_handoff(sandbox, standin):
    sandbox.run("orchestrator")
    assert standin.subtask("export", "Add the CSV export")["state"] == "waiting"
    sandbox.run("pane", "send", "export", "--keys", "y")
    standin.wait("export")
    assert handoffs(sandbox, "pending") == []

    path = Path(sandbox.json("subtask", "complete", "export")["handoff"])
    text = path.read_text()
    assert "`csv_report` writes the orders" in text and "  - shop/report.py" in text
    assert standin.member("export").session_id in text
    path.write_text(text.replace("Nothing was run.", "I ran it myself."))

    sandbox.run("subtask", "resume")
    assert times_received(standin, "I ran it myself.") == 1
    assert handoffs(sandbox, "pending") == []
    assert [each.name for each in handoffs(sandbox, "completed")] == [path.name]
    assert "no handoff is pending" in sandbox.run("subtask", "resume", code=1).stderr

    sandbox.run("subtask", "complete", "export")
    assert len(handoffs(sandbox, "pending")) == 1
    assert sandbox.git("status", "--porcelain") == " M shop/report.py\n"


def test_a_returned_subtask_stops_calling_unless_it_has_worked_since(sandbox, standin):
    def calling():
        return {each["name"] for each in sandbox.json("status")["alerts"]} - {"orchestrator"}

    sandbox.run("orchestrator")
    for name in ("done", "busy"):
        standin.subtask(name, "hello")
        path = sandbox.json("subtask", "complete", name)["handoff"]
    os.utime(path, (1, 1))
    wait_until(lambda: calling() == {"done", "busy"})
    sandbox.run("subtask", "resume")
    assert calling() == {"busy"}


def test_each_orchestrator_gets_its_own_handoffs_and_those_that_name_none(sandbox, standin):
    sandbox.run("orchestrator")
    sandbox.run("orchestrator", "--new")
    standin.subtask("other", "hello", "--orchestrator", "orchestrator-2")
    sandbox.run("subtask", "complete", "other", "--summary", "For the second.")
    sandbox.run("handoff", "create", "loose", "-", stdin="For anyone.")

    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda _: sandbox.run("subtask", "resume", code=None), range(3)))
    assert times_received(standin, "For anyone.") == 1
    assert times_received(standin, "For the second.") == 0
    sandbox.run("subtask", "resume", "--orchestrator", "orchestrator-2")
    assert "For the second." in standin.prompts("orchestrator-2")[-1]


def test_a_dead_child_is_summed_up_from_its_transcript_and_starts_nothing(sandbox, standin):
    sandbox.run("orchestrator")
    os.kill(standin.subtask("child", "Look at the totals")["pid"], signal.SIGKILL)
    standin.wait("child", "exited")
    assert "--from-transcript" in sandbox.run("subtask", "complete", "child", code=1).stderr

    path = Path(sandbox.json("subtask", "complete", "child", "--from-transcript")["path"])
    assert "Look at the totals" in path.read_text() and "I follow a script" in path.read_text()
    assert "[wd-" not in path.read_text()
    sandbox.run("subtask", "close", "child")
    assert [pane["name"] for pane in sandbox.json("pane", "list")] == ["orchestrator"]
    assert standin.prompts("orchestrator") == []


def test_a_keeper_killed_at_any_point_loses_no_handoff_and_doubles_none(sandbox, standin):
    sandbox.run("orchestrator")
    standin.subtask("child")
    chance = random.Random(1)
    for round_number in range(1, 4):
        for action in (["complete", "child"], ["resume"]):
            keeper = wait_until(sandbox.keeper_pid)
            command = subprocess.Popen([sandbox.bin / "wipdeck", "subtask", *action])
            with suppress(subprocess.TimeoutExpired):
                command.wait(chance.uniform(0.05, 0.5))
            os.kill(keeper, signal.SIGKILL)
            assert command.wait(120) == 0
        assert times_received(standin, "## Outcome") == round_number
        assert len(handoffs(sandbox, "completed")) == round_number
        assert handoffs(sandbox, "pending") == []


def test_after_a_host_crash_each_pane_returns_to_its_conversation(sandbox, standin):
    sandbox.run("orchestrator")
    before = standin.subtask("child", "Remember the number 42")
    sandbox.run("pane", "new", "--name", "once", "--", "sh", "-c", "echo ran >> ../runs; cat")
    wait_until((sandbox.folder / "runs").exists)
    os.kill(sandbox.host_pid(), signal.SIGKILL)
    wait_until(lambda: sandbox.host_pid() is None)
    assert {pane["state"] for pane in sandbox.json("pane", "list")} == {"exited"}

    restored = sandbox.json("pane", "restore", code=1)
    assert [pane["name"] for pane in restored["restored"]] == ["orchestrator", "child"]
    assert "once ran a command" in restored["problems"][0]
    assert standin.wait("child")["session_id"] == before["session_id"]
    assert "Remember the number 42" in sandbox.run("pane", "read", "child").stdout
    assert len(standin.prompts("child")) == 1
    assert (sandbox.folder / "runs").read_text() == "ran\n"


def test_a_request_that_a_restore_held_back_goes_in_when_it_is_made_again(sandbox, standin):
    standin.subtask("child", "Add the CSV export")  # it waits for a permission
    sandbox.run("subtask", "complete", "child", code=3)
    os.kill(sandbox.host_pid(), signal.SIGKILL)
    wait_until(lambda: sandbox.host_pid() is None)
    sandbox.run("pane", "restore")
    (message,) = sandbox.json("message", "list")
    assert message["status"] == "unconfirmed"
    assert "never typed" in sandbox.run("message", "confirm", message["id"], code=1).stderr

    sandbox.run("subtask", "complete", "child")
    assert len(standin.prompts("child")) == 2 and len(handoffs(sandbox, "pending")) == 1


def test_every_conversation_of_a_subtask_stays_below_its_orchestrator(sandbox, standin):
    sandbox.run("orchestrator", "--prompt", "hello")
    parent, first = standin.wait("orchestrator"), standin.subtask("child")
    os.kill(first["pid"], signal.SIGKILL)
    standin.wait("child", "exited")
    sandbox.run("pane", "restore", "child", "--fresh")
    sandbox.run("pane", "send", "child", "hello again")
    children = first["session_id"], standin.wait("child")["session_id"]
    assert {row["id"]: row["parent_id"] for row in sandbox.json("sessions", "list")} == {
        parent["session_id"]: None,
        **dict.fromkeys(children, parent["session_id"]),
    }


def test_a_lost_conversation_is_never_replaced_silently(sandbox, standin):
    before = standin.subtask("child")
    os.kill(before["pid"], signal.SIGKILL)
    standin.wait("child", "exited")
    for file in (sandbox.home / ".standin").iterdir():
        file.unlink()
    assert "--fresh" in sandbox.run("pane", "restore", "child", code=1).stderr
    after = sandbox.json("pane", "restore", "child", "--fresh")
    assert after["session_id"] != before["session_id"]
