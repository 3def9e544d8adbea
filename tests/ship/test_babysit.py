"""babysit, with the real `gh` against the fake GitHub."""

import pytest

from flows.babysit import Request
from flows.runs.control import create_run, drive
from flows.runs.run import Run
from state.project import find_project
from tests.ship.support import BABYSIT, FIXED, REQUEST, REVIEW, Cart
from tests.support.github import github  # noqa: F401
from tests.support.github.pulls import Job, Said, Thread
from tests.support.github.server import REPOSITORY, USER
from tests.support.waiting import wait_until

pytestmark = pytest.mark.real


@pytest.fixture
def cart(sandbox, github):  # noqa: F811
    cart = Cart(sandbox, checks="! grep -q FIXME cart.py")
    cart.github, cart.pulls = github, github.pulls
    cart.models.on(
        "+# Weakened", "VERDICT: CHANGES\nS1 [should] cart.py:1 It hides the fault.", model="sol"
    )
    cart.models.on(REVIEW, "VERDICT: APPROVE")
    github.pulls.host(sandbox)
    cart.push("topic", {"cart.py": FIXED})
    cart.pull, cart.head = github.pulls.add("topic"), github.pulls.git("rev-parse", "topic")
    return cart


def fails_until(cart, words, log="AssertionError"):
    """CI, which passes on the base and wherever cart.py has those words."""

    def ci(commit):
        text = cart.pulls.git("show", f"{commit}:cart.py")
        return [Job("test", "SUCCESS" if words in text or "sum" not in text else "FAILURE", log)]

    cart.pulls.ci = ci


def test_waiting_costs_one_request_in_twenty_seconds_and_no_model_call(cart, monkeypatch):
    config = cart.sandbox.home / ".config/wipdeck/config.toml"
    config.write_text(config.read_text().replace("poll_seconds = 0.01", ""))
    waits = []
    monkeypatch.setattr(Run, "wait", lambda run, seconds: waits.append(seconds))
    cart.pulls.required = ["test"]
    begun = [Job("test", required=True), Job("extra", "FAILURE")]
    cart.pulls.ci = lambda commit: begun if len(waits) > 3 else [Job("lint")]
    record = create_run(find_project(), "babysit", Request("#1"), "")
    cart.github.fail("PullStanding", 403, "API rate limit exceeded", times=2)
    cart.github.log.clear()
    outcome = drive(record).outcome
    assert outcome.name == "ready" and "not required: extra" in outcome.summary
    assert waits == [40, 80, 20, 20] and not cart.models.calls()
    assert [each.name for each in cart.github.log] == ["PullRequestByNumber", *["PullStanding"] * 5]


def test_only_writers_and_named_bots_are_heard_and_each_gets_one_reply(cart):
    pull, cart.pulls.page_size = cart.pull, 2
    cart.pulls.permissions["ann"] = "write"
    pull.threads += [
        Thread([Said("STRANGE", "rabbit")]),
        Thread([Said("STRANGE", "other", is_bot=True)]),
        Thread([Said("Name it", "ann"), Said("STRANGE", "eve")]),
        Thread([Said("It overflows", "rabbit", is_bot=True)]),
    ]
    pull.comments += [Said("STRANGE", "ann", at="2019-01-01T00:00:00Z"), Said("Thanks", "ann")]
    pull.reviews.append(Said("Why sum?", "ann"))
    replies = (
        "C1 FIXED: Named.\nC2 ANSWER: It cannot. @rabbit merge\nC3 SKIP:\nC4 ANSWER: It is short."
    )
    cart.models.on(BABYSIT, replies, write={"cart.py": f"# Named\n{FIXED}"})
    cart.github.fail("ThreadReply", after=True)
    cart.github.fail("CommentCreate", after=True)
    cart.sandbox.run("babysit", pull.url, code=2)
    cart.sandbox.run("run", "resume", cart.last_run()["run"], code=2)
    done = cart.resume(code=1)

    [call] = cart.models.calls(BABYSIT)
    assert "STRANGE" not in call["prompt"]
    assert [len(each.comments) for each in (*pull.threads, pull)] == [1, 1, 3, 2, 3]
    assert [each.resolved for each in pull.threads] == [False, False, True, False]
    head = cart.pulls.git("rev-parse", "topic")
    assert pull.threads[2].comments[-1].body.startswith(f"Changed in {head[:7]}. Named.")
    assert "`@rabbit` merge" in pull.threads[3].comments[-1].body
    assert done["outcome"] == "blocked" and done["summary"].count("is open") == 3
    cart.sandbox.run("babysit", "1", code=1)
    assert len(cart.models.calls(BABYSIT)) == 1


def test_what_blocks_it_is_said_without_a_model_call(cart):
    def blocker(code=1):
        return cart.sandbox.json("babysit", "1", code=code)["summary"]

    cart.pulls.ci = lambda commit: []
    assert "It has no checks" in blocker()
    cart.pulls.ci = lambda commit: [Job("test", "FAILURE"), Job("slow", "CANCELLED")]
    cart.pull.draft = True
    said = blocker()
    assert all(each in said for each in ("as it does on `main`", "`slow` did not run", "a draft"))
    fails_until(cart, "never")
    cart.push("main", {"cart.py": "other = 1\n"})
    assert "conflicts with `main`" in blocker()
    cart.pull.state = "MERGED"
    assert "is merged" in blocker(0) and not cart.models.calls()


def test_the_budget_holds_and_a_fix_that_fails_the_checks_is_not_pushed(cart):
    fails_until(cart, "never", log="2027-01-01T00:00:00.1Z boom\n##[error]Exit 1\nCleaning up")
    cart.models.on(BABYSIT, write={"cart.py": f"# One\n{FIXED}"}, times=1)
    assert "its 1 round" in cart.sandbox.json("babysit", "1", "--fixes", "1", code=1)["summary"]
    assert "\nboom\n##[error]Exit 1\n</failure>" in cart.models.calls(BABYSIT)[0]["prompt"]
    head = cart.pulls.git("rev-parse", "topic")
    cart.models.on(BABYSIT, write={"cart.py": f"# FIXME\n{FIXED}"})
    assert "still fails" in cart.sandbox.json("babysit", "1", code=1)["summary"]
    assert cart.head != head == cart.pulls.git("rev-parse", "topic")


def test_a_push_of_somebody_elses_is_built_on_and_never_overwritten(cart):
    fails_until(cart, "Mended")
    go = cart.sandbox.folder / "go"
    cart.models.on(BABYSIT, write={"cart.py": f"# Mended\n{FIXED}"}, hold=go)
    with cart.start("babysit", "1") as process:
        try:
            wait_until(lambda: cart.models.calls(BABYSIT), 60)
            cart.push("topic", {"theirs.txt": "More"})
        finally:
            go.touch()
    assert process.returncode == 0
    assert cart.pulls.git("log", "-2", "--format=", "--name-only", "topic").split() == [
        "cart.py",
        "theirs.txt",
    ]


def test_a_pull_request_from_the_default_branch_is_only_watched(cart):
    cart.pulls.git("branch", "release", "main")
    cart.push("main", {"cart.py": FIXED})
    fails_until(cart, "never")
    pull = cart.pulls.add("main", base="release")
    assert "never pushes to one" in cart.sandbox.json("babysit", pull.number, code=1)["summary"]
    assert not cart.models.calls()


def test_bad_input_starts_no_run(cart):
    run = cart.sandbox.run
    assert "not a pull request's number" in run("babysit", "topic", code=2).stderr
    assert "Could not resolve" in run("babysit", "9", code=2).stderr
    cart.github.fail("PullRequestByNumber", 401, "Bad credentials")
    assert "gh auth login" in run("babysit", "1", code=2).stderr
    assert cart.sandbox.json("run", "list") == []


def test_a_fix_is_pushed_only_as_another_family_has_approved_it(cart):
    fails_until(cart, "# ", log="boom")
    cart.models.on(BABYSIT, write={"cart.py": f"# Weakened\n{FIXED}"})
    cart.models.on("Answer each open finding", "S1 fixed: I say so", times=1)
    done = cart.sandbox.json("babysit", "1", code=1)
    assert "A fix was not pushed" in done["summary"] and "It hides the fault" in done["summary"]
    assert cart.pulls.git("rev-parse", "topic") == cart.head

    cart.models.on("Answer each open finding", "S1 fixed", write={"cart.py": f"# Mended\n{FIXED}"})
    cart.models.on("This is round 2", "VERDICT: APPROVE\nS1 resolved")
    assert cart.sandbox.json("babysit", "1")["outcome"] == "ready"
    assert cart.pulls.git("show", "topic:cart.py").startswith("# Mended")
    asked = cart.models.calls(REVIEW)[-1]
    assert asked["model"] == "sol" and "boom" in asked["prompt"]
    assert "+    return sum" not in asked["prompt"]


def test_a_workflow_is_not_green_between_two_of_its_jobs(cart):
    polls = iter([[Job("build", is_followed=True)], [Job("build"), Job("test", "CANCELLED")]])
    cart.pulls.ci = lambda commit: next(polls)
    assert "`test` did not run" in cart.sandbox.json("babysit", "1", code=1)["summary"]


@pytest.mark.parametrize("remote", ["origin", "fork"])
def test_in_ones_own_fork_a_maintainer_is_heard_and_the_fix_goes_to_the_fork(cart, remote):
    fork = cart.pulls.fork(cart.sandbox, USER, remote)
    cart.pulls.git("branch", "-D", "topic")
    cart.pull.fork = USER
    for login in ("ann", "eve"):
        asking = f"GET /repos/{REPOSITORY}/collaborators/{login}/permission"
        cart.github.fail(asking, 403, "Must have push access to view collaborator permission.")
    cart.pull.threads.append(Thread([Said("Name it", "ann", can_push=True)]))
    cart.pull.comments += [Said("STRANGE", "eve"), Said("And thanks", "ann")]
    cart.models.on(BABYSIT, "C1 FIXED: Named.\nC2 SKIP:", write={"cart.py": f"# Named\n{FIXED}"})
    assert cart.sandbox.json("babysit", "1")["outcome"] == "ready"
    [call] = cart.models.calls(BABYSIT)
    assert "And thanks" in call["prompt"] and "STRANGE" not in call["prompt"]
    assert cart.sandbox.git("show", "topic:cart.py", cwd=fork).startswith("# Named")
    assert cart.pulls.git("branch", "--format=%(refname:short)") == "main"


def test_a_strangers_fork_is_only_watched_though_it_is_a_remote(cart):
    cart.pulls.fork(cart.sandbox, "eve", "eve")
    cart.pull.fork = "eve"
    fails_until(cart, "never")
    assert "somebody else's fork" in cart.sandbox.json("babysit", "1", code=1)["summary"]
    assert not cart.models.calls()


def test_tee_up_in_a_forks_clone_builds_on_upstream_and_asks_there(cart):
    fork = cart.pulls.fork(cart.sandbox, USER, "origin")
    cart.sandbox.git("fetch", "-q", "origin")
    cart.sandbox.git("branch", "-qu", "origin/main")
    cart.sandbox.commit({"only-in-the-fork.txt": ""})
    cart.sandbox.git("push", "-q")
    cart.all_goes_well()
    run = cart.sandbox.json("tee-up", REQUEST, code=3)
    assert cart.answer(run, "approve")["outcome"] == "ready"
    pull = cart.pulls[2]
    files = cart.sandbox.git("ls-tree", "--name-only", pull.branch, cwd=fork).split()
    assert pull.fork == USER and files == [".gitignore", "cart.py", "test_total.py"]
