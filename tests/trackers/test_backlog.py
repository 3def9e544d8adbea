from hypothesis import given
from hypothesis import strategies as st

from state.types.trackers import Backlog, Item

IDS = st.sampled_from("abcdef")
LINKS = st.tuples(st.none() | IDS, st.lists(IDS, max_size=2), st.sampled_from(["open", "closed"]))


def backlog(**items):
    return Backlog(Item(id=id, title=id, **fields) for id, fields in items.items())


def ready(of, parent=None):
    return "".join(item.id for item in of.ready(parent))


def test_ready_is_what_nothing_holds_up_most_urgent_first():
    items = backlog(
        e={},
        a={"parent": "e", "state": "closed"},
        b={"parent": "e", "blockers": ("a",), "priority": 2},
        c={"parent": "e", "priority": 1},
        d={"parent": "e", "blockers": ("b",)},
        f={"parent": "e", "state": "in_progress"},
        x={"blockers": ("e",)},
        y={"parent": "x"},
        z={"priority": 3},
    )
    assert (ready(items), ready(items, "e"), ready(items, "x")) == ("cbz", "cb", "")


def test_a_missing_blocker_blocks_and_is_named():
    items = backlog(a={"blockers": ("typo",)})
    assert (ready(items), items.trouble(items.items["a"])) == ("", "waits for typo (no such item)")


def test_a_parent_that_is_blocked_by_its_children_is_no_cycle():
    items = backlog(e={"blockers": ("a", "b")}, a={"parent": "e"}, b={"parent": "e"})
    assert (ready(items), items.cycles) == ("ab", {})


def test_a_child_that_is_blocked_by_its_parent_is_a_cycle():
    assert set(backlog(e={}, a={"parent": "e", "blockers": ("e",)}).cycles) == {"a", "e"}


@given(st.tuples(*[LINKS] * 6))
def test_work_runs_to_its_end_unless_a_cycle_is_named(links):
    fields = {
        id: {"parent": parent, "blockers": tuple(blockers), "state": state}
        for id, (parent, blockers, state) in zip("abcdef", links, strict=True)
    }
    first = items = backlog(**fields)
    assert sorted(item.id for _, item in first.outline()) == list("abcdef")
    while items.ready():
        fields[items.ready()[0].id]["state"] = "closed"
        items = backlog(**fields)
    assert any(each["state"] == "open" for each in fields.values()) == bool(first.cycles)
    for cycle in first.cycles.values():
        pairs = zip(cycle, (*cycle[1:], cycle[0]), strict=True)
        assert all(following in first.waits_for(id) for id, following in pairs)
