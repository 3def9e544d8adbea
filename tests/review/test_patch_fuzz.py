"""Patches come from harnesses' stores, and can be anything."""

from hypothesis import example, given, settings
from hypothesis import strategies as st
from rich.cells import cell_len

from state.types.diff import parse_patch
from widgets.diff_rows import FileRows, Look

PIECES = ["--- a\n+++ b\n@@", "@@ -1,2 +3 @@", "@@ -0,0 +0,0 @@", "\\ No newline", "9" * 30]
PIECES += [
    "\n",
    "\n",
    "\n+",
    "\n-",
    "\n ",
    "\n@",
    "\n\\",
    "\r",
    "\x1b[",
    "日",
    "\ud800",
    " -",
    " +",
]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join), st.booleans())
@example(f" -{'9' * 5000} +1 @@\n+a", False)
def test_any_patch_draws_as_harmless_rows_of_the_counted_number(text, beside):
    for file in parse_patch(PIECES[0] + text):
        assert file.length == len(file.lines())
        rows = FileRows(file, Look(beside))
        assert len(rows) == len(rows.rows)
        for row in range(len(rows)):
            drawn = "".join(each.text for each in rows.draw(row, 60))
            assert drawn.isprintable() and cell_len(drawn) == 60
