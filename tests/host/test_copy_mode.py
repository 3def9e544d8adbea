import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.host.grid import Grid
from state.types.frames import Cursor
from tests.host.screens import emulator_of, outputs
from tui.terminal.copy_mode import CopyMode
from tui.terminal.scrollback import Scrollback

LONG = (
    "a line that wraps past the Needle in src/cart.py:12, 中文字中文字中文字中文字中文字 and ends"
)
HISTORY = "\r\n".join(["  first", LONG, *(f"row {number}" for number in range(20)), "needle $ "])


def copy_mode(output):
    emulator = emulator_of(output)
    page = Grid(emulator).page(0, emulator.history_rows + 8)
    return CopyMode(Scrollback(page), (30, 8), Cursor(*emulator.cursor))


@pytest.mark.parametrize(
    ("keys", "copied"),
    [
        ("g j j y", LONG),
        ("g V j y", f"  first\n{LONG}"),
        ("g ^ v $ y", "first"),
        ("/ N e e d enter v e y", "Needle"),
        ("/ n e e d enter n w w v e enter", "src/cart.py:12"),
        ("/ 文 字 enter v l y", "文字"),
        ("? f i r s x backspace enter y", "  first"),
        ("1 0 k y", "row 10"),
        ("k 0 v k o $ y", "row 18\nrow 19"),
        ("/ n o w h e r e enter q", ""),
    ],
)
def test_keys_copy_exactly(keys, copied):
    mode = copy_mode(HISTORY)
    for key in keys.split():
        assert not mode.finished
        mode.press(key)
    assert (mode.finished, mode.copied) == (True, copied)


KEYS = [*"hjklwbe0^$gGHMLvVo/?nN3a", "enter", "escape", "pageup", "ctrl+d", "ctrl+y", "backspace"]


@given(st.lists(outputs, max_size=4), st.lists(st.sampled_from(KEYS), max_size=30))
def test_the_cursor_stays_on_screen(printed, keys):
    mode = copy_mode("".join(printed))
    for key in keys:
        mode.press(key)
        assert 0 <= mode.cursor.y < 8
        assert 0 <= mode.cursor.x < 30
        for line in map(mode.line_at, range(8)):
            assert len(line.texts) == len(line.styles) >= 30
