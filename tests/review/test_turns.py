"""Who changed what."""

import time
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from flows.changes.discarding import discard, plan_discard, undo_discard
from flows.changes.scopes import changed_files
from flows.changes.staging import stage
from flows.changes.upkeep import tidy
from flows.comments import add_comment
from flows.turns import close_turn, open_turn
from flows.turns.records import TURNS
from flows.worktrees import create_worktree
from flows.worktrees.merging import bring_back
from state.errors import Refused
from state.git.checkout import Checkout
from state.git.objects import is_stored
from state.project import find_project
from tests.review.support import Agent, changed_lines, numbered, part, read, staged, whole
from tests.support.repository import files_and_times


@pytest.fixture
def pair(sandbox):
    sandbox.commit({"f": numbered(), "g": numbered(), ".gitignore": "*.log\n"})
    return Agent("ann"), Agent("bob")


def shared(review):
    return [file.path for file in review.files if file.change.shared]


def test_shell_changes_count_and_the_users_do_not(sandbox, pair):
    ann, bob = pair
    sandbox.write("f", numbered(l1="mine"))
    sandbox.write("notes", "mine\n")
    before = files_and_times(sandbox.project / ".git")
    with ann.turn():
        open_turn(ann.member)
        sandbox.write("f", numbered(l1="mine", l9="nine"))
        for name in ("made", "run.log", ".wip/tasks/x/task.json"):
            sandbox.write(name, "new\n")
        assert ann.review(1).note == "still running"
        assert list(changed_lines(ann.review())) == ["f", "made"]
    close_turn(ann.member)
    sandbox.write("f", numbered(l1="mine", l9="nine", l10="mine too"))
    with ann.turn():
        ann.edit("f", "line 20", "twenty")
    assert changed_lines(ann.review(2)) == {"f": ["-line 20", "+twenty"]}
    assert changed_lines(ann.review())["f"] == ["-line 9", "+nine", "-line 20", "+twenty"]
    assert changed_files(ann.member) == ["f (+2 -2)", "made (added, +1 -0)"]
    assert changed_files(bob.member) is None
    assert files_and_times(sandbox.project / ".git") == before
    sandbox.commit({})
    ann.close()
    assert [each["path"] for each in sandbox.json("diff", "--subtask", "ann")] == ["f", "made"]
    assert sandbox.json("diff", "--subtask", "ann", "--turn", 2)[0]["added"] == 1
    assert "turns 1 to 2" in sandbox.run("diff", "--subtask", "ann", "--turn", 3, code=2).stderr


def test_overlapping_turns_go_by_their_records_down_to_the_line(sandbox, pair):
    ann, bob = pair
    with ann.turn():
        sandbox.write("early", "by ann's shell\n")
        with bob.turn():
            ann.edit("f", "line 2", "ann")
            bob.edit("f", "line 4", "bob")
            bob.edit("new", "", "bob")
            sandbox.write("g", numbered(l1="whose?"))
    assert changed_lines(ann.review()) == {
        "early": ["+by ann's shell"],
        "f": ["-line 2", "+ann"],
        "g": ["-line 1", "+whose?"],
    }
    assert changed_lines(bob.review()) == {
        "f": ["-line 4", "+bob"],
        "g": ["-line 1", "+whose?"],
        "new": ["+bob"],
    }
    assert shared(ann.review()) == shared(bob.review()) == ["g"]

    review = bob.review()
    stage(review, [part(review, "f")])
    assert staged(sandbox, "f").decode() == numbered(l4="bob")
    review = ann.review(1)
    plan = plan_discard(review, whole(review))
    assert plan.left == {"g": "shared"}
    discard(plan)
    assert (sandbox.project / "f").read_text() == numbered(l4="bob")
    assert sorted(changed_lines(read("uncommitted"))) == ["f", "g", "new"]


def test_an_unrecorded_change_in_a_recorded_file_is_shared(sandbox, pair):
    ann, bob = pair
    with ann.turn(), bob.turn():
        ann.edit("f", "line 2", "ann")
        sandbox.write("f", numbered(l2="ann", l20="by a shell"))
    assert shared(ann.review()) == ["f"]
    assert changed_lines(bob.review()) == {"f": ["-line 20", "+by a shell"]}


@settings(max_examples=3)
@given(st.lists(st.tuples(st.integers(0, 2), st.booleans()), min_size=6, max_size=12))
def test_however_turns_interleave_each_has_exactly_its_own_edits(sandbox, steps):
    sandbox.commit({"f": numbered(40)})
    agents = [Agent(f"{name}{time.time_ns()}") for name in "abc"]
    made = [[], [], []]
    for at, (who, ends_turn) in enumerate(steps, 1):
        open_turn(agents[who].member)
        agents[who].edit("f", f"line {2 * at}", f"edit {at}")
        made[who] += [f"-line {2 * at}", f"+edit {at}"]
        if ends_turn:
            close_turn(agents[who].member)
    for agent, own in zip(agents, made, strict=True):
        review = agent.review()
        assert (changed_lines(review).get("f", []), shared(review)) == (own, [])
        close_turn(agent.member)


def test_a_late_snapshot_is_approximate_and_takes_recorded_edits_from_before_it(sandbox, pair):
    ann, _ = pair
    sandbox.write("f", numbered(l20="mine"))
    ann.edit("f", "line 2", "early")
    open_turn(ann.member, late=True)
    sandbox.write("made", "later\n")
    close_turn(ann.member)
    review = ann.review(1)
    assert review.note == "approximate"
    assert changed_lines(review) == {"f": ["-line 2", "+early"], "made": ["+later"]}


def test_a_task_has_the_turns_of_its_panes(sandbox, pair):
    for agent, line in ((Agent("one", task="t"), 1), (pair[0], 9), (Agent("two", task="t"), 20)):
        with agent.turn():
            agent.edit("f", f"line {line}", agent.member.name)
    assert changed_lines(read("task", "t")) == {"f": ["-line 1", "+one", "-line 20", "+two"]}


def test_a_file_that_only_stopped_being_ignored_is_not_discarded(sandbox, pair):
    sandbox.commit({"deep/.gitignore": "out/\n"})
    logs = [sandbox.write(name, "precious\n") for name in ("run.log", ":odd.log", "deep/out/[a]")]
    with pair[0].turn():
        for name in (".gitignore", "deep/.gitignore", "deep/new"):
            sandbox.write(name, "")
        logs[0].touch()
    review = pair[0].review(1)
    discard(plan_discard(review, whole(review)))
    assert [log.read_text() for log in logs] == ["precious\n"] * 3
    assert not (sandbox.project / "deep/new").exists()


def test_a_turn_whose_lines_were_rewritten_is_not_discarded(sandbox, pair):
    with pair[0].turn():
        pair[0].edit("f", "line 2", "ann")
    sandbox.write("f", numbered(l2="mine"))
    review = pair[0].review(1)
    with pytest.raises(Refused, match="changed since"):
        plan_discard(review, whole(review))


def test_old_snapshots_go_and_what_is_still_needed_stays(sandbox, pair):
    ann, bob = pair
    checkout = Checkout.at(sandbox.project)
    with ann.turn(), bob.turn():
        ann.edit("f", "line 2", "ann")
        bob.edit("g", "line 2", "bob")
    review = read()
    add_comment(review, part(review, "f", "+ann"), "Why?")
    for number in range(3):
        with ann.turn():
            sandbox.write("blob", f"{number}\n")
    oldest = ann.review(2).files[0].change.new.id
    assert is_stored(checkout, oldest)
    sandbox.configure("[snapshots]\nmegabytes = 0")
    tidy(checkout, spared_seconds=-5)
    assert [turn.key for turn in TURNS.all()] == [f"{bob.id}/1", f"{ann.id}/4"]
    assert not is_stored(checkout, oldest)
    assert changed_lines(bob.review()) == {"g": ["-line 2", "+bob"]}
    assert "no longer kept" in ann.review().note
    sandbox.write("f", "top\n" + numbered(l2="ann"))
    assert read().comments["f"][0][1:] == (range(2, 3), False)


def test_a_removal_beside_a_recorded_edit_is_not_taken_for_part_of_it(sandbox, pair):
    ann, bob = pair
    with ann.turn(), bob.turn():
        ann.edit("f", "line 2", "ann")
        sandbox.write("f", numbered(l2="ann").replace("line 3\n", ""))
        ann.edit("g", "line 2", "ann")
        (sandbox.project / "g").unlink()
    assert shared(ann.review()) == shared(bob.review()) == ["f", "g"]


def test_a_file_written_anew_is_its_writers(sandbox, pair):
    ann, bob = pair
    with ann.turn(), bob.turn():
        (sandbox.project / "f").unlink()
        ann.edit("f", "", "all new")
    assert (shared(ann.review()), bob.review().files) == ([], ())


def test_a_discard_and_its_undo_are_not_the_work_of_a_running_turn(sandbox, pair):
    ann, bob = pair
    with ann.turn():
        ann.edit("f", "line 2", "ann")
    with bob.turn():
        sandbox.write("f", numbered(l2="ann", l20="bob"))
        review = ann.review(1)
        discard(plan_discard(review, whole(review)))
    with bob.turn():
        undo_discard(Checkout.at(sandbox.project))
        sandbox.write("made", "bob\n")
    tidy(Checkout.at(sandbox.project), 0)
    assert changed_lines(bob.review(1)) == {"f": ["-line 20", "+bob"]}
    assert changed_lines(bob.review(2)) == {"made": ["+bob"]}


@pytest.mark.parametrize("verb", ["merge", "rebase"])
def test_a_branch_brought_back_is_not_the_work_of_a_running_turn(sandbox, pair, verb):
    worktree = create_worktree(find_project(), "other")
    Path(worktree.path, "f").write_text("merged\n")
    sandbox.git("commit", "-qam", "Other", cwd=worktree.path)
    with pair[0].turn():
        sandbox.write("before", "ann\n")
        bring_back(worktree, verb)
        sandbox.write("after", "ann\n")
    assert list(changed_lines(pair[0].review())) == ["after", "before"]


def test_what_a_rebase_brings_to_a_worktree_is_not_the_work_of_its_turn(sandbox, pair):
    worktree = create_worktree(find_project(), "other")
    sandbox.commit({"g": "newer\n"})
    with (cat := Agent("cat", worktree.path)).turn():
        Path(worktree.path, "f").write_text("cat\n")
        sandbox.git("commit", "-qam", "Other", cwd=worktree.path)
        bring_back(worktree, "rebase")
    assert list(changed_lines(cat.review(1))) == ["f"]


def test_a_checkout_with_too_much_to_snapshot_does_not_stop_an_undo(sandbox, pair, monkeypatch):
    file = sandbox.write("f", "mine\n")
    review = read()
    discard(plan_discard(review, whole(review)))
    open_turn(pair[0].member)
    monkeypatch.setattr("state.git.snapshots.MAX_CHANGED_FILES", 2)
    for name in "abc":
        sandbox.write(name, "")
    undo_discard(Checkout.at(sandbox.project))
    assert file.read_text() == "mine\n"
