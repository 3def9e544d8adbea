from hypothesis import given
from hypothesis import strategies as st

from harness.host.status import MAX_RECORDS, Status
from state.types.panes import StateRules


def test_a_subagents_question_is_the_panes_and_its_end_keeps_the_turn_open():
    status = Status(StateRules(reports=True))
    for report in (
        "state=working",
        "state=blocked:id=a:kind=permission:title=c2NvdXQ",
        "state=done",
    ):
        status.report("osc", report)
    assert (status.state, status.detail) == ("waiting", "permission from scout")
    status.report("osc", "state=done:id=a")
    assert (status.state, status.turns_finished) == ("working", 0)
    status.settle()
    assert (status.state, status.turns_finished) == ("idle", 1)


def test_silence_is_never_idle():
    status = Status(StateRules(reports=True, titles=(("^>", "idle"),)))
    status.title_changed("something else")
    status.give_up()
    assert status.state == "unknown"
    status.title_changed("> ready")
    assert status.state == "idle"


def test_a_plugin_outranks_the_programs_own_reports_unless_it_stays_silent():
    status = Status(StateRules(reports=True, has_plugin=True))
    status.report("osc", "state=idle")
    assert status.state == "starting"
    status.give_up()
    assert status.state == "idle"
    status.report("pipe", "state=error")
    assert status.state == "failed"


FIELDS = [
    "state=working",
    "state=done",
    "state=blocked",
    "state=clear",
    "id=a",
    "id=a/b",
    "title==",
]


@given(st.lists(st.lists(st.sampled_from(FIELDS) | st.text(max_size=4), max_size=3)))
def test_turns_end_one_by_one_whatever_is_reported(reports):
    status = Status(StateRules())
    for fields in reports:
        status.report("osc", ":".join(fields))
        assert status.turns_started - status.turns_finished in (0, 1)


def test_subagents_are_bounded():
    status = Status(StateRules())
    for number in range(2 * MAX_RECORDS):
        status.report("osc", f"state=done:id={number}")
    assert len(status.subagents) == MAX_RECORDS
