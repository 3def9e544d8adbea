"""Passing trouble costs no message, and leaves no pane behind."""

import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from flows.delivery import MESSAGES, record
from flows.hosting import announce, announcing, connect, live_panes
from flows.keeper import courier, evidence
from flows.members import MEMBERS, find_member
from flows.panes import new_member
from harness.host.protocol import ReadScreen
from state.project import find_project
from state.records import transaction
from state.types.panes import Pane
from state.types.sessions import Entry, Session, Transcript
from tests.support.fake_agent import add_fake_agent
from tests.support.waiting import wait_until


def fake_member(sandbox, habit="none"):
    prompts = add_fake_agent(sandbox, habit)
    sandbox.run("pane", "new", "--harness", "fake")
    sandbox.run("pane", "wait", "fake", "--until", "idle", "--timeout", 60)
    return find_member(find_project(), "fake"), prompts


def latest(message):
    return MESSAGES.get(message.project, message.id)


def test_a_message_outlasts_a_broken_config_and_then_goes_in_by_itself(sandbox):
    member, prompts = fake_member(sandbox)
    config = sandbox.home / ".config/wipdeck/config.toml"
    good = config.read_text()
    config.write_text(f"{good}half = ")
    message = record(member, "keep me")
    announce(member.project)
    wait_until(lambda: "config.toml" in latest(message).note)
    config.write_text(good)
    assert wait_until(prompts) == ["keep me"]


def test_a_message_goes_in_though_its_sender_is_killed_as_it_is_recorded(sandbox):
    _, prompts = fake_member(sandbox)
    dying = """
import os
from flows import delivery, members
record = delivery.record
delivery.record = lambda *given, **more: (record(*given, **more), os.kill(os.getpid(), 9))
delivery.enqueue(members.MEMBERS.all()[0], "last words")
"""
    assert subprocess.run([sys.executable, "-c", dying]).returncode == -signal.SIGKILL
    assert wait_until(prompts) == ["last words"]


@pytest.mark.parametrize(("pasted", "got"), [(0, ["first", "again"]), (1, ["first"])])
def test_a_dead_keepers_message_is_typed_only_if_the_host_never_pasted_it(sandbox, pasted, got):
    member, prompts = fake_member(sandbox)
    sandbox.run("pane", "send", "fake", "first")
    (pane,) = live_panes()
    typed = {"turns_started": pane.turns_started - pasted, "prompts": pane.prompts - pasted}
    with announcing(member.project), transaction():
        message = record(member, "again")
        MESSAGES.update(member.project, message.id, status="typed", pid=pane.pid, **typed)
    wait_until(lambda: latest(message).status == "done")
    assert wait_until(lambda: len(prompts()) == len(got) and prompts()) == got


def test_a_clock_that_is_set_back_does_not_keep_a_message_in_doubt(sandbox, standin):
    pane = standin.subtask("child")
    member = standin.member("child")
    typed = {"status": "typed", "pid": pane["pid"], "turns_started": 99}
    with announcing(member.project), transaction():
        message = record(member, "/clear")
        MESSAGES.update(member.project, message.id, typed_at=time.time() + 3600, **typed)
    wait_until(lambda: latest(message).status == "done")


def test_a_slash_command_left_in_the_input_box_has_not_arrived(sandbox, standin):
    pane, member = standin.subtask("child"), standin.member("child")
    sandbox.run("pane", "send", "child", "--keys", "/stuck")
    wait_until(lambda: "/stuck" in sandbox.run("pane", "read", "child").stdout)
    with connect() as host:
        screen = host.call(ReadScreen(member.id))
    typed = {"pid": pane["pid"], "turns_started": screen.pane.turns_started}
    with announcing(member.project), transaction():
        message = record(member, "/stuck")
        typed |= {"inputs": screen.inputs, "typed_at": time.time() - 2.5}
        MESSAGES.update(member.project, message.id, status="typed", **typed)
    wait_until(lambda: not latest(message).is_open or latest(message).needs_user)
    assert latest(message).needs_user or latest(message).enters


def test_what_a_trailing_store_has_so_far_is_not_taken_for_the_reply(monkeypatch):
    member = new_member(find_project(), "child", "subtask")
    MEMBERS.put(member.project, member.id, member)
    message = record(member, "Sum up", "complete")
    message = MESSAGES.update(member.project, message.id, status="delivered")
    stored = Transcript(
        Session(id="s", harness="any", state="working"),
        (Entry(kind="user", text=message.marker), Entry(kind="assistant", text="Let me look.")),
    )
    MEMBERS.update(member.project, member.id, session_id="s")
    monkeypatch.setattr(evidence, "transcript_of", lambda *_: stored)
    monkeypatch.setattr(courier, "NO_REPLY_AFTER_S", float("inf"))
    idle = Pane(id=member.id, project=member.project, name="child", state="idle")
    courier.Courier(None, {member.id: idle}).advance(message)
    assert latest(message) == message


def test_a_pane_ends_even_if_whoever_closed_it_died_halfway(sandbox):
    sandbox.run("pane", "new", "--name", "one", "--", "cat")
    member = find_member(find_project(), "one")
    MEMBERS.update(member.project, member.id, closed=True)
    announce(member.project)
    wait_until(lambda: not live_panes())
    sandbox.run("pane", "new", "--name", "one", "--", "cat")


def test_panes_opened_at_once_all_open_where_they_were_asked_for(sandbox, standin):
    commands = [("pane", "new", "--", "cat")] * 3 + [("orchestrator",)] * 2
    with ThreadPoolExecutor(len(commands)) as pool:
        list(pool.map(lambda words: sandbox.run(*words, cwd=sandbox.project / "shop"), commands))
    assert {pane["name"]: pane["directory"] for pane in sandbox.json("pane", "list")} == {
        "orchestrator": str(sandbox.project),
        **dict.fromkeys(("cat", "cat-2", "cat-3"), str(sandbox.project / "shop")),
    }


def test_a_reply_is_kept_while_its_project_is_gone(sandbox, standin):
    standin.subtask("child")
    member = standin.member("child")
    away = sandbox.project.rename(sandbox.folder / "away")
    message = record(member, "Reply with your handoff", "complete")
    announce(member.project)
    wait_until(lambda: "does not exist" in latest(message).note and latest(message).reply)
    away.rename(sandbox.project)
    wait_until(lambda: latest(message).status == "done")
    assert len(sandbox.json("handoff", "list")) == 1


def test_waiting_for_idle_sits_out_a_hold_that_passes(sandbox, monkeypatch):
    from flows import panes

    member, prompts = fake_member(sandbox)
    sandbox.run("pane", "send", "fake", "--keys", "draft")
    message = record(member, "next")
    announce(member.project)
    wait_until(lambda: latest(message).needs_user)
    assert panes.wait_for_state(member, ["idle"], 60).state == "idle"

    monkeypatch.setattr(panes, "PASSING_HOLD_S", 600)
    with pytest.raises(panes.Refused, match="timed out"):
        panes.wait_for_state(member, ["idle"], 0.1)
    assert prompts() == []


@pytest.mark.parametrize(
    "text",
    [
        "a." * 50_000 + "a = 1",
        "a = {" + '"a".' * 50_000 + "a = 1}",
        "a = " + "[" * 50_000,
        "a = " + "9" * 50_000,
    ],
    ids=["key", "inline key", "lists", "number"],
)
@pytest.mark.parametrize("words", ["roles", "guard check ls"])
def test_a_config_past_its_limits_is_named_in_one_line(sandbox, text, words):
    sandbox.configure(text)
    done = sandbox.run(*words.split(), code=None)
    assert "config.toml" in (said := done.stdout + done.stderr) and said.count("\n") == 1
