from state.git import facts
from state.project import find_project
from tests.support.repository import files_and_times


def test_every_fact_has_an_answer_outside_git_and_before_a_commit(sandbox):
    here = sandbox.project
    sandbox.write("a.txt", "a\n")
    project = find_project()
    assert (facts.branch_name(project), facts.uncommitted(project)) == (None, {})
    assert facts.fingerprint(here) is None
    assert facts.head_commit(here / "gone") is None
    sandbox.git("init", "-q")
    project = find_project()
    assert (facts.branch_name(project), *facts.uncommitted(project)) == ("main", "a.txt")
    assert (facts.head_commit(here), facts.commits_since(here, None)) == (None, [])
    assert facts.fingerprint(here)


def test_commits_since_a_base(sandbox):
    sandbox.commit({"a": "1"})
    base = facts.head_commit(sandbox.project)
    sandbox.commit({"a": "2"}, "Second")
    sandbox.commit({"a": "3"}, "Third")
    listed = facts.commits_since(sandbox.project, base)
    assert [line.split(" ", 1)[1] for line in listed] == ["Second", "Third"]
    assert facts.commits_since(sandbox.project, "f" * 40) == []


def test_the_fingerprint_follows_content_alone_and_leaves_the_repository_untouched(sandbox):
    sandbox.commit({"src/a.py": "a\n", "src/__init__.py": "", ".gitignore": "*.log\n"})
    first = facts.fingerprint(sandbox.project)
    for name in (".wip/tasks/x/task.json", ".beads/issues.jsonl", "run.log"):
        sandbox.write(name, "x")
    assert facts.fingerprint(sandbox.project) == first
    sandbox.write("lib/__init__.py", "")
    before = files_and_times(sandbox.project / ".git")
    second = facts.fingerprint(sandbox.project)
    assert second != first
    assert files_and_times(sandbox.project / ".git") == before
    sandbox.commit({})
    assert facts.fingerprint(sandbox.project) == second


def test_ignored_folders_are_not_watched(sandbox):
    sandbox.commit({"src/a.py": "", ".gitignore": "node_modules/\n*.log\n"})
    for name in ("node_modules/x/a.js", "web/node_modules/y/b.js", "logs/only.log"):
        sandbox.write(name, "")
    (sandbox.project / "empty").mkdir()
    watched = {
        str(each.relative_to(sandbox.project)) for each in facts.watched_folders(find_project())
    }
    assert watched == {".", "src", "web", "logs", "empty", ".git", ".git/refs/heads"}
