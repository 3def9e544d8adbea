"""What real harnesses change, told apart, then reviewed and committed by keys."""

import pytest

from flows.turns.records import TURNS
from tests.review.support import numbered, staged
from tests.support.harnesses import NAMES, install, model  # noqa: F401
from tests.support.model_server import Edit, Hold, Say, Shell, Write
from tests.support.terminal import ENTER
from tests.support.waiting import wait_until

pytestmark = pytest.mark.real


def changes(sandbox, name):
    listed = sandbox.json("diff", "--subtask", name, "--patch")
    assert not any(each["shared"] for each in listed), listed
    return {
        each["path"]: [line for line in each["patch"].split("\n")[2:] if line[:1] in ("+", "-")]
        for each in listed
    }


@pytest.mark.parametrize("name", NAMES)
def test_a_typed_prompt_waits_for_its_snapshot(sandbox, model, name):  # noqa: F811
    sandbox.commit({})
    model.on("by hand", Shell("echo made >by-shell.txt"), hold := Hold())
    sandbox.run(
        "subtask", "new", "ann", "--harness", install(name, sandbox, model).id, "--prompt=hi"
    )
    model.wait_for("hi", 120)
    wait_until(lambda: [turn for turn in TURNS.all() if turn.end], 90)
    sandbox.write("mine.txt", "the user's own\n")
    sandbox.run("pane", "send", "ann", "--keys", "\x1b[200~by hand\x1b[201~")
    wait_until(lambda: "by hand" in sandbox.run("pane", "read", "ann").stdout)
    sandbox.run("pane", "send", "ann", "--keys", ENTER)
    hold.wait_reached(90)
    wait_until(lambda: [turn.approximate for turn in TURNS.all()] == [False, False])
    assert changes(sandbox, "ann") == {"by-shell.txt": ["+made"]}


@pytest.mark.parametrize("pair", [("claude", "opencode1"), ("omp", "codex")], ids="-".join)
def test_each_is_reviewed_answered_and_committed(sandbox, model, pair):  # noqa: F811
    sandbox.commit({"cart.txt": numbered(60)})
    sandbox.write("mine.txt", "the user's own\n")
    first, second = (install(name, sandbox, model).id for name in pair)
    sandbox.configure(f'harness = "{first}"')
    ann_waits, bob_waits = Hold(), Hold()
    model.on(
        "job one", Shell("echo made >by-shell.txt"), ann_waits, Edit("cart.txt", "line 7", "seven")
    )
    model.on(
        "job two", Edit("cart.txt", "line 40", "forty"), Write("new.txt", "fresh\n"), bob_waits
    )
    model.on("Write the commit message", Say("feat: spell out forty"))

    # Ann's edit comes while Bob's turn is open, so only their records can tell them apart.
    sandbox.run("subtask", "new", "ann", "--harness", first, "--prompt", "job one")
    ann_waits.wait_reached(120)
    sandbox.run("subtask", "new", "bob", "--harness", second, "--prompt", "job two")
    bob_waits.wait_reached(120)
    for name, hold in (("ann", ann_waits), ("bob", bob_waits)):
        hold.release()
        sandbox.run("pane", "wait", name, "--until", "idle", "--timeout", 90)
    assert changes(sandbox, "ann") == {"by-shell.txt": ["+made"], "cart.txt": ["-line 7", "+seven"]}
    assert changes(sandbox, "bob") == {"cart.txt": ["-line 40", "+forty"], "new.txt": ["+fresh"]}

    terminal = sandbox.terminal()
    terminal.wait_for("ann", "bob")
    terminal.prefixed("3")
    terminal.wait_for("seven", "forty")
    for word in ("seven", "forty"):
        terminal.send(f"/{word}{ENTER}c")
        terminal.wait_for("Comment on cart.txt")
        terminal.send(f"Explain {word}{ENTER}")
        terminal.wait_gone("Comment on cart.txt")
    terminal.wait_for("2 unsent")
    terminal.send("S")
    for word, other, harness in (("seven", "forty", pair[0]), ("forty", "seven", pair[1])):
        request = model.wait_for(f"Explain {word}", 90)
        assert request.harness == harness
        assert f"+{word}" in request.prompt and other not in request.prompt

    terminal.send(" ")
    wait_until(lambda: staged(sandbox, "cart.txt").decode() == numbered(60, l40="forty"))
    terminal.send("C")
    terminal.wait_for("feat: spell out forty", timeout=90)
    terminal.send("\x13")
    terminal.wait_for("Committed")
    assert model.wait_for("Write the commit message").tools == []
    assert sandbox.git("log", "-1", "--format=%s") == "feat: spell out forty\n"
    assert sandbox.git("show", "HEAD:cart.txt") == numbered(60, l40="forty")
