"""Scopes other than turns, reviewed marks, and following edits."""

import shutil

import pytest

from flows.changes.marks import mark_reviewed
from flows.changes.reader import PREVIEWED_FILES, Reader, previewed_paths
from state.git.checkout import Checkout
from state.git.facts import uncommitted
from state.project import find_project
from state.types.diff import Scope
from tests.review.support import changed_lines, numbered, read


def paths(sandbox, *words):
    return [each["path"] for each in sandbox.json("diff", *words)]


def test_each_scope_by_command(sandbox):
    sandbox.commit({"root": "r\n"})
    sandbox.git("checkout", "-qb", "topic")
    sandbox.commit({"committed": "c\n"})
    sandbox.git("checkout", "-q", "main")
    sandbox.commit({"on-main": "m\n"})
    sandbox.git("checkout", "-q", "topic")
    sandbox.write("staged", "s\n")
    sandbox.git("add", "staged")
    sandbox.write("untracked", "u\n")
    assert paths(sandbox) == ["untracked"]
    assert paths(sandbox, "--staged") == ["staged"]
    assert paths(sandbox, "--all") == ["staged", "untracked"]
    assert paths(sandbox, "--branch") == ["committed", "staged", "untracked"]
    assert paths(sandbox, "--commit", "HEAD~") == ["root"]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--turn", "1"], "needs --subtask"),
        (["--subtask", "nobody"], "no subtask is named 'nobody'"),
        (["--commit=--output=x"], "no commit is named"),
        (["--branch", "nowhere"], "no branch or commit is named 'nowhere'"),
        (["--staged", "--all"], "one scope at a time"),
    ],
)
def test_a_bad_scope_names_its_cause(sandbox, words, cause):
    sandbox.commit({})
    assert cause in sandbox.run("diff", *words, code=2).stderr


def test_since_i_last_looked(sandbox):
    sandbox.commit({"f": numbered()})
    sandbox.write("f", numbered(l2="seen"))
    reader = Reader(find_project(), Scope())
    reader.read()
    sandbox.commit({"f": numbered(l2="seen", l9="unseen")})
    reader.look_away()
    assert changed_lines(read("unseen")) == {"f": ["-line 9", "+unseen"]}


def test_only_a_change_to_the_file_takes_its_mark(sandbox):
    sandbox.commit({})
    for name in "abc":
        sandbox.write(name, f"{name}\n")
    mark_reviewed(Checkout.at(sandbox.project), read().files)
    sandbox.commit({"b": "changed\n"})
    assert read("commit", "HEAD").reviewed == {"a", "c"}


def test_reading_only_what_was_touched_agrees_with_reading_everything(sandbox):
    sandbox.commit({"a": "a\n", "dir/b": "b\n", "dir/c": "c\n"})
    here, reader = sandbox.project, Reader(find_project(), Scope())
    reader.read()
    steps = [
        ("a", lambda: sandbox.write("a", "changed\n")),
        ("new", lambda: sandbox.write("new/deep/x.log", "x\n")),
        (".gitignore", lambda: sandbox.write(".gitignore", "*.log\n")),
        ("dir", lambda: shutil.rmtree(here / "dir")),
        ("a", lambda: sandbox.write("a", "a\n")),
        (".git/index", lambda: sandbox.git("add", "dir")),
    ]
    for path, step in steps:
        step()
        reader.touch({here / path})
        assert reader.read() == read(), path


def test_a_preview_is_the_start_of_the_whole(sandbox):
    sandbox.commit({})
    for number in range(40):
        sandbox.write(f"d{number % 3}/f{number}", f"{number}\n")
    reader = Reader(find_project(), Scope())
    assert reader.preview().files == reader.read().files[:PREVIEWED_FILES]


def test_a_preview_from_an_earlier_status_shows_the_files_as_they_are_now(sandbox):
    sandbox.commit({f"f{number:02}": "old\n" for number in range(40)})
    for number in range(40):
        sandbox.write(f"f{number:02}", "new\n")
    lately = previewed_paths(uncommitted(find_project()))
    sandbox.git("add", "f00")
    sandbox.write("f01", "newer\n")
    reader = Reader(find_project(), Scope())
    assert reader.preview(lately).files == reader.read().files[: PREVIEWED_FILES - 1]
    sandbox.git("add", *lately)
    assert Reader(find_project(), Scope()).preview(lately) is None
