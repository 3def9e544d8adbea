"""An idea becomes three tickets, and one of them a green pull request, with real harnesses."""

import pytest

from tests.runs.support import MESSAGE
from tests.ship.support import (
    BABYSIT,
    CHANGE,
    FIXED,
    LEAN,
    NAMED,
    REVIEW,
    SHIP,
    SPEC,
    TEST,
    TICKETS,
    WRITE_TEST,
    Cart,
)
from tests.support.github import github  # noqa: F401
from tests.support.github.pulls import Job
from tests.support.harnesses import install, model  # noqa: F401
from tests.support.model_server import Edit, Say, Write

pytestmark = [pytest.mark.real, pytest.mark.timeout(600)]

CHANGING = {"IssueCreate", "AddSubIssue", "AddBlockedBy", "PullRequestCreate"}


def test_from_an_idea_to_a_green_pull_request(sandbox, model, github):  # noqa: F811
    cart = Cart(sandbox, models=False)
    for harness in ("claude", "codex"):
        install(harness, sandbox, model)
    sandbox.configure('[presets.default]\ndefault = "claude"\nreviewer = ["claude", "codex"]')
    sandbox.commit({"AGENTS.md": "Issue tracker: GitHub\n"})
    pulls = github.pulls
    pulls.host(sandbox)
    main = pulls.git("rev-parse", "main")

    model.on("one open decision", Say("With tax? Recommendation: yes."))
    model.on("Draft the spec", Say(SPEC))
    model.on("Review this draft spec", Say("NO FINDINGS"))
    model.on("Cut this spec", Say(TICKETS))
    run = sandbox.json("scope", "Carts should add up", code=3)
    cart.answer(run, "changes", "done", code=3)
    github.fail("AddBlockedBy", after=True)
    sandbox.run("run", "answer", run["run"], "approve", code=2)
    assert cart.resume(run)["outcome"] == "published"
    links = [(each.parent, sorted(each.blockers)) for each in github.issues.values()]
    assert links == [(None, []), (1, []), (1, [2]), (1, [2, 3])]

    def ci(commit):
        is_good = commit == main or '"""' in pulls.git("show", f"{commit}:cart.py")
        return [Job("lint", "SUCCESS" if is_good else "FAILURE", "cart.py:1: D100 no docstring")]

    pulls.ci = ci
    model.on(WRITE_TEST, Write("test_total.py", TEST), Say(NAMED))
    model.on(CHANGE, Edit("cart.py", "return 0", "return sum(prices)"), Say("It sums."))
    model.on(MESSAGE, Say("fix: add up the prices"))
    model.on(REVIEW, Say("VERDICT: APPROVE"))
    model.on(LEAN, Say(SHIP))
    model.on(BABYSIT, Edit("cart.py", "def total", '"""Carts."""\ndef total'), Say("Added."))
    github.fail("PullRequestCreate", after=True)
    sandbox.run("tee-up", "#2", code=2, timeout=400)
    assert cart.resume()["outcome"] == "ready"

    [pull] = pulls.values()
    assert (pull.title, pull.state) == ("Add up the prices", "OPEN")
    assert pull.body.startswith(f"Request: {github.issues[2].url}\n") and "by codex" in pull.body
    assert pulls.git("show", f"{pull.branch}:cart.py") == f'"""Carts."""\n{FIXED}'.strip()
    assert pulls.git("rev-list", "--count", f"main..{pull.branch}") == "2"
    told = model.requests(BABYSIT)[0].prompt
    assert "`total` gives their sum." in told and "D100 no docstring" in told

    model.on(WRITE_TEST, Write("test_total.py", TEST.replace("3)", "0)")), Say(NAMED))
    stopped = sandbox.json("tee-up", "3", "--anyway", code=3)
    assert "passes before any change" in stopped["question"]["body"]
    assert cart.pushed() == ["refs/heads/main", f"refs/heads/{pull.branch}"]
    assert pulls.git("rev-parse", "main") == main
    assert {each.name for each in github.log if "mutation" in each.query} == CHANGING
    assert all(each.query or each.name.startswith("GET ") for each in github.log)
    assert {each.state for each in github.issues.values()} == {"OPEN"}
