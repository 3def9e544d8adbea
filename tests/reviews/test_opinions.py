"""`lean`, `intent` and `council`."""

from threading import Thread

import pytest

from flows.reviews.council import recorded_table
from flows.reviews.subject import Subject
from flows.runs.control import create_run, drive
from flows.runs.requests import make_request
from state.errors import WipdeckError
from state.project import find_project
from state.types.runs import Outcome
from state.types.tasks import NewTask
from state.wip.reading import read_task
from state.wip.writing import create_task
from tests.reviews.support import (
    AGAIN,
    EMPTY_CART,
    FIX_FIRST,
    LEAN,
    SHIP,
    SYNTHESIS,
    changed_shop,
    comments,
    team,
)
from tests.runs.support import new_run
from tests.support.waiting import wait_until

INFER, COMPARE = "Say what this diff does", "Compare what a change"
DIFFERS = """\
## Matches
- `cart.py:1` adds a mean
## Mismatches
None
## Missing
- cart.py:2 no rounding,
  as was asked
## Unstated
- None.
**Risks:** An empty cart
"""


@pytest.fixture
def models(sandbox):
    return changed_shop(sandbox)


def start(flow, **values):
    return create_run(find_project(), flow, make_request(flow, values), flow)


def outcome_of(flow, **values):
    return drive(start(flow, **values)).outcome


def test_lean_reports_by_group_and_opens_no_gate(sandbox, models):
    task = create_task(find_project(), NewTask(title="Show the mean price"))
    models.on(LEAN, FIX_FIRST)
    report = sandbox.json("lean", "--task", task.id, code=1)["summary"]
    assert report.startswith("Fix L1 first (lean review by sol).")
    assert "### Must fix\n\n- **L1** [must] `cart.py:1-2` Empty cart (again)." in report
    assert "Could go: 12 lines." in report and "Not asked for: a cache." in report
    assert [each[:4] for each in comments()] == [
        ("lean", s, "cart.py", 1) for s in ("must", "nice")
    ]
    assert report in next(task.folder.glob("lean_*_0.md")).read_text()
    assert not read_task(find_project(), task.id).reviews


def test_a_must_fix_outweighs_the_word_ship(models):
    models.on(LEAN, FIX_FIRST.replace("fix 1 first.", "Ship."))
    assert outcome_of("lean").name == "fix first"


def test_a_finding_needs_a_case(models):
    models.on(LEAN, FIX_FIRST.replace("**Problem:**", ""))
    with pytest.raises(WipdeckError, match="finding 1 has no `Problem:`"):
        outcome_of("lean")
    assert len(models.calls()) == 2


def test_any_reviewer_runs_the_same_way(models):
    models.on("You review a change for security", SHIP)
    assert outcome_of("lean", role="Paladin").summary.startswith("Ship (paladin review by sol).")


@pytest.mark.parametrize("flow", ["lean", "intent", "council"])
def test_an_empty_diff_costs_no_call(sandbox, models, flow):
    sandbox.commit({})
    outcome = outcome_of(flow, intent="A mean")
    assert (outcome.name, outcome.ok, models.calls()) == ("empty", False, [])


def test_intent_is_inferred_blind_from_every_part(sandbox, models):
    sandbox.write("big.py", "".join(f"value_{n} = {n}\n" for n in range(20_000)))
    for number in (1, 2, 3):
        models.on(f"part {number} of 3", f"Reading {number}.")
    models.on(COMPARE, DIFFERS)

    outcome = outcome_of("intent", intent="A rounded mean")

    blind = "".join(each["prompt"] for each in models.calls(INFER))
    assert blind.count("\n+value_") == 20_000 and "+def mean" in blind and "rounded" not in blind
    assert str(sandbox.project) not in [each["directory"] for each in models.calls(INFER)]
    prompt = models.calls(COMPARE)[0]["prompt"]
    assert "Reading 1.\n\nReading 2.\n\nReading 3." in prompt and "A rounded mean" in prompt
    assert outcome.name == "differs" and "### Risks\n\n- An empty cart." in outcome.summary
    assert outcome.summary.split("\n\n")[1] == "### Missing"
    assert comments() == [("intent", "must", "cart.py", 2, "Missing: no rounding, as was asked.")]


def test_the_seats_sit_at_once_and_one_that_fails_is_reported(sandbox, models, monkeypatch):
    go = sandbox.folder / "go"
    models.on(SYNTHESIS, "Consensus: split")
    models.on("", "Sound enough.\n**Score:** 8/10", model="opus", hold=go)
    models.on("", f"Not yet.\n{EMPTY_CART}\n\nScore: 4.5/10", model="sol", hold=go)
    models.on("", "overloaded", model="muse", code=1, hold=go)
    Thread(target=lambda: (wait_until(lambda: len(models.calls()) == 3), go.touch())).start()

    outcome = outcome_of("council")

    rows = "| opus | 8/10 |\n| sol | 4.5/10 |\n| muse | failed |"
    assert outcome.name == "partial" and rows in outcome.summary
    assert all(each in outcome.summary for each in ("split", "Sound", "Not yet", "overloaded"))
    assert [each[:4] for each in comments()] == [("council", "should", "cart.py", 2)]

    subject = Subject(directory=str(sandbox.project), base="")

    def table():
        record = new_run(monkeypatch, lambda run, _: Outcome(recorded_table(run, "t", subject)))
        return drive(record).outcome.name

    sandbox.commit({})
    assert table().startswith("## Council review\n\nRounds: 1") and rows in table()
    sandbox.write("cart.py", "other\n")
    assert table() == ""


def test_a_question_needs_no_repository_and_a_missing_score_is_asked_for_once(sandbox):
    models = team(sandbox)
    models.on(AGAIN, "Score: 6/10", model="opus")
    models.on("", "Keep them in one table, I say.")
    report = outcome_of("council", question="Two tables?").summary
    assert "| opus | 6/10 |\n| sol | no score |" in report
    assert "### opus\n\nKeep them" in report and len(models.calls(AGAIN)) == 3


def test_a_council_with_no_seat_fails_and_can_be_resumed(models):
    models.on("", "down", code=1, times=9)
    models.on("", "Score: 7/10")
    record = start("council", question="Two tables?")
    with pytest.raises(WipdeckError, match="every seat failed"):
        drive(record)
    assert drive(record).outcome.name == "done"
