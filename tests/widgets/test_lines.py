import asyncio

from rich.segment import Segment
from rich.text import Text
from textual.app import App

from widgets.highlight import Highlighter
from widgets.lines import Lines


class Shell(App):
    def __init__(self, lines):
        super().__init__()
        self.lines, self.selected = lines, []

    def compose(self):
        yield self.lines

    def on_lines_selected(self, message):
        self.selected.append(message.index)


def drive(script, **options):
    async def run():
        app = Shell(Lines(**options))
        async with app.run_test(size=(40, 10)) as pilot:
            await script(app.lines, pilot)

    asyncio.run(run())


def screen(lines):
    return [lines.render_line(y).text.rstrip() for y in range(lines.size.height)]


def show_words(lines, words):
    lines.show(len(words), lambda at: Text(words[at]), key=words.__getitem__)


def test_only_visible_rows_are_drawn():
    async def script(lines, pilot):
        drawn = set()
        lines.show(100_000, lambda index: drawn.add(index) or Text(f"row {index}"))
        await pilot.press("j", "G", "k", "enter")
        assert screen(lines)[-2:] == ["▌row 99998", " row 99999"]
        assert pilot.app.selected == [99_998]
        assert len(drawn) <= 20

    drive(script)


def test_the_cursor_keeps_its_row_and_height_when_rows_are_replaced():
    async def script(lines, pilot):
        words = [f"w{number}" for number in range(50)]
        show_words(lines, words)
        await pilot.press("pagedown", "j", "j")
        before = screen(lines)
        show_words(lines, ["new"] * 7 + words)
        await pilot.pause()
        assert screen(lines) == before
        show_words(lines, ["only"])
        assert screen(lines)[0] == "▌only"

    drive(script)


def test_search_wraps_and_says_when_nothing_matches():
    async def script(lines, pilot):
        show_words(lines, ["a", "Needle", "b", "漢 needle", "c"])
        await pilot.press(*"/need", "enter")
        assert lines.cursor == 1
        await pilot.press("n")
        assert lines.cursor == 3
        assert [each.text for each in lines.render_line(3) if each.style.reverse] == ["need"]
        await pilot.press("n")
        assert lines.cursor == 1
        await pilot.press(*"/zz")
        assert screen(lines)[-1] == "/zz   not found"

    drive(script)


def test_ranges_by_key_and_clicks():
    async def script(lines, pilot):
        show_words(lines, list("abcdef"))
        await pilot.press("j", "v", "j", "j")
        assert lines.selection == range(1, 4)
        await pilot.press("y")
        assert pilot.app.clipboard == "b\nc\nd"
        await pilot.click(lines, offset=(3, 5))
        assert lines.selection == range(5, 6)

    drive(script)


def test_rows_are_never_markup_or_control_sequences():
    async def script(lines, pilot):
        assert screen(lines)[0] == " Nothing [/] yet"
        rows = [Text("[/] [Draft\\"), [Segment("a\tb\x1b[2J\n")], Text("x" * 5_000_000)]
        lines.show(len(rows), rows.__getitem__)
        assert screen(lines)[:3] == ["[/] [Draft\\", "a   b␛[2J␊", "x" * 39]

    drive(script, cursor=False, empty="Nothing [/] yet")


def test_a_followed_page_stays_at_its_end_until_scrolled():
    async def script(lines, pilot):
        for count in (30, 40):
            lines.show(count, lambda index: Text(str(index)))
            await pilot.pause()
        assert screen(lines)[-1] == "39"
        await pilot.press("k")
        lines.show(50, lambda index: Text(str(index)))
        assert screen(lines)[-1] == "38"

    drive(script, cursor=False, follow=True)


def test_colours_follow_strings_across_lines_and_keep_the_text():
    code = ['x = """', "def not_code", '"""', "def code(): pass", "y" * 1000] * 400
    highlighter = Highlighter(code, "src/a.py")
    assert {each.style.color.name for each in highlighter[1]} == {"yellow"}
    assert highlighter[3][0].style.color.name == "magenta"
    for index in (1999, 4, 1200, 1201):
        assert "".join(each.text for each in highlighter[index]) == code[index]
    assert Highlighter(["def"], "notes.unheard-of")[0] == [Segment("def")]
