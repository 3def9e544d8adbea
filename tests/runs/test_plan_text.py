"""Plans as models write them and users edit them."""

from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from flows.planning.text import Plan, Ticket, plan_text, read_plan
from flows.team.routing import Unreadable

WANTED = Plan("Export", "As CSV.", (Ticket("Rows", "All."), Ticket("Header", "", (1,))))
TEXT = plan_text(WANTED)
words = st.text("ab é#*", min_size=1).map(lambda text: f"x{text}x")


@st.composite
def plans(draw):
    tickets = [
        Ticket(draw(words), draw(words), tuple(n for n in range(1, number) if draw(st.booleans())))
        for number in range(1, draw(st.integers(2, 6)))
    ]
    return Plan(draw(words), draw(words), tuple(tickets))


@given(plans())
def test_a_plan_reads_back_as_it_was_written(plan):
    assert read_plan(plan_text(plan)) == plan


@given(st.lists(st.sampled_from([*TEXT.split("\n"), "```", "Blocked by:", "# Ticket 0", "#"])))
def test_any_other_text_is_a_plan_or_names_its_fault(lines):
    with suppress(Unreadable):
        plan = read_plan("\n".join(lines))
        assert all(0 < n <= len(plan.tickets) for each in plan.tickets for n in each.blockers)


@pytest.mark.parametrize(
    "text",
    [
        f"Here it is:\n```markdown\n{TEXT}```\nAnything else?",
        TEXT.replace("# Ticket 2:", "### TICKET #2 —").replace("by: 1", "By: ticket #1."),
        TEXT.replace("Blocked by: none", "- **Blocked by:** None - can start at once"),
        TEXT.replace("Blocked by: none\n", ""),
        TEXT.replace("1", "7"),
    ],
)
def test_other_spellings_read_alike(text):
    assert read_plan(text) == WANTED


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        ("by: 1", "by: 3", "no such ticket"),
        ("by: 1", "by: 2", "wait for each other: 2 → 2"),
        ("by: 1", "by: Rows", "takes ticket numbers"),
        ("by: 1", "by:\n- 1", "takes ticket numbers"),
        ("Ticket 2", "Ticket 1", "same number"),
        ("# Export", "", "no title"),
        (": Rows", "", "needs a title"),
    ],
)
def test_what_is_ambiguous_is_named(old, new, fault):
    with pytest.raises(Unreadable, match=fault):
        read_plan(TEXT.replace(old, new))
