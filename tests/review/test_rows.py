"""The diff widget's rows, from plain data."""

from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from state.types.diff import parse_patch, text_diff
from widgets import palette
from widgets.diff_rows import FileRows, Look
from widgets.diff_words import changed_words

TEXTS = st.lists(st.text("ab \t\r\x1b@-+\\日", max_size=30), max_size=12).map("\n".join)


@given(TEXTS, TEXTS, st.booleans(), st.integers(20, 90), st.integers(0, 20))
def test_any_two_texts_draw_as_harmless_rows_of_the_counted_number(old, new, beside, width, shift):
    rows = FileRows(text_diff("f.py", old, new), Look(beside))
    assert len(rows) == len(rows.rows)
    assert sorted(at for row in range(len(rows)) for at in rows.places(row)) == list(
        range(len(rows.lines))
    )
    for row in range(len(rows)):
        drawn = "".join(each.text for each in rows.draw(row, width, shift))
        assert drawn.isprintable() and cell_len(drawn) == width


def test_changed_words_are_marked_unless_the_line_is_another():
    rows = FileRows(text_diff("f.py", "total = a + b\n", "total = a * b + tax\n"))
    marked = [
        each.text for each in rows.draw(3, 60) if each.style.bgcolor == palette.ADDED_WORD.bgcolor
    ]
    assert "tax" in "".join(marked) and "total" not in "".join(marked)
    assert changed_words("import os", "raise SystemExit(1)") == ([], [])


def test_a_changed_line_ending_shows_and_an_unchanged_one_does_not():
    rows = FileRows(text_diff("f", "same\r\nturned\r\n", "same\r\nturned\n"))
    assert ["␍" in "".join(each.text for each in rows.draw(row, 40)) for row in (2, 3, 4)] == [
        False,
        True,
        False,
    ]


def test_a_sloppy_patch_from_a_store_still_reads():
    first, second = parse_patch("--- a\n+++ a\n@@\n-x\n\n+y\n--- b\n+++ b\n@@ -3 +3 @@\n+z")
    assert (first.path, first.added, first.removed, second.lines()[1].new) == ("a", 1, 1, 2)
