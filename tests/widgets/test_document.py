import asyncio

from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len
from textual.app import App

from widgets.document import FIRST_ROWS, Document
from widgets.markdown_inline import plain
from widgets.markdown_rows import markdown_rows


def drawn(text, width=40):
    return [(row.line, plain(row.draw()).rstrip()) for row in markdown_rows(text, width)]


def test_blocks_lose_their_marks_and_keep_their_lines():
    text = (
        "---\ntask: a\n---\n# Title\n- [x] done\n  - [ ] `a_b`\n1. **one**\n> said\n```\nx\n```\n"
    )
    assert drawn(text) == [
        (2, "task: a"),
        (4, "Title"),
        (5, "✓ done"),
        (6, "  ☐ a_b"),
        (7, "1. one"),
        (8, "▎ said"),
        (10, " x"),
    ]


def test_a_list_item_wraps_under_its_text():
    assert drawn("- one two three four five", 16) == [(1, "• one two three"), (1, "  four five")]


def test_lines_wrapped_by_their_writer_are_joined_only_when_too_wide():
    text = f"{'word ' * 14}end\nof it"
    assert drawn(text, 100) == [(1, f"{'word ' * 14}end"), (2, "of it")]
    assert drawn(text, 50)[1:] == [(1, "word word word word end of it")]


def test_a_table_is_aligned_and_its_cells_wrap():
    text = "| a | n |\n|---|--:|\n| 日本 | 1 |\n| one two three four | 100 |"
    assert [row for _, row in drawn(text, 15)] == [
        "a             n",
        "──────────  ───",
        "日本          1",
        "one two     100",
        "three four",
    ]


def test_code_is_highlighted():
    (row,) = markdown_rows("```python\nimport os\n```", 40)
    assert any(each.text.strip() == "import" and each.style.color for each in row.draw())


def test_what_is_not_markdown_stays_as_typed():
    for line in ("[/] [Draft notes \\", "a_b_c __init__.py 2 * 3 * 4", "src/*.py and **/*.md"):
        assert drawn(line) == [(1, line)]
    assert drawn("a\x1b[31mb") == [(1, "a␛[31mb")]


def test_a_link_shows_where_it_leads():
    assert drawn("[docs](https://example.com)") == [(1, "docs (https://example.com)")]


PIECES = ["\n", " ", "- ", "> ", "# ", "|", "|-|-|\n", "```", "**", "`", "[x] ", "日", "word", "\t"]


@given(st.lists(st.sampled_from(PIECES), max_size=80).map("".join), st.integers(12, 60))
def test_rows_fit_and_are_in_source_order(text, width):
    rows = drawn(text, width)
    assert all(cell_len(row) <= width for _, row in rows)
    assert [line for line, _ in rows] == sorted(line for line, _ in rows)


class Shown(App):
    def compose(self):
        yield Document()


def test_the_reader_keeps_their_line_through_a_resize_and_an_edit():
    text = "".join(f"- item {n} {'word ' * 12}\n" for n in range(1, 1001))

    async def read():
        async with Shown().run_test(size=(100, 20)) as pilot:
            document = pilot.app.query_one(Document)
            document.load(text, line=1)
            assert document.count == FIRST_ROWS + 1
            while document.count < 1000:
                await pilot.pause()
            document.move_to(499)
            await pilot.resize_terminal(40, 20)
            assert document.source_line == 500
            assert document.cursor > 900
            document.load(text + "more", notes={500: "why?"})
            await pilot.press("v", "j", "j", "j")
            assert document.source_lines == range(500, 502)
            assert document.row_text(document.cursor - 1) == "  ┃ why?"

    asyncio.run(read())
