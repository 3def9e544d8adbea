"""`review`, rule by rule."""

import json

import pytest

from flows.comments import COMMENTS, edit_comment
from flows.reviews.rounds import Request
from flows.runs.control import answer, create_run, drive
from flows.runs.journal import RUNS, find_run
from state.errors import WipdeckError
from state.project import find_project
from state.types.runs import Decision
from state.types.tasks import NewTask
from state.wip.documents import review_outcome
from state.wip.reading import read_task
from state.wip.writing import create_task
from tests.reviews.support import (
    AGAIN,
    ANSWER,
    APPROVE,
    CART,
    EMPTY_CART,
    FIRST,
    changed_shop,
    changes,
    comments,
    in_round,
    team,
)

GUARD = {"guard.py": "guarded = True\n"}


@pytest.fixture
def models(sandbox):
    return changed_shop(sandbox)


def start(**fields):
    return create_run(find_project(), "review", Request(**fields), "review")


def review(**fields):
    return drive(start(**fields)).outcome


def never_satisfied(models, finding=EMPTY_CART):
    models.on(FIRST, changes(finding))
    models.on("This is round", changes("S1 still open: not yet"))
    for number in range(5):
        models.on(ANSWER, "S1 fixed: tried", write={"try.py": f"{number}\n"}, times=1)


def test_a_fix_and_a_dispute_end_in_approval(sandbox):
    models = changed_shop(sandbox, checks="true")
    rounding = "S2 [blocker] cart.py:1 It must round. Fix: round it"
    models.on(FIRST, changes(EMPTY_CART, rounding, "S3 [nit] cart.py:1 A vague name"))
    models.on(ANSWER, "S1 fixed: guarded\nS2 disagree: page.py:9 rounds", write=GUARD)
    models.on(in_round(2), f"S1 resolved\nS2 resolved\n{APPROVE}")

    result = sandbox.json("review", "--intent", "Show the ```mean``` price")

    first, fix, second = models.calls()
    assert [each["model"] for each in (first, fix, second)] == ["sol", "opus", "sol"]
    assert "````text\nShow the ```mean``` price\n````" in first["prompt"]
    assert "+def mean" in first["prompt"] and "The checks pass." in first["prompt"]
    assert "+guarded" in second["prompt"] and "page.py:9 rounds" in second["prompt"]
    assert "+def mean" not in second["prompt"] and "A vague name" not in second["prompt"]
    assert result["outcome"] == "approved"
    assert "1 file, +2 -0 → 2 files, +3 -0" in result["summary"]
    assert all(f"**{each}**" in result["summary"] for each in ("fixed", "withdrawn", "noted"))
    assert comments() == [("review", "nit", "cart.py", 1, "S3: A vague name.")]
    assert sandbox.git("rev-list", "--count", "HEAD") == "1\n"


def test_only_nits_end_it(models):
    models.on(FIRST, changes("S1 [nit] cart.py:1 A vague name"))
    assert review().name == "approved" and len(models.calls()) == 1


def test_the_word_approve_does_not_close_a_finding(models):
    models.on(FIRST, f"{APPROVE}\n{EMPTY_CART}")
    assert review(rounds=1).name == "stuck"


@pytest.mark.parametrize(
    ("finding", "asked", "rounds"),
    [
        (EMPTY_CART, None, 3),
        ("S1 [blocker] cart.py:2 Data loss: it overwrites", None, 5),
        ("S1 [blocker] nowhere.py:2 Security: who knows", None, 3),
        ("S1 [blocker] cart.py:2 Security: it leaks", 2, 2),
    ],
)
def test_a_spent_budget_is_no_approval(models, finding, asked, rounds):
    never_satisfied(models, finding)
    outcome = review(rounds=asked)
    assert (outcome.name, outcome.ok) == ("stuck", False)
    assert [each["model"] for each in models.calls()] == (["sol", "opus"] * rounds)[:-1]
    assert ("(no such file)" in outcome.summary) == ("nowhere" in finding) == (not comments())


@pytest.mark.parametrize(("for_author", "ending"), [(True, "overruled"), (False, "approved")])
def test_after_two_replies_a_dispute_goes_to_the_user(models, for_author, ending):
    models.on(FIRST, changes(EMPTY_CART))
    models.on("Carts can be empty", "S1 fixed: guarded", model="opus", write=GUARD)
    models.on(ANSWER, "S1 disagree: it cannot happen")
    models.on(in_round(4), f"{APPROVE}\nS1 resolved")
    models.on("This is round", changes("S1 still open: a new cart is empty"))

    waiting = drive(start())

    assert len(models.calls(ANSWER)) == 2
    assert "it cannot happen. (No evidence is given.)" in waiting.query.body
    assert "a new cart is empty" in waiting.query.body
    outcome = drive(answer(waiting, Decision(for_author, "Carts can be empty"))).outcome
    assert (outcome.name, len(models.calls())) == (ending, 5 if for_author else 7)


@pytest.mark.parametrize(
    ("reply", "options", "calls"),
    [
        ("Looks fine to me.", {}, 2),
        ("VERDICT: CHANGES", {}, 2),
        ("", {}, 3),
        (APPROVE, {"code": 1}, 3),
        (APPROVE, {"write": {"cart.py": "mine\n"}}, 1),
    ],
    ids=["unreadable", "no finding", "silence", "error", "an edit"],
)
def test_a_failed_review_is_no_approval_and_no_other_model_is_asked(models, reply, options, calls):
    models.on("", reply, times=calls, **options)
    record = start()
    with pytest.raises(WipdeckError):
        drive(record)
    assert [each["model"] for each in models.calls()] == ["sol"] * calls
    assert find_run(record.project, record.id).status == "failed"

    models.on("", APPROVE)
    outcome = drive(record).outcome
    assert outcome.name == "approved"
    assert ("changed during round 1" in outcome.summary) == ("write" in options)


def test_an_approval_that_skips_an_open_finding_is_asked_again(models):
    models.on(AGAIN, changes("S1 still open: it still divides"), model="sol")
    models.on(FIRST, changes(EMPTY_CART))
    models.on(AGAIN, "S1 fixed: guarded", model="opus")
    models.on(ANSWER, "All done!", write=GUARD)
    models.on(in_round(2), APPROVE)
    assert review(rounds=2).name == "stuck" and len(models.calls(AGAIN)) == 2


def test_a_fixer_that_changes_nothing(models):
    models.on(FIRST, changes(EMPTY_CART))
    models.on(ANSWER, "S1 fixed: trust me")
    outcome = review()
    assert (outcome.name, outcome.ok, len(models.calls())) == ("unchanged", False, 2)


def test_a_pane_is_asked_twice_at_most_and_a_fixer_answers_once_it_is_closed(sandbox, standin):
    models = team(sandbox)
    models.on(FIRST, changes("S1 [should] shop/report.py:1 It is wrong"))
    models.on(ANSWER, "S1 fixed: guarded", write=GUARD)
    models.on(in_round(2), f"{APPROVE}\nS1 resolved")
    standin.subtask("export", "Add the CSV export", "--harness", "standin")
    sandbox.run("pane", "send", "export", "--keys", "y")
    standin.wait("export")
    record = start()

    with pytest.raises(WipdeckError, match="the author's reply cannot be read"):
        drive(record)

    _, findings, again = standin.prompts("export")
    assert "It is wrong" in findings and AGAIN in again and not models.calls(ANSWER)
    assert "the request to export:\n\n```text\nAdd the CSV" in models.calls(FIRST)[0]["prompt"]
    sandbox.run("subtask", "close", "export")
    assert drive(record).outcome.name == "approved"
    # The reviewer is opus, so the fixer is not.
    assert [each["model"] for each in models.calls()] == ["opus", "sol", "opus"]


def test_a_reply_in_json(models):
    finding = {"id": "1", "severity": "blocker", "claim": "Zero", "file": "b/cart.py", "line": 2}
    models.on(FIRST, json.dumps({"verdict": "CHANGES", "findings": [finding]}))
    assert review(rounds=1).name == "stuck"
    assert comments() == [("review", "blocker", "cart.py", 2, "S1: Zero.")]


def test_a_new_review_replaces_old_comments_but_not_edited_ones(models):
    models.on(FIRST, changes(EMPTY_CART, "S2 [nit] cart.py:1 A name"), times=1)
    models.on(FIRST, APPROVE)
    review(rounds=1)
    edit_comment(find_project(), COMMENTS.all(find_project().key)[0], "My own words")
    review()
    assert [each[-1] for each in comments()] == ["My own words"]


def test_a_branch_is_reviewed_whole_and_the_default_branch_only_in_its_edits(sandbox):
    sandbox.commit({"old.py": "old = 1\n"})
    sandbox.commit({"main.py": "on_main = 1\n"})
    models = team(sandbox)
    models.on(FIRST, APPROVE)
    sandbox.write(".wip/notes.md", "no work")
    assert (review().name, models.calls()) == ("empty", [])

    sandbox.git("switch", "-qc", "topic")
    sandbox.commit({"cart.py": CART}, "Add the mean")
    sandbox.write("new.py", "untracked = 1\n")
    review()
    prompt = models.calls()[0]["prompt"]
    assert "+def mean" in prompt and "+untracked" in prompt and "on_main" not in prompt
    assert "the commit messages (the author's own account):\n\n```text\nAdd the mean" in prompt


def test_a_file_too_large_to_quote_is_named(sandbox, models):
    sandbox.write("big.lock", "a line of a lock file\n" * 10_000)
    models.on(FIRST, APPROVE)
    assert "big.lock (added, +10000 -0)" in review().summary
    assert (
        "- big.lock" in models.calls()[0]["prompt"] and "+def mean" in models.calls()[0]["prompt"]
    )


def test_a_task_gives_the_intent_and_keeps_the_review(models):
    project = find_project()
    task = create_task(project, NewTask(title="Show the mean price"))
    models.on(FIRST, changes(EMPTY_CART), times=1)
    models.on(FIRST, APPROVE)
    for _ in range(2):
        review(task=task.id, rounds=1)
    assert "Show the mean price" in models.calls()[0]["prompt"]
    outcomes = ["changes-needed", "approved"]
    assert [each.outcome for each in read_task(project, task.id).reviews] == outcomes
    files = sorted(task.folder.glob("review_*.md"))
    assert [review_outcome(each.read_text()) for each in files] == outcomes


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["review", "--rounds", "0"], "from 1 to 10"),
        (["review", "--task", "nope"], "nope"),
        (["review", "--base", "nope"], "no branch or commit is named 'nope'"),
        (["lean", "--role", "fixer"], "may edit"),
        (["intent"], "no stated intent"),
        (["vet", "nope"], "no branch or commit is named 'nope'"),
    ],
)
def test_bad_input_starts_no_run(sandbox, models, words, cause):
    assert cause in sandbox.run(*words, code=2).stderr
    assert not RUNS.all()


def test_uncommitted_secrets_are_named_and_not_quoted(sandbox):
    models = changed_shop(sandbox)
    sandbox.git("switch", "-qc", "topic")
    sandbox.commit({".envrc": "committed\n", "api/.env": "KEY=\n"})
    for name in ("api/.env", "deploy/id_rsa"):
        sandbox.write(name, "KEY=private\n")
    sandbox.write(".env.example", "KEY=example\n")
    models.on(FIRST, APPROVE)
    assert "secrets: api/.env, deploy/id_rsa." in sandbox.json("review")["summary"]
    [prompt] = (call["prompt"] for call in models.calls())
    assert "private" not in prompt and "+committed" in prompt and "+KEY=example" in prompt
