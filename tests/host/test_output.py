import re
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.host.grid import Grid
from harness.host.output_filter import OutputFilter
from harness.host.pacer import QUESTION, Pacer
from harness.host.repaint import repaint
from state.types.frames import Cursor, Run, text_of
from tests.host.screens import emulator_of, lines_of, outputs
from tui.terminal.cells import line_of_row
from tui.terminal.painter import Painter

ASKING = [
    *(
        "\x1b[c",
        "\x1b[>c",
        "\x1bZ",
        "\x05",
        "\x1b[6n",
        "\x1b[?6n",
        "\x1b[21t",
        "\x1b[?u",
        "\x1b[>q",
    ),
    *("\x1b[?2026$p", "\x1b]11;?\x07", "\x1b]52;c;?\x1b\\", "\x1bP$qm\x1b\\", "\x1b_Ga=q;\x1b\\"),
    *("\x1b[?2048h", "\x1b[?1;1S", "\x1b[x", "\x1b[1;1;1;1;1;1*y", "\x1b[>1u", "\x1b[5i"),
    "\x1bPtmux;\x1b\x1b[c\x1b\\",
]


@given(st.lists(outputs, max_size=4))
def test_the_fast_reader_agrees_with_the_public_accessors(steps):
    emulator = emulator_of()
    grid, probe = Grid(emulator), emulator_of()
    for output in steps:
        emulator.feed(output)
        grid.capture()
        grid.page(0, 3)
    grid.capture()
    text = "\n".join(text_of(row).rstrip() for row in grid.rows)
    assert text.rstrip() == "\n".join(map(str.rstrip, emulator.text().split("\n"))).rstrip()
    for y, row in enumerate(grid.rows):
        for x, (cell, style) in enumerate(zip(*line_of_row(row), strict=True)):
            if cell.strip():
                probe.feed(
                    f"\x1b[H\x1b[0;{style.partition(' ')[0]}mx" if style else "\x1b[H\x1b[mx"
                )
                assert probe.style(0, 0) == emulator.style(x, y)


FLOODS = {
    "plain": lambda n: f"plain {n} " + "x" * 60,
    "links": lambda n: f"\x1b]8;;file:///{n}\x1b\\{n} ⚠️ linked\x1b]8;;\x1b\\",
    "styles": lambda n: "".join(f"\x1b[38;2;{n % 256};{n // 256};{x}mx" for x in range(19)),
}


@pytest.mark.parametrize("cols", [20, 80])
@pytest.mark.parametrize("kinds", ["plain styles", "styles plain plain", "links"])
def test_a_flood_never_leaves_under_ten_thousand_rows_of_history(kinds, cols):
    emulator, printed = emulator_of(size=(cols, 24)), 0
    for kind in kinds.split():
        reads = [
            "".join(f"{FLOODS[kind](start + n)}\r\n" for n in range(200)).encode()
            for start in range(0, 4000, 200)
        ]
        for read in reads * 10:
            emulator.feed(read)
            printed += 200
            assert min(10_000, printed - 24) <= emulator.history_rows < 40_000


def test_rows_hold_fills_links_and_wide_cells():
    emulator = emulator_of(
        "\x1b]8;;http://a/é b\x1b\\中\x1b]8;;\x1b\\\x1b[48;2;1;2;3m\x1b[2X\x1b[5 q"
    )
    grid = Grid(emulator)
    grid.capture()
    assert grid.rows[0] == (Run(" http://a/%C3%A9%20b", ("中", "")), Run("48;2;1;2;3", (" ", " ")))
    assert grid.cursor == Cursor(2, 0, True, 5)


@given(st.lists(outputs, max_size=6), st.booleans())
def test_a_painted_terminal_shows_what_was_wanted(steps, has_side_margins):
    pane, terminal = emulator_of(), emulator_of("\x1b[?7l", (40, 8))
    painter = Painter(40, 8)
    painter.has_side_margins = has_side_margins
    sidebar = lines_of(emulator_of("tree\r\n\x1b[1m中\x1b[m pane", (40, 8)))
    for output in steps:
        pane.feed(output)
        wanted = [line.copy() for line in sidebar]
        for line, shown in zip(wanted, lines_of(pane), strict=True):
            line.paste(10, shown, 0, 30)
        terminal.feed(painter.paint(dict(enumerate(wanted)), (10, 40), Cursor(12, 3, True)))
        assert lines_of(terminal) == wanted
        assert terminal.cursor == (12, 3)


@pytest.mark.parametrize("has_side_margins", [False, True])
@pytest.mark.parametrize("step", [1, -2])
def test_scrolling_sends_only_the_new_lines(has_side_margins, step):
    painter, terminal = Painter(100, 30), emulator_of("\x1b[?7l", (100, 30))
    painter.has_side_margins = has_side_margins
    for top in (0, step):
        rows = [f"{'tree' * (y < 2):9}│{chr(100 + (top + y) % 40 - 35) * 80}" for y in range(30)]
        lines = {y: line_of_row((Run("", row),), 100) for y, row in enumerate(rows)}
        terminal.feed(sent := painter.paint(lines, (10, 100), Cursor()))
    assert lines_of(terminal) == list(lines.values())
    assert len(sent) < 110 + 100 * abs(step)


def test_an_emoji_moves_nothing_in_a_terminal_that_gives_it_another_width():
    terminal, painter = emulator_of("\x1b[?2027l\x1b[?7l"), Painter(30, 8)
    for output in ("⚠️ 👨‍👩‍👧 text\x1b[20G│", "\x1b[20G│"):
        terminal.feed(painter.paint({0: lines_of(emulator_of(output))[0]}, (0, 30), Cursor()))
        assert lines_of(terminal)[0].texts.index("│") == 19
    assert terminal.text().strip() == "│"


@given(outputs, outputs, st.sampled_from(["", "\x1b[2;6r\x1b[4;2H", "\x1b(0", "\x1b[?7l"]))
def test_output_carries_on_from_a_repaint(before, after, state):
    emulator = emulator_of(before + "\r" + state)
    grid = Grid(emulator)
    grid.capture()
    terminal = emulator_of("left \x1b[41mover")
    terminal.feed(repaint(SimpleNamespace(emulator=emulator, size=(30, 8), grid=lambda: grid), 5))
    assert lines_of(terminal) == lines_of(emulator)
    emulator.feed(after)
    terminal.feed(OutputFilter().feed(after.encode()))
    assert (lines_of(terminal), terminal.cursor) == (lines_of(emulator), emulator.cursor)


@given(st.lists(st.sampled_from(ASKING) | outputs, max_size=10), st.integers(1, 9))
def test_the_filter_passes_drawing_and_nothing_else(pieces, length):
    data, output_filter = "".join(pieces).encode(), OutputFilter()
    passed = b"".join(output_filter.feed(data[n : n + length]) for n in range(0, len(data), length))
    assert passed.decode() == "".join(piece for piece in pieces if piece not in ASKING)


BITS = [b"\x1b", b"\x1b[", b"\x1b]", b"\x9b", b"\xc2\x9b", b"\x18", b"\n", b"6", b"n", b"c", b"?"]


@given(st.lists(st.sampled_from([*BITS, *map(str.encode, ASKING)]) | st.binary(max_size=2)))
def test_nothing_that_passes_the_filter_makes_a_terminal_answer(pieces):
    terminal, answers, output_filter = emulator_of(), [], OutputFilter()
    terminal.on_reply(answers.append)
    for piece in pieces:
        passed = output_filter.feed(piece) or b""
        assert not re.search("[\x05\x80-\x9f]", passed.decode())
        terminal.feed(passed)
    assert answers == []


def test_the_filter_drops_an_endless_sequence_whole():
    output_filter = OutputFilter()
    pieces = [b"a\x1b]0;", *[b"x" * 3000] * 100, b"\x1b", b"\\b"]
    assert b"".join(map(output_filter.feed, pieces)) == b"ab"
    assert output_filter.feed(b"\x1b[?25;1049h") is None


def link(bytes_per_second, trip):
    """Floods a simulated link through a pacer. Gives the worst queue in seconds, and the frames."""
    now, free_at, answers, worst, frames = 0.0, 0.0, [], 0.0, 0
    pacer = Pacer(lambda: now)
    for tick in range(10_000):
        now = tick / 1000
        while answers and answers[0] <= now:
            answers.pop(0)
            pacer.hear(b"\x1b[1;1R")
        if tick % 25 == 0 and not pacer.delay:
            data = pacer.stamp(b"x" * (4000 if tick else 100))
            worst, frames = max(worst, (free_at - now) * (now > 2)), frames + 1
            free_at = max(free_at, now) + len(data) / bytes_per_second
            answers += [free_at + trip] * data.endswith(QUESTION)
    return worst, frames


def test_a_slow_link_builds_no_queue_and_a_distant_one_loses_no_frames():
    assert link(64_000, 0.02)[0] < 0.05
    assert link(10_000_000, 0.15)[1] > 370


def test_a_terminal_that_never_answers_is_not_waited_for():
    now = 0.0
    pacer = Pacer(lambda: now)
    pacer.stamp(b"x" * 100_000)
    now = pacer.delay
    assert now > 0
    assert (pacer.delay, pacer.stamp(b"x" * 100_000).endswith(QUESTION)) == (0, False)
