"""A prompt goes only into an idle harness, exactly once, or the user is told why not."""

import pytest
from msgspec.structs import replace

from flows.delivery import MESSAGES, enqueue
from flows.hosting import announce, connect
from flows.launch import plan_launch
from flows.members import MEMBERS
from flows.panes import new_member
from state.project import find_project
from state.types.panes import StateRules
from tests.support.fake_agent import add_fake_agent
from tests.support.waiting import wait_until


def start(sandbox, habit="none", *more, until="idle"):
    prompts = add_fake_agent(sandbox, habit)
    sandbox.run("pane", "new", "--harness", "fake", *more)
    sandbox.run("pane", "wait", "fake", "--until", until, "--timeout", 60)
    return prompts


def only_message(sandbox):
    (message,) = sandbox.json("message", "list")
    return message


def test_a_first_prompt_waits_behind_a_trust_question(sandbox):
    prompts = start(sandbox, "asks-first", "--prompt", "begin", until="waiting")
    wait_until(lambda: "needs an answer" in only_message(sandbox)["note"])
    assert prompts() == []

    sandbox.run("pane", "send", "fake", "--keys", "y")
    sandbox.run("pane", "wait", "fake", "--until", "idle", "--timeout", 60)
    assert prompts() == ["begin"]


def test_enter_is_pressed_again_for_a_harness_that_drops_it_after_a_paste(sandbox):
    prompts = start(sandbox, "slow")
    sandbox.run("pane", "send", "fake", "-", stdin="two\r\nlines")
    assert wait_until(prompts) == ["two\nlines"]


def test_a_prompt_that_is_never_submitted_is_a_failure_and_is_not_typed_again(sandbox):
    prompts = start(sandbox, "deaf")
    assert "not submitted" in sandbox.run("pane", "send", "fake", "hello", code=1).stderr
    assert only_message(sandbox)["status"] == "unconfirmed"
    assert prompts() == []


def test_a_busy_pane_holds_prompts_in_order_and_they_can_be_edited_or_cancelled(sandbox):
    prompts = start(sandbox)
    sandbox.run("pane", "send", "fake", "work until Enter")
    for text in ("first", "second", "third"):
        sandbox.run("pane", "send", "fake", text, "--timeout", 0.01, code=1)
    assert "waits" in sandbox.run("pane", "send", "fake", "fourth", code=3).stderr
    first, second, *_ = sandbox.json("message", "list")
    sandbox.run("message", "edit", first["id"], "changed")
    sandbox.run("message", "cancel", second["id"])

    sandbox.run("pane", "send", "fake", "--keys", "\r")
    wait_until(lambda: not sandbox.json("message", "list"))
    assert prompts() == ["work until Enter", "changed", "third", "fourth"]


def test_nothing_is_typed_onto_a_draft(sandbox):
    prompts = start(sandbox)
    sandbox.run("pane", "send", "fake", "--keys", "my own words")
    assert "draft" in sandbox.run("pane", "send", "fake", "queued", code=3).stderr
    wait_until(lambda: "a message is held" in sandbox.run("status").stdout)

    sandbox.run("pane", "send", "fake", "--keys", "\r")
    wait_until(lambda: len(prompts()) == 2)
    assert prompts() == ["my own words", "queued"]


def test_a_harness_that_tells_no_state_gets_a_prompt_only_on_the_users_word(sandbox):
    prompts = start(sandbox, "silent", until="unknown")
    wait_until(lambda: "ready" in sandbox.run("pane", "read", "fake").stdout)
    sandbox.run("pane", "send", "fake", "hello", code=3)
    assert prompts() == []

    sandbox.run("message", "send", only_message(sandbox)["id"])
    assert wait_until(prompts) == ["hello"]


def test_a_prompt_sent_now_still_waits_for_its_harness_to_start(sandbox):
    prompts = add_fake_agent(sandbox)
    member = new_member(find_project(), "fake", "pane")
    member, spawn = plan_launch(find_project(), replace(member, harness="fake"))
    late = ["sh", "-c", 'read -r _; exec "$@"', "sh", *spawn.command]
    MEMBERS.put(member.project, member.id, member)
    with connect() as host:
        host.call(replace(spawn, command=late, rules=StateRules(reports=True)))
    message = enqueue(member, "early", send_now=True)
    MESSAGES.update(message.project, message.id, note="not yet seen by the keeper")
    wait_until(lambda: announce(member.project) or not only_message(sandbox)["note"])
    sandbox.run("pane", "send", "fake", "--keys", "\r")
    assert wait_until(prompts) == ["early"]


@pytest.mark.parametrize(("timeout", "code"), [("inf", 0), ("1e99", 0), ("nan", 2), ("-1", 2)])
def test_any_timeout_is_taken_or_refused_in_one_line(sandbox, timeout, code):
    add_fake_agent(sandbox)
    sandbox.run("pane", "new", "--harness", "fake", "--prompt", "hello")
    sandbox.run("pane", "wait", "fake", "--until", "idle", "--timeout", timeout, code=code)


def test_a_prompt_cannot_end_its_own_paste(sandbox):
    prompts = start(sandbox)
    sandbox.run("pane", "send", "fake", "safe\x1b[201~\rinjected")
    (prompt,) = wait_until(prompts)
    assert prompt.startswith("safe") and prompt.endswith("injected")


def test_without_a_store_the_user_gives_the_summary_and_confirms_its_arrival(sandbox):
    prompts = add_fake_agent(sandbox)
    sandbox.run("orchestrator", "--harness", "fake")
    sandbox.run("subtask", "new", "child", "--harness", "fake", "--prompt", "begin")
    assert "--summary" in sandbox.run("subtask", "complete", "child", code=3).stderr
    sandbox.run("subtask", "complete", "child", "--summary", "All of it works.")

    assert "confirm" in sandbox.run("subtask", "resume", code=3).stderr
    assert len(sandbox.json("handoff", "list")) == 1
    sandbox.run("message", "confirm", only_message(sandbox)["id"])
    assert sandbox.json("handoff", "list") == []
    assert sum("All of it works." in prompt for prompt in prompts()) == 1


@pytest.mark.parametrize("text", ["", " \n", "x" * 2_000_001], ids=["empty", "blank", "huge"])
def test_a_bad_brief_starts_nothing(sandbox, text):
    add_fake_agent(sandbox)
    done = sandbox.run("subtask", "new", "a", "--prompt", "-", stdin=text, code=2)
    assert "the prompt is" in done.stderr
    assert sandbox.host_pid() is None
