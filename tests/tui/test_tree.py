"""What the tree of sessions shows."""

from pathlib import Path

import pytest
from msgspec.structs import replace

from state.types.panes import Subagent
from state.types.plans import Handoff
from state.types.sessions import Tokens
from state.types.workspace import Workspace
from tests.support.snapshots import clock  # noqa: F401
from tests.tui.scenery import alert, family, seat, session
from widgets.outline import lines, more_key, outline
from widgets.session_tree import draw, figures

pytestmark = pytest.mark.usefixtures("clock")


def shown(roots, width=32, **options):
    rows = ("".join(span.text for span in draw(line, width)) for line in lines(roots, **options))
    return [" ".join(row.split()) for row in rows]


def test_a_question_from_a_grandchild_shows_on_every_row_above_it():
    reports = (Subagent("child", "working"), Subagent("grandchild", "waiting"))
    seats = (
        seat("boss", kind="orchestrator"),
        seat("job", "waiting", parent="boss", pane={"subagents": reports}),
    )
    tree = family(session("s"), session("child", "s"), session("grandchild", "child"))
    assert shown(outline(Workspace(seats=seats), families={"job": tree})) == [
        "○ boss ! claude $0.30",
        "└ ! job claude $0.30",
        "└ ● child ! $0.20",
        "└ ! grandchild $0.10",
    ]


def test_a_subagent_shows_once_whether_the_store_or_the_harness_knows_it_first():
    reports = (Subagent("stored", "working"), Subagent("new", "idle", "not stored yet"))
    seats = (seat("job", "working", pane={"subagents": reports}),)
    tree = family(session("s", cost=None), session("stored", "s", cost=None))
    assert shown(outline(Workspace(seats=seats), families={"job": tree})) == [
        "● job claude",
        "├ ● stored",
        "└ · not stored yet",
    ]


def test_a_subagent_that_was_killed_at_work_is_neither_working_nor_finished():
    tree = family(session("s"), session("child", "s", "working"))
    roots = outline(Workspace(seats=(seat("job", "exited"),)), families={"job": tree})
    assert shown(roots, 24) == ["■ job claude", "└ ? child"]


def test_hundreds_of_children_fold_around_the_active_ones_and_still_add_up():
    children = [
        session(f"c{n:03}", "s", "working" if n == 7 else "idle", cost=0.01) for n in range(500)
    ]
    tree = family(session("s", cost=1.0), *children)
    roots = outline(Workspace(seats=(seat("job", "working"),)), families={"job": tree})
    assert shown(roots) == [
        "● job claude $6.00",
        "├ … 496 more $4.96",
        "├ ● c007 $0.01",
        "├ · c497 $0.01",
        "├ · c498 $0.01",
        "└ · c499 $0.01",
    ]
    assert len(shown(roots, opened={more_key("job")})) == 501


def test_a_closed_subtask_still_counts_once_and_its_handoff_stays_under_its_orchestrator():
    boss, gone = seat("boss", kind="orchestrator"), seat("gone", parent="boss", session_id="g")
    twice = replace(gone.member, id="again")
    families = {"boss": family(session("b", cost=1.0))}
    families["gone"] = families["again"] = family(session("g", cost=0.5))
    handoff = Handoff("h.md", Path("h.md"), "", "", {"orchestrator": "boss", "subtask": "gone"})
    (root,) = outline(Workspace(seats=(boss,)), [handoff], families, [gone.member, twice])
    assert shown([root]) == [
        "○ boss claude $1.50",
        "├ · gone closed $0.50",
        "└ ✓ gone handoff",
    ]
    assert root.totals.tokens == Tokens(2000, 400)
    assert "in all  2.4k" in "".join(span.text for row in figures(root, 24) for span in row)


def test_a_finished_turn_is_marked_while_its_alert_stands():
    workspace = Workspace(seats=(seat("a"), seat("b")), alerts=(alert("b", "finished"),))
    assert shown(outline(workspace), 24) == ["○ a claude", "◆ b claude"]
