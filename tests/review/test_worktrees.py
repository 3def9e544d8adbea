from pathlib import Path

import pytest
from msgspec.structs import replace

from flows.delivery import open_messages
from flows.worktrees import create_worktree, remove_worktree, worktree_of
from flows.worktrees.merging import Conflict, bring_back
from flows.worktrees.records import WORKTREES
from state.errors import Refused, WipdeckError
from state.project import find_project
from state.trust import trust
from tests.review.support import Agent, changed_lines, numbered
from tests.support.standin import StandIn


@pytest.fixture
def tree(sandbox):
    sandbox.commit({"f": numbered(), ".gitignore": ".env\nout/\n__pycache__/\n"})
    return create_worktree(find_project(), "csv export")


def commit_in(sandbox, worktree, name, content, subject="Work"):
    Path(worktree.path, name).write_text(content)
    sandbox.git("add", "-A", cwd=worktree.path)
    sandbox.git("commit", "-qm", subject, cwd=worktree.path)


def everything(sandbox, *folders):
    trees = [sandbox.git("status", "--porcelain", "--branch", cwd=each) for each in folders]
    return sandbox.git("for-each-ref"), trees, [Path(each, "f").read_text() for each in folders]


def test_a_subtask_gets_its_own_and_closing_removes_it(sandbox):
    agent = StandIn(sandbox)
    agent.subtask("solo", "hello", "--worktree", "--harness", "standin")
    folder = Path(agent.member("solo").directory)
    assert sandbox.project not in folder.parents
    (folder / "draft").write_text("only here\n")
    assert sandbox.json("diff", "--subtask", "solo")[0]["path"] == "draft"
    refusal = sandbox.run("subtask", "close", "solo", "--remove-worktree", code=1).stderr
    assert "uncommitted changes (draft)" in refusal
    (folder / "draft").unlink()
    sandbox.run("subtask", "close", "solo", "--remove-worktree")
    assert (folder.exists(), sandbox.git("branch").split()) == (False, ["*", "main"])


def test_ignored_files_are_copied_and_only_a_trusted_set_up_runs(sandbox, tree):
    project = find_project()
    for name in (".env", "out/a", "loose"):
        sandbox.write(name, "secret\n")
    sandbox.write(".wipdeck.toml", '[worktrees]\ncopy = ["*"]\nsetup = "cp .env out/ready"\n')
    assert not Path(create_worktree(project, "untrusted").path, "out").exists()
    trust(project)
    made = create_worktree(project, "csv export")
    assert made.branch == "wipdeck/csv-export-2"
    assert Path(made.path, "out/ready").read_text() == "secret\n"
    assert not Path(made.path, "loose").exists()
    assert remove_worktree(made) == "removed the worktree"


def test_a_failed_set_up_leaves_nothing(sandbox, tree):
    before = sandbox.git("for-each-ref"), sandbox.git("worktree", "list")
    sandbox.configure('[worktrees]\nsetup = "touch half; echo no network; exit 1"')
    with pytest.raises(WipdeckError, match=r"worktrees\.setup failed: no network"):
        create_worktree(find_project(), "other")
    assert (sandbox.git("for-each-ref"), sandbox.git("worktree", "list")) == before
    assert WORKTREES.all() == [tree]


def test_only_our_own_are_ever_offered_for_removal(sandbox, tree):
    (sandbox.folder / "link").symlink_to(sandbox.project)
    sandbox.git("worktree", "add", "-q", sandbox.folder / "by-hand")
    folders = [sandbox.project, sandbox.folder / "link", sandbox.folder / "by-hand"]
    before = everything(sandbox, *folders)
    for number, folder in enumerate(folders):
        assert worktree_of(Agent(f"in{number}", folder).member) is None
        sandbox.run("subtask", "close", f"in{number}", "--remove-worktree", code=2)
        sandbox.run("subtask", "close", f"in{number}")
    assert everything(sandbox, *folders) == before


def test_a_branch_with_commits_of_its_own_needs_a_confirmation_that_names_them(sandbox, tree):
    commit_in(sandbox, tree, "a", "a\n", "First step")
    commit_in(sandbox, tree, "b", "b\n", "Second step")
    assert remove_worktree(tree).endswith("no other has its 2 commits")
    question = sandbox.run("worktree", "delete-branch", "csv export", code=3).stderr
    assert "First step" in question and "Second step" in question
    assert tree.branch in sandbox.git("branch")
    sandbox.run("worktree", "delete-branch", tree.branch, "--yes")
    assert tree.branch not in sandbox.git("branch")


def test_after_a_squash_merge_it_goes_and_the_true_reason_is_given(sandbox, tree):
    commit_in(sandbox, tree, "f", numbered(l2="two"))
    sandbox.git("merge", "-q", "--squash", tree.branch)
    sandbox.commit({"f": numbered(l2="two", l20="later")})
    assert remove_worktree(tree).endswith("1 commit, though their changes are in main")
    assert not Path(tree.path).exists()


def test_work_that_git_would_drop_silently_is_not_lost(sandbox, tree):
    sandbox.git("checkout", "-q", "--detach", cwd=tree.path)
    commit_in(sandbox, tree, "a", "a\n")
    with pytest.raises(Refused, match="on no branch"):
        remove_worktree(tree)
    sandbox.git("branch", "saved", cwd=tree.path)
    for name in ("out/results.csv", "__pycache__/a.pyc"):
        Path(tree.path, name).parent.mkdir()
        Path(tree.path, name).write_text("hours of work\n")
    kept = Path(remove_worktree(replace(tree, ready_at=0)).rpartition(" are in ")[2])
    assert [each.name for each in kept.rglob("*.*")] == ["results.csv"]


@pytest.mark.parametrize("verb", ["merge", "rebase"])
def test_it_comes_back_and_another_shows_only_its_own_changes(sandbox, tree, verb):
    other = create_worktree(find_project(), "other")
    bob = Agent("bob", other.path)
    commit_in(sandbox, tree, "a", "a\n")
    commit_in(sandbox, other, "b", "b\n")
    sandbox.commit({"c": "c\n"})
    sandbox.write("f", "the user's edit\n")
    sandbox.run("worktree", verb, "csv export")
    assert (sandbox.project / "a").exists()
    assert (sandbox.project / "f").read_text() == "the user's edit\n"
    assert len(sandbox.git("log", "-1", "--format=%P").split()) == (2 if verb == "merge" else 1)
    assert changed_lines(bob.review()) == {"b": ["+b"]}
    with bob.turn():
        sandbox.git("rebase", "-q", "main", cwd=other.path)
    assert changed_lines(bob.review()) == {"b": ["+b"]}


@pytest.mark.parametrize("verb", ["merge", "rebase"])
def test_a_conflict_changes_neither_side_and_can_go_to_the_agent(sandbox, tree, verb):
    commit_in(sandbox, tree, "f", numbered(l2="theirs"))
    sandbox.commit({"f": numbered(l2="ours"), "g": ""})
    sandbox.write("g", "uncommitted\n")
    ann, before = Agent("ann", tree.path), everything(sandbox, sandbox.project, tree.path)
    with pytest.raises(Conflict, match="conflicts with main in f"):
        bring_back(tree, verb)
    sandbox.run("worktree", verb, "ann", "--send", code=1)
    assert everything(sandbox, sandbox.project, tree.path) == before
    assert f"`git {verb} main`" in open_messages(tree.project, ann.id)[0].text


@pytest.mark.parametrize("verb", ["merge", "rebase"])
def test_bringing_back_replaces_no_ignored_file(sandbox, tree, verb):
    Path(tree.path, ".env").write_text("KEY=example\n")
    sandbox.git("add", "--force", ".env", cwd=tree.path)
    commit_in(sandbox, tree, "g", "g\n")
    sandbox.commit({"h": "h\n"})
    own = sandbox.write(".env", "KEY=mine\n")
    with pytest.raises(Refused, match=r"would replace .*\.env"):
        bring_back(tree, verb)
    assert own.read_text() == "KEY=mine\n"


def test_a_failed_checkout_hook_leaves_nothing(sandbox, tree):
    before = sandbox.git("worktree", "list") + sandbox.git("branch")
    sandbox.write(".git/hooks/post-checkout", "#!/bin/sh\necho no lfs; exit 1").chmod(0o755)
    with pytest.raises(WipdeckError, match="no lfs"):
        create_worktree(find_project(), "other")
    assert sandbox.git("worktree", "list") + sandbox.git("branch") == before


@pytest.mark.parametrize("flag", ["--skip-worktree", "--assume-unchanged"])
def test_an_edit_that_git_was_told_to_overlook_is_kept(sandbox, tree, flag):
    sandbox.git("update-index", flag, "f", cwd=tree.path)
    Path(tree.path, "f").write_text("local settings\n")
    kept = remove_worktree(replace(tree, ready_at=0)).partition(" are in ")[2]
    assert Path(kept, "f").read_text() == "local settings\n"
