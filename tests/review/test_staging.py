import subprocess
import threading

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from flows.changes.discarding import discard, plan_discard, undo_discard
from flows.changes.staging import stage, unstage
from state.errors import Refused
from state.git.checkout import Checkout
from state.types.diff import Part
from tests.review.support import Agent, changed_lines, numbered, part, read, staged, whole

# Each line is kept, removed or added, and is chosen or not.
SCRIPTS = st.lists(st.tuples(st.sampled_from("  -+"), st.booleans()), min_size=1, max_size=24)


@settings(max_examples=30)
@given(SCRIPTS, st.sampled_from(["\n", "\r\n"]), st.booleans(), st.booleans(), st.booleans())
def test_any_choice_of_lines_puts_exactly_those_in_the_index(
    sandbox, script, ending, old_is_bare, new_is_bare, backwards
):
    def text(signs, bare):
        lines = [f"line {at}{ending}" for at, (sign, _) in enumerate(script) if sign in signs]
        return "".join(lines).removesuffix(ending * bare)

    old, new = text(" -", old_is_bare), text(" +", new_is_bare)
    sandbox.commit({"f": old})
    sandbox.write("f", new)
    if backwards:
        sandbox.git("add", "f")
    review = read("staged" if backwards else "unstaged")
    changed = [line for file in review.files for line in file.lines() if line.sign in "+-"]
    chosen = [line for line in changed if script[int(line.text.split()[1])][1]]
    if not chosen:
        return
    (unstage if backwards else stage)(review, [Part(review.files[0], tuple(chosen))])

    applied = [line for line in changed if (line in chosen) != backwards]
    gone, come = ([e.text.strip() for e in applied if e.sign == sign] for sign in "-+")
    kept = [line for line in old.splitlines() if line not in gone]
    index = staged(sandbox, "f").decode()
    assert sorted(index.splitlines()) == sorted(kept + come)
    for side in (kept, come):
        assert [line for line in index.splitlines() if line in side] == side
    if len(chosen) == len(changed):
        assert index == (old if backwards else new)
    assert (sandbox.project / "f").read_bytes().decode() == new


def test_a_rewritten_line_keeps_its_place_among_its_neighbours(sandbox):
    sandbox.commit({"f": "a\nb\nc\n"})
    sandbox.write("f", "A\nB\nC\n")
    review = read()
    stage(review, [part(review, "f", "-a", "+A", "-c", "+C")])
    assert staged(sandbox, "f") == b"A\nb\nC\n"


def test_lines_that_look_alike_are_told_apart(sandbox):
    sandbox.commit({"f": "x\n" + numbered(9) + "x\n"})
    sandbox.write("f", "x\nx\n" + numbered(9) + "x\nx\n")
    review = read()
    last = [line for line in review.files[0].lines() if line.sign == "+"][-1]
    stage(review, [Part(review.files[0], (last,))])
    assert staged(sandbox, "f").decode() == "x\n" + numbered(9) + "x\nx\n"


@pytest.mark.parametrize("later", ["other", "two\nand more"])
def test_a_hunk_that_changed_since_it_was_drawn_is_refused(sandbox, later):
    sandbox.commit({"f": numbered()})
    sandbox.write("f", numbered(l2="two", l25="far"))
    review = read()
    hunk = part(review, "f", "-line 2", "+two")
    plan = plan_discard(review, [hunk])
    file = sandbox.write("f", numbered(l2=later, l25="far"))
    for action in (stage, plan_discard, lambda *_: discard(plan)):
        with pytest.raises(Refused, match="changed since"):
            action(review, [hunk])
    assert staged(sandbox, "f").decode() == numbered()
    stage(review, [part(review, "f", "-line 25", "+far")])
    assert staged(sandbox, "f").decode() == numbered(l25="far")
    assert file.read_text() == numbered(l2=later, l25="far")


def test_ignored_whitespace_is_not_staged_with_a_line(sandbox):
    sandbox.commit({"f": numbered(), "g": "a\n"})
    sandbox.write("f", numbered(l1="  line 1", l3="three"))
    sandbox.write("g", " a\n")
    review = read(ignore_whitespace=True)
    assert changed_lines(review) == {"f": ["-line 3", "+three"], "g": []}
    stage(review, [part(review, "f", "-line 3", "+three")])
    assert staged(sandbox, "f").decode() == numbered(l3="three")


def test_undo_keeps_later_edits_and_goes_back_step_by_step(sandbox):
    sandbox.commit({"f": numbered()})
    file, checkout = sandbox.write("f", numbered(l2="two", l25="far")), Checkout.at(sandbox.project)
    for texts in (["-line 2", "+two"], ["-line 25", "+far"]):
        review = read()
        discard(plan_discard(review, [part(review, "f", *texts)]))
    sandbox.write("f", numbered(l2="clash", l26="later"))
    undo_discard(checkout)
    with pytest.raises(Refused, match="other changes at those lines"):
        undo_discard(checkout)
    sandbox.write("f", numbered(l25="far", l26="later"))
    undo_discard(checkout)
    assert file.read_text() == numbered(l2="two", l25="far", l26="later")
    with pytest.raises(Refused, match="no discard"):
        undo_discard(checkout)


def test_a_discard_never_writes_through_a_link(sandbox):
    sandbox.commit({"src/a": "tracked\n", ".gitignore": ""})
    outside = sandbox.folder / "outside"
    (sandbox.project / "src").rename(outside)
    (outside / "a").write_text("mine\n")
    (sandbox.project / "src").symlink_to(outside)
    review = read()
    with pytest.raises(Refused, match="in its place"):
        plan_discard(review, [part(review, "src/a")])
    discard(plan_discard(review, whole(review)))
    assert (outside / "a").read_text() == "mine\n"
    assert (sandbox.project / "src/a").read_text() == "tracked\n"


def test_the_users_git_never_meets_our_lock(sandbox):
    sandbox.commit({"f": ""})
    stop, reads = threading.Event(), []

    def keep_reading():
        while not stop.is_set():
            reads.append(read("uncommitted"))

    reader = threading.Thread(target=keep_reading)
    reader.start()
    loop = 'for n in $(seq 200); do echo $n >>f; git add f; git commit -qm "$n"; done'
    try:
        subprocess.run(["sh", "-ec", loop], check=True)
    finally:
        stop.set()
        reader.join()
    assert reads
    assert sandbox.git("rev-list", "--count", "HEAD") == "201\n"


@settings(max_examples=10)
@given(SCRIPTS, st.randoms())
def test_lines_stage_one_after_another_from_a_scope_that_still_shows_them(sandbox, script, random):
    def text(signs):
        return "".join(f"line {at}\n" for at, (sign, _) in enumerate(script[:8]) if sign in signs)

    sandbox.commit({"f": text(" -")})
    sandbox.write("f", text(" +"))
    review, expected = read("uncommitted"), set(text(" -").splitlines())
    changed = [line for file in review.files for line in file.lines() if line.sign in "+-"]
    for line in random.sample(changed, len(changed)):
        stage(review, [Part(review.files[0], (line,))])
        expected ^= {line.text}
        assert sorted(staged(sandbox, "f").decode().splitlines()) == sorted(expected)
    assert staged(sandbox, "f").decode() == text(" +")


def test_a_second_round_is_staged_over_the_first(sandbox):
    sandbox.commit({"f": numbered()})
    ann = Agent("ann")
    sandbox.write("f", numbered(l9="mine"))
    for old, new in (("line 2", "first"), ("first", "second")):
        with ann.turn():
            ann.edit("f", old, new)
            sandbox.write("new", f"same\n{new}\n")
        review = ann.review()
        stage(review, whole(review))
    assert staged(sandbox, "f").decode() == numbered(l2="second")
    assert staged(sandbox, "new") == b"same\nsecond\n"
    with pytest.raises(Refused, match="staged already"):
        stage(review, whole(review))


def test_a_hunk_is_staged_over_what_the_branch_has_committed(sandbox):
    sandbox.commit({"f": numbered()})
    sandbox.git("checkout", "-qb", "work")
    sandbox.commit({"f": numbered(l2="first", l25="first")})
    sandbox.write("f", numbered(l2="second", l25="other"))
    review = read("branch")
    stage(review, [part(review, "f", "-line 2", "+second")])
    assert staged(sandbox, "f").decode() == numbered(l2="second", l25="first")


def test_a_whole_file_is_staged_as_it_was_drawn(sandbox):
    sandbox.commit({"f": numbered(), "image": b"\0a"})
    sandbox.write("f", numbered(l2="taken back"))
    sandbox.write("image", b"\0b")
    sandbox.git("add", ".")
    sandbox.write("f", numbered(l25="far"))
    sandbox.write("image", b"\0c")
    review = read("uncommitted")
    stage(review, whole(review))
    assert sandbox.git("diff") == ""


def test_a_turn_does_not_stage_the_users_untracked_file(sandbox):
    sandbox.commit({})
    sandbox.write("f", numbered())
    with (ann := Agent("ann")).turn():
        ann.edit("f", "line 2", "two")
    review = ann.review()
    with pytest.raises(Refused, match="other text"):
        stage(review, whole(review))


def test_what_is_discarded_is_not_left_staged_for_the_next_commit(sandbox):
    sandbox.commit({"f": numbered()})
    sandbox.write("f", numbered(l9="mine"))
    with (ann := Agent("ann")).turn():
        ann.edit("f", "line 2", "two")
        ann.edit("new", "", "hers")
        sandbox.git("add", ".")
        ann.edit("f", "two", "two\nand unstaged")
        ann.edit("f", "line 20", "twenty")
    review = ann.review(1)
    discard(plan_discard(review, whole(review)))
    assert changed_lines(read("staged")) == {"f": ["-line 9", "+mine"]}
    assert read().files == ()
    undo_discard(Checkout.at(sandbox.project))
    assert changed_lines(read()) == changed_lines(review)


def test_what_another_has_staged_right_beside_stays(sandbox):
    sandbox.commit({"f": numbered()})
    with (ann := Agent("ann")).turn():
        ann.edit("f", "line 2", "ann")
    sandbox.write("f", numbered(l3="mine\nline 3"))
    sandbox.git("add", "f")
    sandbox.write("f", numbered(l2="ann", l3="mine\nline 3"))
    review = ann.review()
    stage(review, whole(review))
    assert sandbox.git("diff") == ""


def test_lines_of_a_turn_are_discarded_one_after_another_in_their_order(sandbox):
    sandbox.commit({"f": "a\nb\nc\n"})
    with (ann := Agent("ann")).turn():
        file = sandbox.write("f", "new\n")
    review = ann.review(1)
    for texts in (["-a", "+new"], ["-c"], ["-b"]):
        discard(plan_discard(review, [part(review, "f", *texts)]))
    assert file.read_text() == "a\nb\nc\n"


def test_a_discard_stages_nothing_that_was_not_staged(sandbox):
    sandbox.commit({"f": numbered()})
    sandbox.write("f", numbered(l20="staged"))
    sandbox.git("add", "f")
    file = sandbox.write("f", mine := numbered(l2="line 2\ndebug", l20="staged"))
    with (ann := Agent("ann")).turn():
        sandbox.write("f", numbered(l20="staged"))
    review = ann.review(1)
    discard(plan_discard(review, whole(review)))
    assert file.read_text() == mine
    assert staged(sandbox, "f").decode() == numbered(l20="staged")


def test_a_chosen_line_is_not_passed_over_for_one_that_looks_alike(sandbox):
    sandbox.commit({"f": "y\na\nb\nc\nx\nd\nx\n"})
    sandbox.write("f", "y\nb\nx\n")
    review = read("uncommitted")
    for texts in (["-c"], ["-a"], ["-x", "-d"]):
        stage(review, [part(review, "f", *texts)])
    assert staged(sandbox, "f") == b"y\nb\nx\n"
