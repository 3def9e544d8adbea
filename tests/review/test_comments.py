import pytest
from hypothesis import given
from hypothesis import strategies as st

from flows.comments import add_comment, add_finding, send_comments
from flows.delivery import open_messages
from state.errors import Refused, WipdeckError
from state.git.checkout import Checkout
from state.git.merging import follow
from state.project import find_project
from state.types.diff import Hunk
from tests.review.support import Agent, numbered, part, read


def places(path="f"):
    return [(each.lines, each.outdated) for each in read("uncommitted").comments[path]]


def letters(agent):
    return [each.text for each in open_messages(agent.member.project, agent.id)]


def test_comments_follow_their_code(sandbox):
    sandbox.commit({"f": numbered()})
    sandbox.write("f", numbered(l10="ten", l11="eleven"))
    review = read()
    add_comment(review, part(review, "f", "+ten", "+eleven"), "On a range")
    add_comment(review, part(review, "f", "-line 10"), "On a removed line")
    sandbox.write("f", "a\nb\n" + numbered(l10="ten", l11="eleven"))
    assert places() == [(range(11, 13), False), (range(9, 10), False)]
    (sandbox.project / "f").unlink()
    sandbox.write("g", "a\n" + numbered(l10="ten", l11="11\n11b"))
    assert places("g")[0] == (range(10, 13), True)


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 2)), max_size=8), st.data())
def test_untouched_lines_are_found_wherever_edits_move_them(sizes, data):
    old, new, hunks = ["first"], ["first"], []
    for at, (removed, added) in enumerate(sizes):
        if removed or added:
            hunks.append(
                Hunk(range(len(old), len(old) + removed), range(len(new), len(new) + added))
            )
        old += [*["gone"] * removed, f"kept {at}"]
        new += [*["come"] * added, f"kept {at}"]
    at = data.draw(st.integers(0, len(old) - 1))
    lines, rewritten = follow(range(at, at + 1), hunks)
    assert rewritten == (old[at] == "gone")
    assert set(new[lines.start : lines.stop]) <= {"come" if rewritten else old[at]}
    assert lines or rewritten


def test_each_comment_goes_once_to_whoever_wrote_its_line(sandbox):
    sandbox.commit({"f": numbered()})
    ann, bob, project = Agent("ann"), Agent("bob"), find_project()
    with ann.turn():
        ann.edit("f", "line 2", "by ann ```")
    with bob.turn():
        bob.edit("f", "line 20", "by bob")
    sandbox.write("mine", "by the user\n")
    review = read()
    add_comment(review, part(review, "f", "+by ann ```"), "Rename $this")
    add_comment(review, part(review, "f", "-line 20"), "Keep this")
    add_comment(review, part(review, "mine"), "Test this")
    sandbox.write("f", "top\n" + (sandbox.project / "f").read_text())

    assert send_comments(project) == ({"ann": 1, "bob": 1}, 1)
    assert letters(ann)[0].endswith("1. f:3\n````diff\n+by ann ```\n````\nRename $this")
    assert "(removed lines)\n```diff\n-line 20\n```\nKeep this" in letters(bob)[0]
    assert send_comments(project, bob.member) == ({"bob": 1}, 0)
    assert letters(bob)[1].endswith("1. mine\nTest this")
    with pytest.raises(Refused, match="no unsent"):
        send_comments(project)


def test_a_finding_has_an_author_and_a_severity(sandbox):
    sandbox.commit({"f": numbered()})
    ann, checkout = Agent("ann"), Checkout.at(sandbox.project)
    add_finding(checkout, "f", range(1, 2), "Off by one", author="sol", severity="nit", pane=ann.id)
    for path in ("missing", "../f", "/etc/hostname", ""):
        with pytest.raises(WipdeckError, match="is no file"):
            add_finding(checkout, path, range(1), "Text", author="sol")
    send_comments(checkout.project)
    assert "f:2 (from sol, nit)\n```diff\n line 2\n```\nOff by one" in letters(ann)[0]


@pytest.mark.parametrize("committed", [False, True])
def test_a_comment_is_shown_and_sent_under_its_files_new_name(sandbox, committed):
    sandbox.commit({"f": numbered()} if committed else {})
    ann = Agent("ann")
    with ann.turn():
        sandbox.write("f", numbered(l10="ten"))
    review = read()
    add_comment(review, part(review, "f", "+ten"), "Why?")
    with ann.turn():
        (sandbox.project / "f").unlink()
        sandbox.write("g", "top\n" + numbered(l10="ten"))
    assert places("g") == [(range(10, 11), False)]
    send_comments(find_project())
    assert letters(ann)[0].endswith("1. g:11\n```diff\n+ten\n```\nWhy?")
