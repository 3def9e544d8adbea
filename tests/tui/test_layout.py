"""Whatever is done to the layout, every pane keeps one place in it."""

import msgspec
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from tui.layout import Box, Layout, Split, place

PANE = st.sampled_from("abcdef")
STEP = st.one_of(
    st.tuples(st.just("holding"), st.lists(PANE, unique=True)),
    st.tuples(st.just("split"), PANE, PANE, st.booleans()),
    st.tuples(st.just("unsplit")),
    st.tuples(st.just("moved"), st.integers(-3, 3)),
    st.tuples(st.just("grown"), st.floats(-1, 1)),
)


@given(st.lists(STEP, max_size=25), st.integers(0, 200), st.integers(0, 50))
def test_every_pane_has_one_place_and_the_places_fill_the_screen(steps, width, height):
    panes = list("abcdef")
    layout = Layout().holding(panes)
    for name, *arguments in steps:
        if name == "split" and arguments[1] not in panes:
            continue
        layout = getattr(layout, name)(*arguments)
        panes = arguments[0] if name == "holding" else panes
        assert sorted(layout.order) == sorted(panes)
        assert layout.pane in (panes or [None])
    for tab in layout.tabs:
        boxes = [each.box for each in place(tab, Box(0, 0, width, height))]
        assert min(min(box) for box in boxes) >= 0
        assert sum(box.width * box.height for box in boxes) == width * height
    assert msgspec.json.decode(msgspec.json.encode(layout), type=Layout) == layout


def test_the_newest_pane_is_current_at_first_and_a_new_one_does_not_take_over():
    layout = Layout().holding(["a", "b"])
    assert layout.pane == "b"
    assert layout.holding(["a", "b", "c"]).pane == "b"


def test_after_a_close_the_keys_stay_in_the_tab_or_go_to_the_one_before():
    layout = Layout(tabs=("a", Split("b", "c", True), "d"), pane="b")
    assert layout.holding(["a", "c", "d"]).pane == "c"
    assert replace(layout, pane="d").holding(["a", "b", "c"]).pane == "c"
