"""What a model says while its call lasts: shown at once, and a verdict if time then runs out."""

import json
import sys
from functools import partial
from types import SimpleNamespace

import pytest

from flows.reviews.rounds import Request
from flows.runs import journal
from flows.runs.control import create_run, drive
from flows.team.routing import CallFailed
from harness import headless
from state.project import find_project
from tests.reviews.support import APPROVE, EMPTY_CART, changes
from tests.runs.support import Shop
from tests.support.harnesses import install, model  # noqa: F401
from tests.support.model_server import Hold, Say, Shell, Write
from tests.support.waiting import wait_until
from tui.views.runs.reading import read_runs


def review_that_hangs_after(text, sandbox, monkeypatch):
    """Its deadline passes once the text has been heard."""
    Shop(sandbox, models=False)
    sandbox.write("cart.py", "total = 1\n")
    script = "import os, sys, time; os.write(1, sys.argv[1].encode()); time.sleep(600)"
    command = json.dumps([sys.executable, "-c", script, text])
    sandbox.configure(f"[harnesses.slow]\nheadless = {command}\n[routing]\nretries = 0")
    heard = []
    monkeypatch.setattr(headless, "time", SimpleNamespace(monotonic=lambda: 1e6 * len(heard)))
    record = create_run(find_project(), "review", Request(rounds=1), "")
    return drive(record, lambda line: heard.append(line) if "│" in line else None)


@pytest.mark.parametrize(
    ("text", "outcome"),
    [
        (f"{APPROVE}\n", "approved"),
        (changes(EMPTY_CART), "stuck"),
        (f"{APPROVE}\n{EMPTY_CART}", "stuck"),
    ],
)
def test_a_verdict_counts_though_its_call_never_ends(sandbox, monkeypatch, text, outcome):
    ended = review_that_hangs_after(text, sandbox, monkeypatch).outcome
    assert ended.name == outcome and "its time ran out" in ended.summary


@pytest.mark.parametrize("text", ["I will approve if all is well.\n", f"{APPROVE}\nS1 [sho"])
def test_what_is_no_whole_verdict_is_a_timeout(sandbox, monkeypatch, text):
    with pytest.raises(CallFailed, match="no reply within"):
        review_that_hangs_after(text, sandbox, monkeypatch)


def test_a_models_words_are_masked_and_wrapped(sandbox):
    shop = Shop(sandbox)
    shop.models.on("# Add rows", "Use sk-dummy-dummy-dummy-dummy.\n" + "word " * 12)
    run = sandbox.json("loop", "--epic", shop.epic("rows"), code=1)["run"]
    said = [row for row in read_runs(find_project(), run, 43).output if "│" in row]
    assert "dummy" not in said[0] and said[1:] == ["  scripted │" + " word" * 6] * 2


@pytest.mark.real
@pytest.mark.timeout(400)
def test_tool_calls_show_while_the_fixer_works_and_then_its_words(sandbox, model):  # noqa: F811
    shop, hold = Shop(sandbox, models=False), Hold()
    install("claude", sandbox, model)
    model.on("# Add rows", Shell("cat cart.py"), Write("rows.py", "1\n"), hold, Say("Added rows."))
    with shop.start("loop", "--epic", shop.epic("rows")):
        try:
            hold.wait_reached(120)
            output = partial(journal.output_end, *journal.RUNS.all())
            wait_until(lambda: "cat cart.py" in output() and "Write: rows.py" in output())
        finally:
            hold.release()
    assert output().count("│ Added rows.\n") == 1
