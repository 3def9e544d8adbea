from hypothesis import given
from hypothesis import strategies as st

from flows.keeper.evidence import evidence_in
from flows.progress import parse_entry
from state.types.sessions import Entry

LINES = st.sampled_from(["", "# Title", "word one", "- item", "1. first", "Next steps:", "```"])


def test_title_body_and_next_steps_are_told_apart():
    entry = parse_entry("## CSV export\n\nIt works.\n\n**Next Steps:**\n- Flag\n2. Docs", "pane")
    assert (entry.slug, entry.content) == ("CSV export", "It works.")
    assert list(entry.next_steps) == ["Flag", "Docs"]


@given(st.lists(LINES, max_size=8))
def test_no_word_of_a_reply_is_dropped(lines):
    reply = "\n".join(lines)
    entry = parse_entry(reply, "pane")
    kept = " ".join([entry.slug, entry.content, *(entry.next_steps or ())])
    assert all(kept.count(word) == reply.count(word) for word in ("Title", "word", "item", "first"))


@given(st.lists(st.sampled_from(["user", "assistant", "tool", "error", "compaction"]), max_size=7))
def test_a_reply_comes_from_the_marked_turn_and_after_its_last_tool(kinds):
    later = [Entry(kind=kind, text=f"<{index}>") for index, kind in enumerate(kinds)]
    earlier = [Entry(kind="assistant", text="old [m]"), Entry(kind="user", text="asked [m]")]
    found = evidence_in(earlier + later, "[m]")
    turn = kinds[: [*kinds, "user"].index("user")]
    assert found.is_over == ("user" in kinds)
    for index in range(len(kinds)):
        if found.ending and f"<{index}>" in found.ending.text:
            assert index < len(turn) and "tool" not in turn[index:]
