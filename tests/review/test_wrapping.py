"""Long lines in a diff: wrapped, they lose no character and still count as one line."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rich.cells import cell_len

from state.types.diff import text_diff, tree_order
from tests.review.support import staged
from tests.support.snapshots import NARROW, drive, make_app, press, screen_text, see
from widgets.diff_rows import MOST_ROWS_OF_A_LINE, FileRows, Look

LONG = "start " + "word " * 30 + "finish"


def drawn(old, new, width, beside=False):
    rows = FileRows(text_diff("f", old, new), Look(beside, wrap_width=width))
    return ["".join(each.text for each in rows.draw(row, width)) for row in range(2, len(rows))]


@pytest.mark.parametrize("beside", [False, True])
@settings(max_examples=60, derandomize=True, deadline=None)
@given(line=st.text("xy 日\t", max_size=70), width=st.integers(40, 90))
def test_every_character_is_drawn_once_and_rows_keep_their_width(beside, line, width):
    rows = drawn("o\n", f"{line}\n", width, beside)
    assert {cell_len(row) for row in rows} == {width}
    assert [each for each in "".join(rows) if each in "xy日›"] == list("".join(line.split()))


def test_an_endless_line_takes_a_bounded_number_of_rows_and_says_that_it_is_cut():
    rows = drawn("", "x" * 5_000_000 + "\n", 60)
    assert len(rows) == MOST_ROWS_OF_A_LINE and rows[-1].endswith("›")


def test_a_wrapped_line_is_staged_and_copied_whole_and_once(sandbox):
    sandbox.commit({"f": ""})
    sandbox.write("f", f"{LONG}\nshort\n")
    app, copied = make_app("diff"), []
    app.copy_to_clipboard = copied.append

    async def script(pilot):
        await see(pilot, "finish")
        await press(pilot, "backslash")
        assert "finish" not in screen_text(app)
        await press(pilot, "backslash", *"gjjjvjy", "v", "k", "space")

    drive(app, script, NARROW)
    assert (copied, staged(sandbox, "f")) == ([LONG], f"{LONG}\n".encode())


def test_task_files_come_after_the_code():
    paths = ["src/a.py", ".env", "cart.py", ".wip/tasks/a/plan_0.md"]
    assert sorted(set(paths), key=tree_order) == paths
