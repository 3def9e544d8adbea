"""Pull requests through the real `gh`, and pushes to a real remote."""

import re
from pathlib import Path

import pytest

from state.errors import Refused, WipdeckError
from state.git.checkout import Checkout
from state.project import find_project
from state.pulls.github import comment_once, linked_issues, open_pull, pull_of_branch, view_pull
from state.pulls.remote import push, repository_of
from state.pulls.standing import read_standing
from tests.support.github import github  # noqa: F401
from tests.support.github.pulls import Job, Said, Thread


@pytest.fixture
def hub(sandbox, github):  # noqa: F811
    sandbox.commit({"cart.py": "total = 0\n"})
    github.pulls.host(sandbox)
    tree = github.pulls.git("rev-parse", "main^{tree}")
    github.pulls.git("branch", "topic", github.pulls.git("commit-tree", tree, "-pmain", "-mMore"))
    return github


@pytest.mark.real
def test_opening_viewing_and_commenting_once(hub):
    project, issue = find_project(), hub.issues.add("Totals are wrong")
    assert pull_of_branch(project, "topic") is None
    pull = open_pull(project, "topic", "main", "--title", "Closes #1")
    assert pull == pull_of_branch(project, "topic") == view_pull(project, f"{pull.url}/files")
    assert (pull.title, pull.head) == ("--title", hub.pulls.git("rev-parse", "topic"))
    assert [each.location for each in linked_issues(project, pull)] == [issue.url]

    hub.pulls.page_size, comments = 2, hub.pulls[2].comments
    comments += [Said("<!-- wipdeck:r1/a -->", "stranger") for _ in range(3)]
    hub.fail("CommentCreate", after=True)
    with pytest.raises(WipdeckError):
        comment_once(project, pull, "r1/a", "Why?")
    assert comment_once(project, pull, "r1/a", "Why?").startswith(pull.url)
    assert [each.author for each in comments[3:]] == ["dev"]


@pytest.mark.real
def test_a_standing_has_every_page_and_each_check_once(hub):
    fake, hub.pulls.page_size = hub.pulls.add("topic"), 2
    jobs = [Job("test", "FAILURE"), Job("test"), Job("lint"), Job("lint", None, workflow="Other")]
    hub.pulls.ci = lambda commit: jobs
    fake.threads += [Thread([Said(str(n))], resolved=n == 1) for n in range(5)]
    fake.comments.append(Said("Hello"))
    standing = read_standing(find_project(), view_pull(find_project(), "#1"))
    assert {each.name: each.state for each in standing.checks} == {
        "lint": "pending",
        "test": "passed",
    }
    assert [each.remarks[0].body for each in standing.threads] == ["0", "2", "3", "4"]
    assert [each.body for each in standing.remarks] == ["Hello"]


def test_a_push_only_ever_moves_a_side_branch_forward(sandbox):
    sandbox.commit({"a": "1"})
    remote = sandbox.folder / "remote.git"
    sandbox.git("init", "-q", "--bare", "-b", "trunk", remote)
    sandbox.git("remote", "add", "origin", remote)
    sandbox.git("push", "-q", "origin", "main:trunk")
    sandbox.git("config", "remote.origin.push", "+refs/heads/*:refs/heads/*")
    sandbox.commit({"a": "2"})
    checkout = Checkout(find_project())
    new, old = sandbox.git("rev-list", "HEAD").split()
    push(checkout, "origin", new, "topic")
    for commit, branch, why in [
        (new, "trunk", "default"),
        (new, "main", "default"),
        (old, "topic", "rejected"),
    ]:
        with pytest.raises(Refused, match=why):
            push(checkout, "origin", commit, branch)
    for source in ("", f"+{old}"):
        with pytest.raises(ValueError):
            push(checkout, "origin", source, "topic")
    listing = sandbox.git("for-each-ref", "--format=%(refname:short) %(objectname)", cwd=remote)
    assert listing.split() == ["topic", new, "trunk", old]


def test_a_remote_names_its_repository(sandbox):
    sandbox.commit({})
    urls = [
        "git@github.com:acme/shop.git",
        "https://x.example/acme/shop/",
        "ssh://git@h:22/acme/shop",
    ]
    for number, url in enumerate([*urls, "/srv/acme/shop.git", "file:///srv/acme/shop"]):
        sandbox.git("remote", "add", f"r{number}", url)
        assert repository_of(Checkout(find_project()), f"r{number}") == "acme/shop" * (url in urls)


def test_no_other_code_pushes_and_none_merges():
    root = Path(__file__).parents[2]
    packages = ("wipdeck", "tui", "flows", "state")
    sources = {path: path.read_text() for each in packages for path in (root / each).rglob("*.py")}
    pushing = [path for path, text in sources.items() if re.search(r'[(\[]\s*"push",', text)]
    assert pushing == [root / "state/pulls/remote.py"]
    text = "\n".join(sources.values())
    assert set(re.findall(r'"pr", "(\w+)"', text)) == {"view", "list", "create", "comment"}
    assert re.findall(r"mutation (\w+)\(", text) == ["ThreadReply", "ThreadResolve"]
