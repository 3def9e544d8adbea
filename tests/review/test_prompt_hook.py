"""The prompt hook, which waits for the keeper's snapshot."""

import asyncio
import json
import os
import signal

import pytest

from flows.changes.scopes import changed_files
from flows.members import find_member
from flows.turns.records import TURNS
from harness.host import prompt_gate
from harness.host.address import AWAIT_SNAPSHOT, STATUS_VARIABLE
from harness.host.client import Host
from harness.host.protocol import ListPanes
from state.project import find_project
from tests.support.waiting import wait_until

# Each line that it reads is a prompt, on which it writes that file at once.
AGENT = rf"""
report() {{ printf '\033]7501;state=%s\033\\' "$1"; }}
hook() {{ {AWAIT_SNAPSHOT}; }}
report idle
while read -r name; do
    hook & hook; wait
    echo made >"$name"; report working; report done
done
"""


@pytest.fixture
def agent(sandbox):
    sandbox.commit({"f": "one\n"})
    sandbox.configure(f"[harnesses.hooked]\ncommand = {json.dumps(['/bin/sh', '-c', AGENT])}")
    sandbox.run("pane", "new", "--harness", "hooked", "--name", "agent")
    sandbox.run("pane", "wait", "agent", "--until", "idle")
    return find_member(find_project(sandbox.project), "agent")


def ended_turns(member, count):
    wait_until(lambda: sum(bool(turn.end) for turn in TURNS.all(member.project)) == count)
    return TURNS.all(member.project)


def test_typed_prompts_get_exact_turns(sandbox, agent):
    for number in (1, 2, 3):
        sandbox.write(f"mine{number}", "by hand\n")
        sandbox.run("pane", "send", "agent", "--keys", f"theirs{number}\r")
        turns = ended_turns(agent, number)
    assert [turn.approximate for turn in turns] == [False] * 3
    assert changed_files(agent) == [f"theirs{number} (added, +1 -0)" for number in (1, 2, 3)]


def test_a_waiting_prompt_outlasts_the_keeper(sandbox, agent):
    keeper = wait_until(sandbox.keeper_pid)
    os.kill(keeper, signal.SIGSTOP)
    with Host.connect(None) as host:
        sandbox.run("pane", "send", "agent", "--keys", "theirs\r")
        wait_until(lambda: host.call(ListPanes())[0].prompt_waits)
    assert not (sandbox.project / "theirs").exists()
    os.kill(keeper, signal.SIGKILL)
    ended_turns(agent, 1)
    assert (sandbox.project / "theirs").exists()


def test_a_prompt_that_nobody_answers_goes_on_and_is_known_not_to_have_waited(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(prompt_gate, "PATIENCE_SECONDS", 0)

    async def unanswered():
        status = tmp_path / "status"
        os.mkfifo(status)
        reader, changes = os.open(status, os.O_RDWR), []
        gate = prompt_gate.PromptGate(status, lambda: changes.append(gate.is_holding))
        env = {STATUS_VARIABLE: str(status)}
        hook = await asyncio.create_subprocess_shell(AWAIT_SNAPSHOT, env=env)
        await asyncio.to_thread(os.read, reader, 100)
        gate.hold()
        await hook.wait()
        assert (changes, gate.release()) == ([True, False], False)
        gate.close()
        os.close(reader)

    asyncio.run(unanswered())
